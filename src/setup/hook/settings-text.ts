// Edits the text of settings.json. jsonc-parser's own `modify` reformats the neighbouring lines, so only its tree is used.
import { type Node, type ParseError, parseTree } from 'jsonc-parser';
import { HailtreeError } from '../../base/errors';
import { type JsonObject, parseObject } from '../../base/json';
import { HOOK_EVENTS, type HookEvent } from '../../claude/hook-request';
import { hookEntry, isHookCommand } from './entry';

/** What the file held where the entry went. The entry itself does not tell, and removing it has to put that back. */
export interface Before {
  /** How many of the nested containers were there: the settings object, `hooks` and the event's list. */
  containers: number;
  /** The white space in the innermost of them, if it was empty. */
  blank: string;
}

/** The settings as a value. It refuses what Claude Code would not load, and what has no place for the entries. */
export function parseSettings(text: string, file: string): JsonObject {
  if (!text.trim()) return {};
  const refuse = (problem: string): never => {
    throw new HailtreeError('settings-invalid', `${file} was left alone: ${problem}. Mend that and try again.`);
  };
  const settings = parseObject(text) ?? refuse(syntaxProblem(text));
  for (const event of HOOK_EVENTS) {
    const [, hooks, list] = containersOf(text, event);
    if (hooks && hooks.type !== 'object') refuse('"hooks" has to be an object');
    if (list && list.type !== 'array') refuse(`"hooks.${event}" has to be a list`);
  }
  return settings;
}

/** Adds an event's entry in the file's own style. The text has to have passed `parseSettings`. */
export function addEntry(original: string, event: HookEvent, command: string): { text: string; before: Before } {
  const containers = containersOf(original, event);
  const parent = containers.at(-1);
  const eol = original.includes('\r\n') ? '\r\n' : '\n';
  const step = /^\s*\{\s*?\n([ \t]+)"/.exec(original)?.[1] ?? '  ';
  const list = [hookEntry(event, command)];
  if (!parent) {
    const text = `${original}${JSON.stringify({ hooks: { [event]: list } }, null, step)}\n`;
    return { text, before: { containers: 0, blank: original } };
  }

  const key = ['hooks', event][containers.length - 1];
  const value = [{ [event]: list }, list, list[0]][containers.length - 1];
  const inline = (key ? `"${key}":` : '') + JSON.stringify(value);
  const onLines = (indent: string): string =>
    `\n${key ? `"${key}": ` : ''}${JSON.stringify(value, null, step)}`.replaceAll('\n', eol + indent);

  const last = parent.children?.at(-1);
  if (last) {
    const startsLine = /\n[ \t]*$/.test(original.slice(parent.offset, last.offset));
    const added = startsLine ? onLines(indentAt(original, last)) : inline;
    return {
      text: splice(original, endOf(last), endOf(last), `,${added}`),
      before: { containers: containers.length, blank: '' },
    };
  }
  const indent = indentAt(original, parent);
  const isCompact = containers.length > 1 && !original.trim().includes('\n');
  const [start, end] = [parent.offset + 1, endOf(parent) - 1];
  return {
    text: splice(original, start, end, isCompact ? inline : onLines(indent + step) + eol + indent),
    before: { containers: containers.length, blank: original.slice(start, end) },
  };
}

/** Takes out Hailtree's hooks of one event, and the containers that were made for them unless something else has moved in. */
export function removeEntries(text: string, event: HookEvent, before: Before): string {
  const containers = containersOf(text, event);
  const hook = containers[2]?.children
    ?.flatMap((entry) => valueOf(entry, 'hooks')?.children ?? [])
    .find((node) => isHookCommand(valueOf(node, 'command')?.value));
  if (!hook) return text;

  const kept = containers[before.containers - 1];
  let node = hook;
  while (node.parent && node.parent !== kept && (node.parent.type === 'property' || isOnlyChild(node))) {
    node = node.parent;
  }
  const { parent } = node;
  if (!parent) return before.blank;
  const siblings = parent.children ?? [];
  const [previous, next] = [-1, 1].map((offset) => siblings[siblings.indexOf(node) + offset]);
  const rest = previous
    ? splice(text, endOf(previous), endOf(node))
    : next
      ? splice(text, node.offset, next.offset)
      : splice(text, parent.offset + 1, endOf(parent) - 1, before.blank);
  return removeEntries(rest, event, before);
}

/** The settings object, `hooks` and the event's list, as far as they exist. */
function containersOf(text: string, event: HookEvent): Node[] {
  const root = parseTree(withoutMark(text));
  const hooks = valueOf(root, 'hooks');
  return [root, hooks, valueOf(hooks, event)].filter((node) => node !== undefined);
}

/** Of a repeated key, the last counts. */
function valueOf(node: Node | undefined, key: string): Node | undefined {
  if (node?.type !== 'object') return undefined;
  return node.children?.findLast((property) => property.children?.[0]?.value === key)?.children?.[1];
}

function syntaxProblem(text: string): string {
  const errors: ParseError[] = [];
  parseTree(withoutMark(text), errors, { disallowComments: true });
  const [first] = errors;
  if (!first) return 'it has to hold one JSON object';
  const start = text.slice(0, first.offset);
  const isTrailingComma = /,\s*$/.test(start) && /[\]}]/.test(text.charAt(first.offset));
  const line = (isTrailingComma ? start.trimEnd() : start).split('\n').length;
  if (/^\/[/*]/.test(text.slice(first.offset))) return `line ${line} has a comment, which is not valid JSON`;
  return `line ${line} ${isTrailingComma ? 'has a trailing comma, which is' : 'is'} not valid JSON`;
}

/** A space in place of the byte order mark keeps every offset. */
function withoutMark(text: string): string {
  return text.replace(/^\ufeff/, ' ');
}

function isOnlyChild(node: Node): boolean {
  return node.parent?.children?.length === 1;
}

function indentAt(text: string, node: Node): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', node.offset) + 1))?.[0] ?? '';
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function splice(text: string, start: number, end: number, inserted = ''): string {
  return text.slice(0, start) + inserted + text.slice(end);
}
