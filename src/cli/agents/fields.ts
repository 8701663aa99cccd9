import { HailtreeError } from '../../base/errors';
import type { Form } from '../../conversation/forms';
import { oneLine } from '../../conversation/safe-text';

/** Deals `--field NAME=VALUE` out to a form's fields. A name or a value may itself hold `=`. */
export function dealFields({ fields }: Form, typed: string[]): string[][] {
  const slots = fields.map(({ name }) => ({ start: `${name}=`, values: [] as string[] }));
  const longestFirst = slots.toSorted((a, b) => b.start.length - a.start.length);
  for (const pair of typed) {
    const slot = longestFirst.find(({ start }) => pair.startsWith(start));
    if (!slot) {
      const names = oneLine(fields.map(({ name }) => name).join(', '), 1000);
      const fix = names
        ? `Give --field NAME=VALUE, with one of these names: ${names}.`
        : 'It has none: leave out --field.';
      throw new HailtreeError('usage', `"${oneLine(pair, 60)}" names no field of this form. ${fix}`);
    }
    slot.values.push(pair.slice(slot.start.length));
  }
  return slots.map(({ values }) => values);
}
