import { parseObject } from '../base/json';
import { type Line, type OpenFile, readLinesBackward } from '../base/lines';
import { type Cut, CutSearch, isCut } from './cuts';
import { linkOf } from './links';
import { mayBeUsersAct } from './skim';

/** A parent is nearly always among the last few lines. */
const CHUNK_BYTES = 32 * 1024;

/** Tells a transcript's lines, given last to first, from those of branches that a rewind has dropped. */
export class Branch {
  /** What it has found so far, the last one first. */
  readonly cuts: Cut[] = [];
  private search: CutSearch | undefined;
  private searchedFrom = 0;
  private readonly misses = { count: 0 };

  constructor(private readonly file: OpenFile) {}

  async holds(line: Line): Promise<boolean> {
    if (this.search) {
      this.search.see(line);
      if (this.search.isDone || this.search.hasStrayed) await this.settle(line.start);
    }
    if (!this.isBeforeCuts(line)) return !isCut(this.cuts, line.start);
    if (!this.search && mayBeUsersAct(line.bytes)) {
      const record = parseObject(line.bytes.toString());
      this.search = CutSearch.from(record && linkOf(record), line.start, this.misses);
      this.searchedFrom = line.start;
    }
    return true;
  }

  /** Whether a new walk from the line that was just given would find all that this one is going to. */
  canRestartAt(line: Line): boolean {
    return this.isBeforeCuts(line) && (!this.search || this.searchedFrom === line.start);
  }

  /** Looks before the offset `end`, where the given lines stop, for what those may have dropped. */
  async settle(end: number): Promise<void> {
    const { search } = this;
    if (!search) return;
    this.search = undefined;
    for await (const line of search.isDone ? [] : readLinesBackward(this.file, { end, chunkBytes: CHUNK_BYTES })) {
      search.see(line);
      if (search.isDone) break;
    }
    search.seeStartOfFile();
    this.cuts.push(...search.cuts);
  }

  private isBeforeCuts(line: Line): boolean {
    return line.start < (this.cuts.at(-1)?.start ?? Infinity);
  }
}

/** What the records of a range have dropped, the last cut first. The earliest may reach back before the range. */
export async function findCuts(file: OpenFile, range: { start: number; end: number }): Promise<Cut[]> {
  const branch = new Branch(file);
  for await (const line of readLinesBackward(file, range)) await branch.holds(line);
  await branch.settle(range.start);
  return branch.cuts;
}
