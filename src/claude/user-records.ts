import { open } from 'node:fs/promises';
import { type JsonObject, parseObject } from '../base/json';
import { type Line, readLines, readLinesBackward } from '../base/lines';
import { timeOf } from './records';

/** A CLI that is killed early in its first turn leaves a file with no prompt in it, which it refuses to resume. */
export async function hasPrompt(transcript: string): Promise<boolean> {
  const file = await open(transcript);
  try {
    return (await firstUserRecord(readLines(file, { end: (await file.stat()).size }))) !== undefined;
  } finally {
    await file.close();
  }
}

/** When the model was last given a prompt or a result, going by the part of a transcript from the offset `start` on. */
export async function lastInputTime(transcript: string, start: number): Promise<number | undefined> {
  const file = await open(transcript);
  try {
    const record = await firstUserRecord(readLinesBackward(file, { start, end: (await file.stat()).size }));
    return record && timeOf(record);
  } finally {
    await file.close();
  }
}

async function firstUserRecord(lines: AsyncIterable<Line>): Promise<JsonObject | undefined> {
  for await (const { bytes } of lines) {
    const record = bytes.includes('"user"') ? parseObject(bytes.toString()) : undefined;
    if (record?.type === 'user') return record;
  }
  return undefined;
}
