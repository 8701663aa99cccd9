// A session's conversation in pages. The runner serves them, and a client with no runner reads them itself.
import fs from 'node:fs';
import type { Page, PageRequest, Source } from '../api/conversations';
import { errorCode, errorMessage, HailtreeError, isHailtreeError } from '../base/errors';
import { findTranscriptAmong, followMove } from '../claude/find-transcript';
import { withCommandsFirst } from '../claude/record-events';
import { readPageAfter, readPageBefore, type TranscriptPage } from '../claude/transcript-events';
import type { ConversationEvent } from '../conversation/events';
import { oneLine } from '../conversation/safe-text';
import { commandOf } from '../conversation/tools';
import { findKept } from './archive/kept';
import { cursorOf, placeOf, staleCursor } from './cursor';
import { fold } from './fold';
import { findInMessage } from './on-screen';

/** How many records are shown before and after what a search has found. */
const RECORDS_BEFORE = 20;
const RECORDS_AFTER = 40;

type Match = NonNullable<Page['match']>;

/** With Hailtree's `home`, it also finds a session that only Hailtree still has. */
export function transcriptOf(source: Exclude<Source, { agent: string }>, configDirs: string[], home?: string): string {
  if ('transcript' in source) return followMove(source.transcript);
  const { sessionId } = source;
  const file = findTranscriptAmong(configDirs, sessionId) ?? (home && findKept(home, configDirs, sessionId)[0]?.path);
  if (file) return file;
  throw new HailtreeError('session-not-found', `No conversation has the id "${oneLine(sessionId, 60)}".`);
}

/** Without a file, as for an agent that has not run, the conversation is empty. */
export async function readPage(file: string | null, request: Omit<PageRequest, 'of'>): Promise<Page> {
  const read = file ? await reading(file, () => readRange(file, request)) : undefined;
  const { inode = 0, events = [], start = 0, end = 0, hasMore = false, match } = read ?? {};
  const earlier = start > 0 ? cursorOf(inode, { offset: start }) : null;
  return {
    events: withCommandsFirst(events),
    earlier,
    end: cursorOf(inode, { offset: end }),
    hasLater: hasMore,
    match,
  };
}

/** Does `work` on a transcript, and words its failures for the user. The inode is taken first, as `/cd` may move the file. */
export async function reading<T>(file: string, work: () => Promise<T>): Promise<T & { inode: number }> {
  try {
    const stats = file.endsWith('.jsonl') ? fs.statSync(file) : undefined;
    // Opening a pipe would wait for ever.
    if (!stats?.isFile()) throw new Error(`${oneLine(file)} is not one.`);
    return { ...(await work()), inode: stats.ino };
  } catch (error) {
    if (isHailtreeError(error)) throw error;
    if (errorCode(error) !== 'ENOENT') {
      throw new HailtreeError('transcript-unreadable', `The transcript cannot be read: ${errorMessage(error)}`);
    }
    const message = "This session's transcript is gone. By default, Claude Code deletes transcripts after 30 days.";
    throw new HailtreeError('transcript-gone', message);
  }
}

/** `hasMore` is about what follows the range. */
async function readRange(
  file: string,
  { before, after, find, records }: Omit<PageRequest, 'of'>,
): Promise<TranscriptPage & { match?: Match }> {
  if (after) {
    const page = await readPageAfter(file, placeOf(file, after).offset);
    if (page.isRewound) throw staleCursor();
    return page;
  }
  const found = find && (await search(file, find));
  if (!found)
    return {
      ...(await readPageBefore(file, before ? placeOf(file, before).offset : undefined, records)),
      hasMore: false,
    };
  const { page, match } = found;
  const earlier = await readPageBefore(file, page.start, RECORDS_BEFORE);
  const later = await readPageAfter(file, page.end, RECORDS_AFTER);
  return { ...later, events: [...earlier.events, ...page.events, ...later.events], start: earlier.start, match };
}

async function search(
  file: string,
  { text, offset }: NonNullable<PageRequest['find']>,
): Promise<{ page: TranscriptPage; match: Match } | undefined> {
  const wanted = fold(text);
  if (offset !== undefined) {
    // It is read backward, so that it starts where the page before it can take over.
    const page = await readPageBefore(file, (await readPageAfter(file, offset, 1)).end, 1);
    const match = lastMatch(page.events, wanted) ?? callWith(page.events, wanted);
    if (match) return { page, match };
  }
  for (let end = Infinity; end > 0;) {
    const page = await readPageBefore(file, end);
    const match = lastMatch(page.events, wanted);
    if (match) return { page, match };
    end = page.start;
  }
  return undefined;
}

function lastMatch(events: ConversationEvent[], wanted: string): Match | undefined {
  for (const event of events.toReversed()) {
    if (event.type !== 'prompt' && event.type !== 'text') continue;
    const found = findInMessage(event.text, wanted);
    if (found) return { id: event.id, text: found.text.slice(found.start, found.end) };
  }
  return undefined;
}

/** A hit may be a command or an edit. Its card is marked as a whole. */
function callWith(events: ConversationEvent[], wanted: string): Match | undefined {
  const call = events.findLast(
    (event) =>
      event.type === 'tool-call' &&
      [...event.detail.files, commandOf(event) ?? ''].some((text) => fold(text).includes(wanted)),
  );
  return call && 'id' in call ? { id: call.id, text: '' } : undefined;
}
