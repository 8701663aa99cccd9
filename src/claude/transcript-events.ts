import { open } from 'node:fs/promises';
import { asString, parseObject } from '../base/json';
import { type Line, readLines, readLinesBackward } from '../base/lines';
import type { ConversationEvent } from '../conversation/events';
import { recordEvents } from './record-events';
import { isSubagentFile } from './subagent-files';

/** A part of a transcript, oldest event first. Pages that meet at an offset neither overlap nor leave a gap. */
export interface TranscriptPage {
  events: ConversationEvent[];
  /** Where the page before this one ends; 0 if there is none. */
  start: number;
  /** Where the next page starts. A line that is still being written is left for it. */
  end: number;
  /** Whether the page was full before the file ended, in the direction of reading. */
  hasMore: boolean;
}

const PAGE_RECORDS = 100;
/** A page is full sooner once its records are this long, so that it stays a modest message. */
const PAGE_BYTES = 8 * 1024 * 1024;
/** Most of a transcript's bytes are bookkeeping, which need not be parsed. Quotes inside strings are escaped. */
const SHOWN_TYPES = ['"user"', '"assistant"', '"system"', '"queued_command"'];

/** The last `records` records that show something before the offset `end`, by default the end of the file. */
export async function readPageBefore(file: string, end = Infinity, records = PAGE_RECORDS): Promise<TranscriptPage> {
  const handle = await open(file);
  try {
    end = Math.min(end, (await handle.stat()).size);
    const found: ConversationEvent[][] = [];
    let start = end;
    let bytes = 0;
    for await (const line of readLinesBackward(handle, { end })) {
      if (isTorn(line)) end = start = line.start;
      const events = lineEvents(file, line);
      if (events.length === 0) continue;
      if (found.length >= records || bytes >= PAGE_BYTES)
        return { events: found.reverse().flat(), start, end, hasMore: true };
      found.push(events);
      bytes += line.bytes.length;
      start = line.start;
    }
    return { events: found.reverse().flat(), start: 0, end, hasMore: false };
  } finally {
    await handle.close();
  }
}

/** The next `records` records that show something from the offset `start` on. */
export async function readPageAfter(file: string, start: number, records = PAGE_RECORDS): Promise<TranscriptPage> {
  const handle = await open(file);
  try {
    const found: ConversationEvent[][] = [];
    let end = start;
    let bytes = 0;
    for await (const line of readLines(handle, { start, end: (await handle.stat()).size })) {
      if (isTorn(line)) break;
      const events = lineEvents(file, line);
      if (events.length > 0) {
        if (found.length >= records || bytes >= PAGE_BYTES) return { events: found.flat(), start, end, hasMore: true };
        found.push(events);
        bytes += line.bytes.length;
      }
      end = line.end;
    }
    return { events: found.flat(), start, end, hasMore: false };
  } finally {
    await handle.close();
  }
}

/** All of a transcript, a page at a time, so that a large one need not fit in memory. */
export async function* readPages(file: string): AsyncGenerator<TranscriptPage> {
  for (let start = 0, hasMore = true; hasMore;) {
    const page = await readPageAfter(file, start);
    yield page;
    ({ end: start, hasMore } = page);
  }
}

function isTorn(line: Line): boolean {
  return !line.terminated && parseObject(line.bytes.toString()) === undefined;
}

function lineEvents(file: string, line: Line): ConversationEvent[] {
  if (!SHOWN_TYPES.some((type) => line.bytes.includes(type))) return [];
  const record = parseObject(line.bytes.toString());
  // Old versions wrote a subagent's records into its parent's file.
  if (!record || (record.isSidechain === true && !isSubagentFile(file))) return [];
  return recordEvents(record, asString(record.uuid) ?? `@${line.start}`);
}
