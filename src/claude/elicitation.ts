// An MCP server's request for input. The stream's `elicitation` request and the hook's input have the same fields.
import { asArray, asNumber, asObject, asString, type JsonObject } from '../base/json';
import type { Ask, Settlement } from '../conversation/asks';
import type { Form, FormField } from '../conversation/forms';
import { oneLine } from '../conversation/safe-text';

const INPUT_FIELDS = ['mcp_server_name', 'message', 'mode', 'requested_schema', 'url'];
const YES_OR_NO = [
  { value: 'true', label: 'Yes' },
  { value: 'false', label: 'No' },
];

export function isElicitation(request: JsonObject): boolean {
  return request.subtype === 'elicitation' || request.hook_event_name === 'Elicitation';
}

/** Undefined for any other request, and for a form that Hailtree could not show whole. */
export function formAskedIn(request: JsonObject): Pick<Ask, 'kind' | 'tool' | 'input' | 'detail'> | undefined {
  if (!isElicitation(request)) return undefined;
  const input = Object.fromEntries(Object.entries(request).filter(([name]) => INPUT_FIELDS.includes(name)));
  const detail = formDetail(input);
  return detail && { kind: 'form', tool: `mcp__${detail.server}`, input, detail };
}

/** Undefined for a mode or a type of field that this version does not know. */
export function formDetail(input: JsonObject): Form | undefined {
  const [server, message] = [asString(input.mcp_server_name) ?? 'MCP', asString(input.message) ?? ''];
  const common = { kind: 'form' as const, server, message, subject: oneLine(message), files: [], covers: INPUT_FIELDS };
  const { mode = 'form', url } = input;
  if (mode === 'url' && typeof url === 'string') return { ...common, url, fields: [] };
  if (mode !== 'form') return undefined;

  const schema = asObject(input.requested_schema);
  const required = asArray(schema?.required);
  const fields = Object.entries(asObject(schema?.properties) ?? {}).map(([name, property]) =>
    fieldOf(name, asObject(property) ?? {}, required.includes(name)),
  );
  return fields.every((field) => field !== undefined) ? { ...common, fields } : undefined;
}

/** The server's form of an answer. The CLI checks no value, so the settlement's have to be checked ones. */
export function elicitationResult({ url, fields }: Form, { outcome, by, choices = [] }: Settlement): JsonObject {
  if (outcome !== 'allow') return { action: by === 'timeout' ? 'cancel' : 'decline' };
  if (url !== undefined) return { action: 'accept' };
  const values = fields.flatMap((field, index) => {
    const texts = choices[index] ?? [];
    return texts.length > 0 || field.isRequired ? [[field.name, valueOf(field, texts)] as const] : [];
  });
  return { action: 'accept', content: Object.fromEntries(values) };
}

function valueOf({ type }: FormField, texts: string[]): unknown {
  if (type === 'choices') return texts;
  if (type === 'boolean') return texts[0] === 'true';
  return type === 'number' || type === 'integer' ? Number(texts[0]) : texts[0];
}

function fieldOf(name: string, property: JsonObject, isRequired: boolean): FormField | undefined {
  const { type, title, description } = property;
  const common = {
    name,
    title: asString(title)?.trim() || name,
    description: asString(description) ?? '',
    isRequired,
    options: [],
    default: [property.default].flat().flatMap((value) => (isScalar(value) ? String(value) : [])),
  };
  const bounds = (min: unknown, max: unknown) => ({ min: asNumber(min), max: asNumber(max) });
  switch (type) {
    case 'string': {
      const options = optionsIn(property);
      if (options.length > 0) return { ...common, type: 'choice', options };
      const format = asString(property.format);
      return { ...common, type: 'text', format, ...bounds(property.minLength, property.maxLength) };
    }
    case 'number':
    case 'integer':
      return { ...common, type, ...bounds(property.minimum, property.maximum) };
    case 'boolean':
      return { ...common, type, options: YES_OR_NO };
    case 'array': {
      const options = optionsIn(asObject(property.items) ?? {});
      if (options.length === 0) return undefined;
      return { ...common, type: 'choices', options, ...bounds(property.minItems, property.maxItems) };
    }
    default:
      return undefined;
  }
}

/** Options have their titles beside them, or in the older form in a list of their own. */
function optionsIn(schema: JsonObject): FormField['options'] {
  const titles = asArray(schema.enumNames);
  const listed = asArray(schema.enum).map((value, index) => ({ const: value, title: titles[index] }));
  return [...listed, ...asArray(schema.oneOf), ...asArray(schema.anyOf)].flatMap((option) => {
    const { const: value, title } = asObject(option) ?? {};
    return typeof value === 'string' ? { value, label: asString(title)?.trim() || value } : [];
  });
}

function isScalar(value: unknown): value is string | number | boolean {
  return ['string', 'number', 'boolean'].includes(typeof value);
}
