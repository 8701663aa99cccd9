import { parseObject } from '../base/json';
import { type OpenFile, readLines } from '../base/lines';
import { classifyUserRecord } from './records';
import { noteOf, shortText } from './tail-notes';

/** How a transcript begins. */
export interface Head {
  /** The first conversational record's time and folder. Later records' folder moves with the shell's `cd`. */
  at?: number;
  cwd?: string;
  /** The session took the place of another in the same process. */
  followsClear: boolean;
  prompt?: string;
  /** The first slash command that started a turn. */
  command?: string;
  /** Nothing that is appended can change it any more. */
  isFinal: boolean;
}

const MAX_LINES = 200;
const CHUNK_BYTES = 16 * 1024;

/** Reads up to the first prompt. */
export async function readHead(file: OpenFile, size: number): Promise<Head> {
  const head: Head = { followsClear: false, isFinal: false };
  let lines = 0;
  for await (const line of readLines(file, { end: size, chunkBytes: CHUNK_BYTES })) {
    const record = parseObject(line.bytes.toString());
    if (record && record.isSidechain !== true) {
      const { at, facts } = noteOf(record);
      head.at ??= at;
      head.cwd ??= facts.cwd;
      const user = record.type === 'user' ? classifyUserRecord(record) : undefined;
      if (user?.kind === 'prompt') head.prompt = shortText(user.text);
      if (user?.kind === 'command' && user.startsTurn) head.command ??= shortText(user.text);
      if (user?.kind === 'command' && /^\/clear\b/.test(user.text)) head.followsClear = true;
    }
    if (head.prompt || ++lines >= MAX_LINES) return { ...head, isFinal: true };
  }
  return head;
}
