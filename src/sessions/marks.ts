import { asObject, parseObject } from '../base/json';
import { readSmallFile } from '../base/small-files';
import type { Session } from './session';

/** The file `marks.json`, which the runner writes for readers that do not connect to it. Keys are session ids. */
export interface Marks {
  version: 1;
  /** The name of the agent that each session belongs to. */
  agents: Record<string, string>;
  /** Each session's `since` when it was last read. A later answer is unread, even if no runner saw it come. */
  read: Record<string, string>;
  /** Each session's `since` when it was snoozed. With any other, the mark no longer counts. */
  snoozed: Record<string, string>;
}

/** What a session's marks are kept under. An agent's run can fail before it has a session. */
export function markId({ sessionId, key }: Pick<Session, 'sessionId' | 'key'>): string {
  return sessionId ?? key;
}

/** A missing or damaged file holds no marks. Later versions may only add fields. */
export function readMarks(file: string): Marks {
  const { agents, read, snoozed } = parseObject(readSmallFile(file) ?? '{}') ?? {};
  return { version: 1, agents: textsByKey(agents), read: textsByKey(read), snoozed: textsByKey(snoozed) };
}

function textsByKey(value: unknown): Record<string, string> {
  const texts = Object.create(null) as Record<string, string>;
  for (const [key, text] of Object.entries(asObject(value) ?? {})) if (typeof text === 'string') texts[key] = text;
  return texts;
}
