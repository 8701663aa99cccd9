import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Agent } from '../../api/agents';
import type { Disposable } from '../../base/disposable';
import { errorMessage } from '../../base/errors';
import { statOf } from '../../base/small-files';
import type { GitOptions } from '../../git/run';
import type { ChangeFigures, Overlap, Session } from '../../sessions/session';
import type { RunnerContext } from '../service';
import { type Author, authorsAmong, inOneRepository } from './authors';
import { commonPaths } from './overlap';
import type { Work, WorkReader } from './work';

/** A command that watches for a moment is gone by then. */
const FIRST_DELAY_MS = 250;
/** After a refresh it rests three times as long as that took, within these bounds. */
const MIN_REST_MS = 500;
const MAX_REST_MS = 10_000;
/** While no row changes, news is rare: a commit by hand, or a step that reads like the last. */
const QUIET_REST_MS = 10_000;
const NAMED_FILES = 5;

export interface Figures {
  author: Author;
  changes: ChangeFigures;
  overlaps: Overlap[];
}

/** What is known of an author, and the signs by which to tell that it is outdated. */
interface Known {
  /** Its transcripts' sizes, and what they held at those. */
  sizes?: string;
  steps?: number;
  /** Names the last time that it stopped working. */
  pause?: string | null;
  signs?: string;
  work?: Work;
  problem?: string;
}

/** Keeps the figures and overlaps up to date while sessions are watched. It runs git only after a sign of change. */
export class FigureKeeper implements Disposable {
  private readonly agents = new Map<string, Agent>();
  private readonly known = new Map<string, Known>();
  private readonly common = new WeakMap<Work, WeakMap<Work, string[]>>();
  /** The repositories that are looked at again without a sign, by their common folders. */
  private readonly doubted = new Set<string>();
  private watch: { rows: Session[]; stop: AbortController } | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isDue = false;
  private restsUntil = 0;

  constructor(
    private readonly context: Pick<RunnerContext, 'env' | 'log'>,
    private readonly reader: WorkReader,
    private readonly show: (figures: Figures[], agents: Agent[]) => void,
  ) {}

  /** The live sessions, while they are watched. */
  get rows(): Session[] | undefined {
    return this.watch?.rows;
  }

  /** Undefined once nobody watches. */
  follow(rows: Session[] | undefined): void {
    if (rows) {
      if (performance.now() < this.restsUntil + QUIET_REST_MS && isDeepStrictEqual(rows, this.watch?.rows)) return;
      if (!this.watch) this.restsUntil = performance.now() + FIRST_DELAY_MS;
      this.watch = { rows, stop: this.watch?.stop ?? new AbortController() };
      return this.refreshSoon();
    }
    if (!this.watch) return;
    this.dispose();
    this.known.clear();
    this.show([], [...this.agents.values()]);
  }

  /** Without `agent`, it was deleted. */
  noteAgent(name: string, agent?: Agent): void {
    if (agent) this.agents.set(name, agent);
    else this.agents.delete(name);
    this.refreshSoon();
  }

  doubt(commonDir: string): void {
    if (this.watch) this.doubted.add(commonDir);
    this.refreshSoon();
  }

  dispose(): void {
    this.watch?.stop.abort();
    this.watch = undefined;
  }

  /** One refresh runs or waits at a time. */
  private refreshSoon(): void {
    this.isDue = true;
    if (!this.watch || this.timer) return;
    this.timer = setTimeout(() => void this.refreshAndRest(), Math.max(0, this.restsUntil - performance.now())).unref();
  }

  private async refreshAndRest(): Promise<void> {
    const { watch, context } = this;
    const startedAt = performance.now();
    this.isDue = false;
    try {
      if (watch) await this.refresh(watch.rows, { env: context.env, signal: watch.stop.signal });
    } catch (error) {
      if (!watch?.stop.signal.aborted) context.log.warn(`Changes were not counted: ${errorMessage(error)}`);
    }
    const now = performance.now();
    this.restsUntil = now + Math.min(Math.max(3 * (now - startedAt), MIN_REST_MS), MAX_REST_MS);
    this.timer = undefined;
    if (this.isDue) this.refreshSoon();
  }

  private async refresh(rows: Session[], options: GitOptions): Promise<void> {
    const authors = authorsAmong([...this.agents.values()], rows);
    const doubted = new Set(this.doubted);
    this.doubted.clear();
    this.reader.keepOnly(authors);
    const ids = new Set(authors.map(({ id }) => id));
    for (const id of this.known.keys()) if (!ids.has(id)) this.known.delete(id);

    // What one does in a checkout may change the files of all who are in it.
    const checkouts = new Map<string, string>();
    for (const author of authors) {
      const { top, gitDir } = author.folders;
      checkouts.set(top, `${checkouts.get(top) ?? stamps(gitDir, OWN_FILES)} ${await this.activityOf(author)}`);
    }
    const works: [Author, Work][] = [];
    for (const author of authors) {
      const { folders, agent, ownsCheckout } = author;
      const target = agent?.target && stamps(folders.commonDir, [`refs/heads/${agent.target}`, ...SHARED_FILES]);
      const signs = [folders.top, checkouts.get(folders.top), ownsCheckout, agent?.base, target].join(' ');
      const known = this.knownOf(author);
      if (known.signs !== signs || doubted.has(folders.commonDir)) await this.look(author, known, options);
      known.signs = signs;
      if (known.work?.files.length) works.push([author, known.work]);
    }

    const figures = works.map(([author, work]) => ({ author, work, changes: total(work), overlaps: [] as Overlap[] }));
    for (const [index, one] of figures.entries()) {
      for (const other of figures.slice(index + 1).filter(({ author }) => inOneRepository(author, one.author))) {
        const files = await this.commonTo(one.work, other.work, options);
        if (files.length === 0) continue;
        one.overlaps.push(overlapWith(other.author, files));
        other.overlaps.push(overlapWith(one.author, files));
      }
    }
    options.signal?.throwIfAborted();
    this.show(figures, [...this.agents.values()]);
  }

  /** It differs after each step that may have changed a file, and at each end of a turn. */
  private async activityOf(author: Author): Promise<string> {
    const { agent, row, transcript } = author;
    const known = this.knownOf(author);
    const files = [transcript, ...(row?.subagents ?? []).map((subagent) => subagent.transcript)];
    const sizes = files.map((file) => file && `${file} ${statOf(file)?.size}`).join();
    if (known.sizes !== sizes) Object.assign(known, { sizes, steps: (await this.reader.logOf(author))?.steps });
    if ((agent ?? row)?.state !== 'working') known.pause = agent ? `${agent.state} ${agent.lastRunAt}` : row?.since;
    return [transcript, known.steps, known.pause].join();
  }

  /** What fails is not tried again before the next sign. */
  private async look(author: Author, known: Known, options: GitOptions): Promise<void> {
    // A session that has done nothing may still be asking whether to trust its folder.
    const hasActed = Boolean(author.agent ?? known.steps);
    try {
      known.work = hasActed ? await this.reader.workOf(author, options) : undefined;
    } catch (error) {
      options.signal?.throwIfAborted();
      const problem = errorMessage(error);
      if (problem !== known.problem) this.context.log.warn(`The changes of ${author.id} were not counted: ${problem}`);
      Object.assign(known, { work: undefined, problem });
    }
  }

  private async commonTo(one: Work, other: Work, options: GitOptions): Promise<string[]> {
    const known = this.common.get(one) ?? new WeakMap<Work, string[]>();
    this.common.set(one, known);
    const files =
      known.get(other) ??
      (await commonPaths(one, other, this.reader, options).catch((error: unknown) => {
        options.signal?.throwIfAborted();
        this.context.log.warn(`${one.author.id} and ${other.author.id} were not compared: ${errorMessage(error)}`);
        return [];
      }));
    known.set(other, files);
    return files;
  }

  private knownOf({ id }: Author): Known {
    const known = this.known.get(id) ?? {};
    this.known.set(id, known);
    return known;
  }
}

/** Git writes one of these when a checkout's HEAD or index moves, and when a branch does that has no file of its own. */
const OWN_FILES = ['HEAD', 'index', 'logs/HEAD'];
const SHARED_FILES = ['packed-refs', 'reftable/tables.list'];

function stamps(folder: string, files: string[]): string {
  const stats = files.map((file) => statOf(path.join(folder, file)));
  return stats.map((each) => each && `${each.ino}:${each.size}:${each.mtimeMs}`).join();
}

function total({ files }: Work): ChangeFigures {
  const sum = (lines: 'added' | 'removed'): number => files.reduce((count, file) => count + file[lines], 0);
  return { files: files.length, added: sum('added'), removed: sum('removed') };
}

function overlapWith({ id, name }: Author, files: string[]): Overlap {
  return { id, name, files: files.slice(0, NAMED_FILES), count: files.length };
}
