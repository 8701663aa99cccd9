import { setTimeout as sleep } from 'node:timers/promises';
import type { ConversationEvents, Cursor, Snapshot, WatchRequest } from '../api/conversations';
import type { Events } from '../api/methods';
import type { Disposables } from '../base/disposable';
import { errorCode } from '../base/errors';
import { statOf } from '../base/small-files';
import { followMove } from '../claude/find-transcript';
import { findSubagentFile } from '../claude/subagent-files';
import { readPageBefore } from '../claude/transcript-events';
import type { ConversationEvent } from '../conversation/events';
import { cursorOf } from './cursor';
import { readPage, reading } from './pages';

/** A stat this often costs nothing, and unlike a watcher it also works on network and container mounts. */
const POLL_MS = 200;

type Notify = <E extends keyof ConversationEvents>(event: E, payload: Events[E]) => void;

/** Sends what is appended to a transcript, or to that of one of its subagents, until `watch` is disposed. */
export async function watchTranscript(
  transcript: string,
  request: WatchRequest,
  watch: Disposables,
  notify: Notify,
): Promise<Snapshot> {
  const { subagent, after } = request;
  const read = subagent || after ? undefined : await reading(transcript, () => readPageBefore(transcript, Infinity, 0));
  const { inode = 0, end: offset = 0 } = read ?? {};
  const end = after ?? cursorOf(inode, { offset });
  void tail(transcript, end, request, watch, notify);
  return { earlier: offset > 0 ? end : null, events: [], end };
}

async function tail(
  transcript: string,
  end: Cursor,
  { id, subagent }: WatchRequest,
  watch: Disposables,
  notify: Notify,
): Promise<void> {
  let file = subagent ? undefined : transcript;
  /** The file as it was when it was last read to its end, which may be a torn line. */
  let read: string | undefined;
  let wasThere = true;
  while (!watch.isDisposed) {
    // A subagent that has only just started may have no file yet.
    file ??= subagent && findSubagentFile(transcript, subagent.callId, subagent.id);
    let stats = statOf(file ?? '');
    // A move keeps the inode, and so the cursor. It takes a look at every project, which a deleted file gets only once.
    if (!stats && wasThere) {
      transcript = followMove(transcript);
      file &&= followMove(file);
      stats = statOf(file ?? '');
    }
    wasThere = stats !== undefined;
    const stamp = stats && `${stats.ino} ${stats.size}`;
    if (!file || !stamp || stamp === read) {
      await sleep(POLL_MS, undefined, { ref: false });
      continue;
    }
    try {
      const page = await readPage(file, { after: end });
      ({ end } = page);
      const events = subagent ? page.events.flatMap((event) => underCall(event, subagent.callId)) : page.events;
      if (events.length > 0 && !watch.isDisposed) notify('conversation/events', { id, events, end });
      if (!page.hasLater) read = stamp;
    } catch (error) {
      if (errorCode(error) === 'cursor-stale') return notify('conversation/reset', { id });
      // A file that vanishes between the look and the read is met by the next look.
      await sleep(POLL_MS, undefined, { ref: false });
    }
  }
}

/** A subagent's prompt is the call's input, and its context is not the conversation's. */
function underCall(event: ConversationEvent, parent: string): ConversationEvent | [] {
  return 'id' in event && event.type !== 'prompt' && event.type !== 'ask-settled' ? { ...event, parent } : [];
}
