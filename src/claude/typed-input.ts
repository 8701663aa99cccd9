// What the CLI's files tell of the keys that were typed into its prompt.
import path from 'node:path';
import { asString, type JsonObject, parseObject } from '../base/json';
import { readSmallFile } from '../base/small-files';
import { RecordFeed } from './record-feed';
import { classifyUserRecord, contentBlocks, textsOf } from './records';

/** Something that the CLI took from its prompt. A command's text is not recorded as it was typed. */
export interface Submitted {
  text: string;
  isCommand: boolean;
}

/** Each call of the result gives what a session has taken since the last. */
export function followSubmitted(transcript: string): () => Promise<Submitted[]> {
  const feed = new RecordFeed(transcript);
  return async () => (await feed.next()).flatMap((record) => submittedIn(record) ?? []);
}

/** Each call of the result gives what has joined the history of prompts since the last, sent or only cleared. */
export function followPromptHistory(configDir: string): () => Promise<string[]> {
  const feed = new RecordFeed(path.join(configDir, 'history.jsonl'));
  return async () => (await feed.next()).flatMap(({ display }) => asString(display) ?? []);
}

export function usesVimKeys(configDir: string): boolean {
  return parseObject(readSmallFile(path.join(configDir, 'settings.json')) ?? '')?.editorMode === 'vim';
}

function submittedIn(record: JsonObject): Submitted | undefined {
  switch (record.type) {
    case 'queue-operation':
      return { text: asString(record.content) ?? '', isCommand: false };
    case 'system':
      return record.subtype === 'local_command' ? { text: '', isCommand: true } : undefined;
    case 'user': {
      const { kind } = classifyUserRecord(record);
      return { text: textsOf(contentBlocks(record)).join(''), isCommand: kind === 'command' || kind === 'shell-input' };
    }
    default:
      return undefined;
  }
}
