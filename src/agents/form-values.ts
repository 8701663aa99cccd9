import * as z from 'zod/mini';
import { HailtreeError } from '../base/errors';
import { currentValues, expectation, type Form, type FormField } from '../conversation/forms';
import { oneLine } from '../conversation/safe-text';

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const FORMATS = new Map<string | undefined, z.ZodMiniType>([
  ['email', z.email({ pattern: z.regexes.unicodeEmail })],
  ['uri', z.url()],
  ['date', z.iso.date()],
  ['date-time', z.iso.datetime({ offset: true })],
]);

/**
 * The values that go to the server, from what a person gave: defaults filled in, options by their values, and nothing
 * for a field that stays empty. It fails with `bad-value`, and names every field that is wrong.
 */
export function checkedValues({ fields }: Form, given: string[][] = []): string[][] {
  const problems: string[] = [];
  const values = fields.map((field, index) => {
    const texts = currentValues(field, given[index]);
    const filled = texts.filter((text) => text.trim() || field.options.some(({ value }) => value === text));
    // A list in which nothing is chosen on purpose is an answer too.
    const isEmptyList = field.type === 'choices' && texts.length > 0 && !field.min;
    if (filled.length === 0 && (!field.isRequired || isEmptyList)) return [];
    const checked = filled.length > 0 ? read(field, filled) : undefined;
    if (!checked) problems.push(problemWith(field, filled.length === 0));
    return checked ?? [];
  });
  if (problems.length > 0) throw new HailtreeError('bad-value', problems.join(' '));
  return values;
}

/** Undefined if the field does not take these. */
function read(field: FormField, texts: string[]): string[] | undefined {
  const { type, min = -Infinity, max = Infinity } = field;
  const isWithin = (amount: number): boolean => amount >= min && amount <= max;
  if (type === 'choices') {
    // Where there is only a line to type in, it holds them all.
    const named = texts.flatMap((text) => (findOption(field, text) === undefined ? text.split(/[,\n]+/) : text));
    const chosen = [...new Set(named.map((text) => findOption(field, text)))];
    return chosen.every((value) => value !== undefined) && isWithin(chosen.length) ? chosen : undefined;
  }
  const [text = '', ...more] = texts;
  if (more.length > 0) return undefined;
  switch (type) {
    case 'boolean':
    case 'choice': {
      const value = findOption(field, text);
      return value === undefined ? undefined : [value];
    }
    case 'number':
    case 'integer': {
      const number = DECIMAL.test(text.trim()) ? Number(text) : NaN;
      const isOfType = type === 'integer' ? Number.isSafeInteger(number) : Number.isFinite(number);
      return isOfType && isWithin(number) ? [String(number)] : undefined;
    }
    case 'text': {
      const format = FORMATS.get(field.format);
      const value = format ? text.trim() : text;
      return isWithin([...value].length) && (!format || format.safeParse(value).success) ? [value] : undefined;
    }
  }
}

/** An option's value, by that value or its label. An exact match counts before one in another case. */
function findOption({ options }: FormField, text: string): string | undefined {
  const isLike = (name: string): boolean => name.toLowerCase() === text.trim().toLowerCase();
  const option =
    options.find(({ value }) => value === text) ??
    options.find(({ label }) => label === text) ??
    options.find(({ value, label }) => isLike(value) || isLike(label));
  return option?.value;
}

function problemWith(field: FormField, isMissing: boolean): string {
  const { title, type, options } = field;
  const labels = type === 'boolean' ? '' : oneLine(options.map(({ label }) => label).join(', '));
  const wanted = `${expectation(field)}${labels && ` (${labels})`}`;
  return `"${oneLine(title, 60)}" ${isMissing ? 'is required, and takes' : 'takes'} ${wanted}.`;
}
