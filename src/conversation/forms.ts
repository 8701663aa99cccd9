// An MCP server's form, and the words for it. An answer holds a list of texts for each field, as it does for each
// question: an empty list takes the field's default, and `['']` leaves the field empty.
import type * as z from 'zod/mini';
import type { Ask } from './asks';
import type { formFieldSchema } from './event-schema';
import { counted } from './labels';
import { revealInvisible, revealOnOneLine } from './safe-text';
import type { ToolDetail } from './tools';

export type Form = Extract<ToolDetail, { kind: 'form' }>;
export type FormField = z.infer<typeof formFieldSchema>;

const FORMATS = new Map([
  ['email', 'an email address'],
  ['uri', 'an address such as https://example.com'],
  ['date', 'a date such as 2030-12-31'],
  ['date-time', 'a time such as 2030-12-31T18:00:00Z'],
]);

export function formOf({ detail }: Pick<Ask, 'detail'>): Form | undefined {
  return detail.kind === 'form' ? detail : undefined;
}

/** The form's address, if it is a web page's. No other kind is ever made a link. */
export function formLink({ url = '' }: Form): string | undefined {
  return /^https?:\/\/[!-~]+$/i.test(url) && URL.canParse(url) ? url : undefined;
}

/** The whole form, with invisible characters spelt out. */
export function formText({ message, url, fields }: Form): string {
  const address = url === undefined ? '' : `Open this address, and then go on:\n${revealOnOneLine(url)}`;
  return [revealInvisible(message), address, fields.map(fieldText).join('\n')].filter(Boolean).join('\n\n');
}

/** A field's name and what it takes, with the rest indented below, so that it cannot pass for more fields. */
export function fieldText(field: FormField): string {
  const { name, title, description, isRequired, type, options } = field;
  const notes = [title !== name && title, isRequired ? 'required' : 'optional'].filter(Boolean).join(', ');
  const listed = type === 'boolean' ? [] : options;
  const lines = [
    `${name} (${notes}): ${expectation(field)}`,
    description,
    ...listed.map(({ value, label }) => (label === value ? `- ${value}` : `- ${label} (${value})`)),
    field.default.length > 0 ? `Default: ${valuesText(field, field.default)}` : '',
  ];
  return revealInvisible(lines.filter(Boolean).join('\n')).replaceAll('\n', '\n  ');
}

/** What a field takes: `a whole number from 1 to 10`. It holds none of the server's own words. */
export function expectation(field: FormField): string {
  const { type, format = '' } = field;
  switch (type) {
    case 'text':
      return [FORMATS.get(format) ?? 'text', amount(field, 'character')].filter(Boolean).join(' of ');
    case 'number':
    case 'integer':
      return `${type === 'number' ? 'a number' : 'a whole number'}${range(field)}`;
    case 'boolean':
      return 'yes or no';
    case 'choice':
      return 'one of its options';
    case 'choices':
      return amount(field, 'option') || 'any of its options';
  }
}

/** What a field holds while a form is being filled in. */
export function currentValues(field: FormField, given: string[] = []): string[] {
  return given.length > 0 ? given : field.default;
}

/** Values as a person knows them: options by their labels. */
export function valuesText({ options }: FormField, values: string[]): string {
  return values.map((value) => options.find((option) => option.value === value)?.label ?? value).join(', ');
}

function range({ min, max }: FormField): string {
  if (min !== undefined) return max === undefined ? ` of at least ${min}` : ` from ${min} to ${max}`;
  return max === undefined ? '' : ` of at most ${max}`;
}

function amount({ min, max }: FormField, noun: string): string {
  if (max === undefined) return min ? `at least ${counted(min, noun)}` : '';
  return `${min === max ? '' : min ? `${min} to ` : 'at most '}${counted(max, noun)}`;
}
