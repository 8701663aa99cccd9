// A rewind deletes nothing: the next record names an earlier parent, and the turns between the two are dropped. Only
// whole turns before a parent that is really there count as dropped, so a broken chain loses no text.
import { parseObject } from '../base/json';
import type { Line } from '../base/lines';
import { isCaveat, type Link, linkOf } from './links';
import { mayBeUsersAct } from './skim';

/** The bytes of a dropped branch: from its first prompt to the record that went back. */
export interface Cut {
  start: number;
  end: number;
}

/** How far back a parent is looked for. Each one that is missing shortens the next search, or they would add up. */
const LONGEST_REACH_BYTES = 1024 * 1024 * 1024;
const SHORTEST_REACH_BYTES = 64 * 1024;

export function isCut(cuts: Cut[], offset: number): boolean {
  return cuts.some(({ start, end }) => start <= offset && offset < end);
}

/** Of a transcript's cuts, in the order of writing, those that were not made on a branch that was dropped later. */
export function standingCuts(cuts: Cut[]): Cut[] {
  const standing: Cut[] = [];
  for (const cut of cuts.toReversed()) if (cut.end < (standing.at(-1)?.start ?? Infinity)) standing.push(cut);
  return standing;
}

/** Finds out what one record has dropped, from the lines before it, last to first. */
export class CutSearch {
  /** The last one first. There are several where a rewind went back to what the CLI wrote after an earlier one. */
  readonly cuts: Cut[] = [];
  isDone = false;
  /** It has passed a record that is not an ancestor, so what it passes may turn out to be dropped. */
  hasStrayed = false;
  /** The earliest prompt that it has passed. */
  private start: number | undefined;
  private wanted: string | null | undefined;

  /** `end` is where the record starts. `misses` counts the fruitless searches of one reading. */
  private constructor(
    private readonly link: Link,
    private end: number,
    private readonly misses: { count: number },
  ) {
    this.follow(link, end);
  }

  /** Undefined for a record that cannot have dropped anything. */
  static from(link: Link | undefined, offset: number, misses: { count: number }): CutSearch | undefined {
    if (link?.role !== 'prompt' && link?.role !== 'command') return undefined;
    const search = new CutSearch(link, offset, misses);
    return search.isDone ? undefined : search;
  }

  see({ bytes, start }: Line): void {
    if (this.end - start > Math.max(SHORTEST_REACH_BYTES, LONGEST_REACH_BYTES / 8 ** this.misses.count)) {
      this.misses.count++;
      this.isDone = true;
      return;
    }
    if (!mayBeUsersAct(bytes) && !(this.wanted && bytes.includes(this.wanted))) {
      this.hasStrayed ||= bytes.includes('"uuid"');
      return;
    }
    const record = parseObject(bytes.toString());
    const link = record && linkOf(record);
    if (!record || !link?.id) return;

    if (link.id === this.link.id) {
      // A record that is written twice goes back to nothing.
      this.isDone = true;
    } else if (link.id !== this.wanted) {
      this.hasStrayed = true;
      if (link.role === 'prompt') this.start = start;
    } else {
      if (!isCaveat(record)) this.cutPassed();
      // Where the CLI wrote something between the rewind and the prompt, that has the parent that tells.
      if (link.role === 'prompt' || link.role === 'work') this.isDone = true;
      else this.follow(link, start);
    }
  }

  /** For when there are no more lines. */
  seeStartOfFile(): void {
    if (this.isDone) return;
    if (this.wanted === null) this.cutPassed();
    else this.misses.count++;
    this.isDone = true;
  }

  private cutPassed(): void {
    if (this.start !== undefined) this.cuts.push({ start: this.start, end: this.end });
  }

  private follow({ parentId }: Link, offset: number): void {
    this.wanted = parentId;
    this.start = undefined;
    this.end = offset;
    this.isDone = parentId === undefined || (parentId === null && !this.link.isFirst);
  }
}
