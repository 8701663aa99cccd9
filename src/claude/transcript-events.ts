import type { Stats } from 'node:fs';
import { open } from 'node:fs/promises';
import { asString, parseObject } from '../base/json';
import { type Line, type OpenFile, readLines, readLinesBackward } from '../base/lines';
import type { ConversationEvent } from '../conversation/events';
import { Branch, findCuts } from './branch';
import { type Cut, isCut } from './cuts';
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
  /** In reading forward: a rewind has dropped something that the pages before this one showed. */
  isRewound?: boolean;
}

const PAGE_RECORDS = 100;
/** A page is full sooner once its records are this long, so that it stays a modest message. */
const PAGE_BYTES = 8 * 1024 * 1024;
/** Most of a transcript's bytes are bookkeeping, which need not be parsed. Quotes inside strings are escaped. */
const SHOWN_TYPES = ['"user"', '"assistant"', '"system"', '"queued_command"'];
/** A search for rewinds through more than this is remembered, since the next page would repeat it. */
const LONG_SEARCH_BYTES = 8 * 1024 * 1024;

let lastLongSearch: { stamp: string; start: number; cuts: Cut[] } | undefined;

/**
 * The last `records` records that show something before the offset `end`, by default the end of the file. Rewinds
 * after `end` are not looked for, so it has to be where a page starts or ends.
 */
export async function readPageBefore(file: string, end = Infinity, records = PAGE_RECORDS): Promise<TranscriptPage> {
  const handle = await open(file);
  try {
    end = Math.min(end, (await handle.stat()).size);
    const branch = new Branch(handle);
    const found: ConversationEvent[][] = [];
    let bytes = 0;
    for await (const line of readLinesBackward(handle, { end })) {
      if (isTorn(line)) end = line.start;
      const events = (await branch.holds(line)) ? lineEvents(file, line) : [];
      if (events.length === 0) continue;
      // The page takes in what was dropped before it, which the page before could not tell from the conversation.
      if ((found.length >= records || bytes >= PAGE_BYTES) && branch.canRestartAt(line))
        return { events: found.reverse().flat(), start: line.end, end, hasMore: true };
      found.push(events);
      bytes += line.bytes.length;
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
    const stats = await handle.stat();
    const cuts = isSubagentFile(file) ? [] : await cutsFrom(handle, start, stats);
    const page = await readForward(file, handle, { start, end: stats.size }, cuts, records);
    return (await wasShown(file, handle, cuts, start)) ? { ...page, isRewound: true } : page;
  } finally {
    await handle.close();
  }
}

/** All of a transcript as it is now, a page at a time, so that a large one need not fit in memory. */
export async function* readPages(file: string): AsyncGenerator<TranscriptPage> {
  const handle = await open(file);
  try {
    const { size: end } = await handle.stat();
    const cuts = await findCuts(handle, { start: 0, end });
    for (let start = 0, hasMore = true; hasMore;) {
      const page = await readForward(file, handle, { start, end }, cuts, PAGE_RECORDS);
      yield page;
      ({ end: start, hasMore } = page);
    }
  } finally {
    await handle.close();
  }
}

async function readForward(
  file: string,
  handle: OpenFile,
  range: { start: number; end: number },
  cuts: Cut[],
  records: number,
): Promise<TranscriptPage> {
  const { start } = range;
  const found: ConversationEvent[][] = [];
  let [end, shownEnd, bytes] = [start, start, 0];
  for await (const line of readLines(handle, range)) {
    if (isTorn(line)) break;
    const events = isCut(cuts, line.start) ? [] : lineEvents(file, line);
    if (events.length > 0) {
      if (found.length >= records || bytes >= PAGE_BYTES)
        return { events: found.flat(), start, end: shownEnd, hasMore: true };
      found.push(events);
      bytes += line.bytes.length;
      shownEnd = line.end;
    }
    end = line.end;
  }
  return { events: found.flat(), start, end, hasMore: false };
}

/** Any later record may have dropped what follows `start`, so this takes all the rest of the file. */
async function cutsFrom(handle: OpenFile, start: number, { ino, size, mtimeMs }: Stats): Promise<Cut[]> {
  const stamp = `${ino} ${size} ${mtimeMs}`;
  if (lastLongSearch?.stamp === stamp && lastLongSearch.start <= start) {
    return lastLongSearch.cuts.filter((cut) => cut.end >= start);
  }
  const cuts = await findCuts(handle, { start, end: size });
  if (size - start > LONG_SEARCH_BYTES) lastLongSearch = { stamp, start, cuts };
  return cuts;
}

/** Whether pages up to `end` showed any of these cuts. The prompt after a noted rewind drops the same turns once more. */
async function wasShown(file: string, handle: OpenFile, cuts: Cut[], end: number): Promise<boolean> {
  const branch = new Branch(handle);
  for await (const line of readLinesBackward(handle, { start: Math.min(cuts.at(-1)?.start ?? end, end), end })) {
    if ((await branch.holds(line)) && isCut(cuts, line.start) && lineEvents(file, line).length > 0) return true;
  }
  return false;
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
