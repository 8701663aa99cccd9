import type { Trigger } from '../messages';

/** An `@` file or a `/` command that is being typed. It reaches from `start` to the caret. */
export interface Mention {
  trigger: Trigger;
  query: string;
  start: number;
}

/** Claude Code takes a command only at the start of a message, and a file after a space. */
export function mentionAt(text: string, caret: number): Mention | undefined {
  const before = text.slice(Math.max(0, caret - 300), caret);
  if (caret === before.length && /^\/[\w:-]*$/.test(before)) return { trigger: '/', query: before.slice(1), start: 0 };
  const query = /(?:^|\s)@(\S*)$/.exec(before)?.[1];
  return query === undefined ? undefined : { trigger: '@', query, start: caret - query.length - 1 };
}

/** The text with the mention replaced by `choice`, and where the caret goes. */
export function complete(text: string, { trigger, query, start }: Mention, choice: string): [string, number] {
  const head = `${text.slice(0, start)}${trigger}${/\s/.test(choice) ? `"${choice}"` : choice} `;
  return [head + text.slice(start + 1 + query.length).replace(/^\S* ?/, ''), head.length];
}
