import path from 'node:path';
import type { Fleet } from '../../agents/fleet';
import { isInside } from '../../base/paths';
import { realPath } from '../../base/small-files';
import { EditLog } from '../../claude/edit-log';
import { baseSince, worktreeBase } from '../../git/base';
import type { ChangedFile } from '../../git/changes';
import { diffCheckout } from '../../git/checkout-diff';
import type { GitOptions } from '../../git/run';
import type { Author } from './authors';

/** Paths from a checkout's top, each with the records of its edits. */
export type Edits = Map<string, Set<string>>;

/** What an author has changed. */
export interface Work {
  author: Author;
  base: string | null;
  files: ChangedFile[];
}

/** Finds out what authors have changed. It remembers how far it has read their transcripts. */
export class WorkReader {
  private readonly logs = new Map<string, EditLog>();

  constructor(private readonly fleet: Fleet) {}

  /** Undefined if it has no work. With `only`, it need not have more than those paths. */
  async workOf(author: Author, options: GitOptions, only?: string[]): Promise<Work | undefined> {
    if (!author.ownsCheckout) {
      // So no git runs in the folder of a session that has only talked, or still asks whether to trust it.
      const edits = await this.editsOf(author);
      if (edits.size === 0 || only?.some((file) => edits.has(file)) === false) return undefined;
    }
    const base = await this.baseOf(author, options);
    return this.ownPart(author, base, await diffCheckout({ top: author.folders.top, base, only }, options));
  }

  /** `files` is all that differs from the base. */
  async ownPart(author: Author, base: string | null, files: ChangedFile[]): Promise<Work> {
    if (author.ownsCheckout) return { author, base, files };
    const edits = await this.editsOf(author);
    return { author, base, files: files.filter((file) => pathsOf(file).some((each) => edits.has(each))) };
  }

  async baseOf(author: Author, options: GitOptions): Promise<string | null> {
    const { agent, folders } = author;
    if (agent?.place === 'worktree') {
      return worktreeBase(folders, await this.fleet.worktreeOf(agent.name, options.env, options.signal), options);
    }
    const startedAt = (await this.logOf(author))?.startedAt;
    return baseSince(folders, startedAt ?? (agent ? Date.parse(agent.createdAt) : Date.now()), options);
  }

  /** The folders above an edited file are among them, since a submodule is listed as one. */
  async editsOf(author: Author): Promise<Edits> {
    const { top } = author.folders;
    const edits: Edits = new Map();
    for (const [written, records] of (await this.logOf(author))?.edits ?? []) {
      const file = realPath(written);
      if (!isInside(file, top)) continue;
      for (const parts = path.relative(top, file).split(path.sep); parts.length > 0; parts.pop()) {
        const known = edits.get(parts.join('/')) ?? new Set<string>();
        for (const record of records) known.add(record);
        edits.set(parts.join('/'), known);
      }
    }
    return edits;
  }

  async logOf({ transcript }: Author): Promise<EditLog | undefined> {
    if (!transcript) return undefined;
    const log = this.logs.get(transcript) ?? new EditLog(transcript);
    this.logs.set(transcript, log);
    await log.update();
    return log;
  }

  keepOnly(authors: Author[]): void {
    const wanted = new Set(authors.map(({ transcript }) => transcript));
    for (const transcript of this.logs.keys()) if (!wanted.has(transcript)) this.logs.delete(transcript);
  }
}

/** A renamed file has two. */
export function pathsOf({ path: to, from }: ChangedFile): string[] {
  return from ? [to, from] : [to];
}
