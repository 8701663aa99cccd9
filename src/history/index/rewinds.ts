import type { JsonObject } from '../../base/json';
import { type Line, LineSplitter, readBytes } from '../../base/lines';
import { type Cut, CutSearch } from '../../claude/cuts';
import { linkOf } from '../../claude/links';

const CHUNK_BYTES = 16 * 1024;
const MAX_CHUNK_BYTES = 64 * 1024 * 1024;

/** Finds the rewinds among a transcript's records, given first to last. Tool output and bookkeeping may be left out. */
export class Rewinds {
  /** The latest record that is known to have dropped nothing since the last prompt. What follows it needs no search. */
  private tip: string | undefined;
  private readonly misses = { count: 0 };

  constructor(private readonly descriptor: number) {}

  /** For an answer that was not parsed. It drops nothing. */
  passAnswer(id: string): void {
    this.tip = id;
  }

  /** What the record at this offset has dropped, in the order of writing. */
  cutsBy(record: JsonObject, offset: number): Cut[] {
    const link = linkOf(record);
    if (!link) return [];
    const followsTip = this.tip !== undefined && link.parentId === this.tip;
    this.tip = followsTip || link.role === 'prompt' || link.role === 'work' ? link.id : undefined;
    const search = followsTip ? undefined : CutSearch.from(link, offset, this.misses);
    if (!search) return [];
    for (const line of this.linesBefore(offset)) {
      search.see(line);
      if (search.isDone) break;
    }
    search.seeStartOfFile();
    return search.cuts.toReversed();
  }

  /** Last to first, up to a line that is too long to hold. */
  private *linesBefore(end: number): Generator<Line> {
    for (let size = CHUNK_BYTES; end > 0 && size <= MAX_CHUNK_BYTES;) {
      const start = Math.max(0, end - size);
      const lines = new LineSplitter(start).push(readBytes(this.descriptor, start, end - start));
      // The chunk opens in the middle of a line, unless it opens the file.
      const whole = lines.filter((line) => start === 0 || line.start > start);
      yield* whole.toReversed();
      if (start === 0) return;
      if (whole[0]) end = whole[0].start;
      else size *= 4;
    }
  }
}
