import path from 'node:path';
import { coalesce } from '../../base/coalesce';
import { Disposables } from '../../base/disposable';
import { asString, parseObject } from '../../base/json';
import { namesIn, readSmallFile, statOf } from '../../base/small-files';
import { readPageAfter, readPageBefore, type TranscriptPage } from '../../claude/transcript-events';
import type { ConversationEvent } from '../../conversation/events';
import { findFolded, fold } from '../../history/fold';
import { subagentsDir } from '../../claude/subagent-files';
import type { Match, ToPage } from '../../webview/messages';
import type { Page } from './page';

/** A stat this often costs nothing, and unlike a watcher it also works on network and container mounts. */
const POLL_MS = 200;

type Showing = Extract<ToPage, { type: 'show' }>;

export const SHOW_NOTHING: Showing = { type: 'show', events: [], hasEarlier: false, hasLater: false };

/** Text to find. With `offset`, the start of the line that holds it; else its last occurrence is meant. */
export interface Search {
  text: string;
  offset?: number;
}

export interface FeedOptions {
  /** Nothing past this offset is read. Without it, the file is followed as it grows. */
  end?: number;
  /** Adds to a page what the transcript does not hold. Pages come newest first. */
  annotate?: (page: TranscriptPage) => ConversationEvent[];
  /** The file was cut short or replaced. */
  onReplaced?: () => void;
}

interface Cursor {
  file: string;
  offset: number;
  /** The file's size when it was last read. A torn last line lies between the two. */
  size?: number;
}

/** Gives a page the parts of one transcript that it asks for, and what is appended while the panel is visible. */
export class TranscriptFeed extends Disposables {
  private start = 0;
  private readonly tail: Cursor;
  private readonly inode: number | undefined;
  private hasLater = false;
  private isLoading = false;
  /** By the id of the call that started them. A subagent that has only just started may have no file yet. */
  private readonly subagents = new Map<string, Cursor | { subagentId?: string }>();

  constructor(
    private readonly page: Page,
    private readonly file: string,
    private readonly options: FeedOptions = {},
  ) {
    super();
    this.tail = { file, offset: 0 };
    this.inode = statOf(file)?.ino;
  }

  /** The message that shows the newest part, or the part around what `search` finds. Following starts from there. */
  async open(search?: Search): Promise<Showing> {
    const found = search && (await this.find(search));
    const before = await readPageBefore(this.file, found?.page.start ?? this.options.end, found && 20);
    const after = found && (await readPageAfter(this.file, found.page.end, 40));
    this.start = before.start;
    this.tail.offset = (after ?? before).end;
    this.hasLater = after?.hasMore ?? false;
    const events = [...this.annotated(before), ...(found?.page.events ?? []), ...(after?.events ?? [])];

    // A file that vanishes between the look and the read is met by the next look.
    const timer = setInterval(() => this.page.isVisible && void this.catchUp().catch(() => undefined), POLL_MS);
    this.defer(() => clearInterval(timer));
    return { type: 'show', events, hasEarlier: before.hasMore, hasLater: this.hasLater, match: found?.match };
  }

  async load(part: 'earlier' | 'later'): Promise<void> {
    if (part === 'later') return this.loadLater();
    if (this.isLoading || this.start === 0) return;
    this.isLoading = true;
    const before = await readPageBefore(this.file, this.start).finally(() => (this.isLoading = false));
    if (this.isDisposed) return;
    this.start = before.start;
    this.page.post({ type: 'earlier', events: this.annotated(before), hasEarlier: before.hasMore });
  }

  /** From now on, the subagent's own transcript is shown under the call `id`. */
  async followSubagent(id: string, subagentId: string | undefined): Promise<void> {
    if (!('file' in (this.subagents.get(id) ?? {}))) this.subagents.set(id, { subagentId });
    await this.catchUp();
  }

  followsSubagent(id: string | undefined): boolean {
    return id !== undefined && this.subagents.has(id);
  }

  private readonly loadLater = coalesce(async () => {
    if (!this.hasLater) return;
    const { events, end, hasMore } = await readPageAfter(this.file, this.tail.offset);
    if (this.isDisposed) return;
    this.tail.offset = end;
    this.hasLater = hasMore;
    this.page.post({ type: 'later', events, hasLater: hasMore });
  });

  private readonly catchUp = coalesce(async () => {
    if (this.options.end === undefined && !this.hasLater) {
      const stats = statOf(this.file);
      if (stats && (stats.ino !== this.inode || stats.size < this.tail.offset)) return this.options.onReplaced?.();
      await this.readOn(this.tail, (events) => events);
    }
    for (const [parent, known] of this.subagents) {
      const file = 'file' in known ? known.file : findSubagentFile(this.file, parent, known.subagentId);
      if (!file) continue;
      const cursor = 'file' in known ? known : { file, offset: 0 };
      this.subagents.set(parent, cursor);
      // Its prompt is the call's input, and its context is not the conversation's.
      await this.readOn(cursor, (events) =>
        events.flatMap((event) => ('id' in event && event.type !== 'prompt' ? { ...event, parent } : [])),
      );
    }
  });

  private async readOn(cursor: Cursor, convert: (events: ConversationEvent[]) => ConversationEvent[]): Promise<void> {
    const size = statOf(cursor.file)?.size;
    for (let hasMore = size !== undefined && size !== cursor.size; hasMore;) {
      const next = await readPageAfter(cursor.file, cursor.offset);
      if (this.isDisposed) return;
      ({ end: cursor.offset, hasMore } = next);
      this.page.append(convert(next.events));
    }
    cursor.size = size;
  }

  private annotated(page: TranscriptPage): ConversationEvent[] {
    return this.options.annotate?.(page) ?? page.events;
  }

  private async find({ text, offset }: Search): Promise<{ page: TranscriptPage; match: Match } | undefined> {
    const wanted = fold(text);
    if (offset !== undefined) {
      const page = await readPageAfter(this.file, offset, 1);
      const match = lastMatch(page.events, wanted);
      if (match) return { page, match };
    }
    for (let end = Infinity; end > 0 && !this.isDisposed;) {
      const page = await readPageBefore(this.file, end);
      const match = lastMatch(page.events, wanted);
      if (match) return { page, match };
      end = page.start;
    }
    return undefined;
  }
}

function lastMatch(events: ConversationEvent[], wanted: string): Match | undefined {
  for (const event of events.toReversed()) {
    if (event.type !== 'prompt' && event.type !== 'text') continue;
    const found = findFolded(event.text, wanted);
    if (found) return { id: event.id, text: event.text.slice(found.start, found.end) };
  }
  return undefined;
}

/** Older versions name the subagent in the call's result, and some keep its file beside the parent's. */
function findSubagentFile(transcript: string, callId: string, subagentId: string | undefined): string | undefined {
  const folder = subagentsDir(transcript);
  if (subagentId && /^[\w-]+$/.test(subagentId)) {
    const places = [folder, path.dirname(transcript)].map((place) => path.join(place, `agent-${subagentId}.jsonl`));
    return places.find((file) => statOf(file));
  }
  const meta = namesIn(folder)
    .filter((name) => name.endsWith('.meta.json'))
    .find((name) => asString(parseObject(readSmallFile(path.join(folder, name)) ?? '')?.toolUseId) === callId);
  return meta && path.join(folder, meta.replace(/\.meta\.json$/, '.jsonl'));
}
