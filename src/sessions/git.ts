import path from 'node:path';
import { withUpperDrive } from '../base/paths';
import { readSmallFile, statOf } from '../base/small-files';

export interface GitFacts {
  /** The top folder of the main checkout. */
  repo: string;
  /** The top folder of a linked worktree. */
  worktree: string | null;
  /** Null for a detached HEAD. Undefined where git keeps it in a reftable, which only git can read. */
  branch: string | null | undefined;
}

/** Reads git's files. Running git would be far slower, and would obey the configuration of a folder nobody trusted. */
export function gitFacts(cwd: string): GitFacts | undefined {
  for (let top = withUpperDrive(cwd); ; top = path.dirname(top)) {
    const facts = checkoutAt(top);
    if (facts || top === path.dirname(top)) return facts;
  }
}

function checkoutAt(top: string): GitFacts | undefined {
  const dotGit = path.join(top, '.git');
  const stats = statOf(dotGit);
  if (!stats) return undefined;
  const link = stats.isFile() ? /^gitdir: (.+)/.exec(readSmallFile(dotGit) ?? '')?.[1] : undefined;
  const gitDir = link ? path.resolve(top, link) : dotGit;
  const head = readSmallFile(path.join(gitDir, 'HEAD'));
  if (head === undefined) return undefined;

  const branch = branchOf(head, gitDir);
  // A submodule has a link too, but shares nothing with another checkout.
  const common = link && readSmallFile(path.join(gitDir, 'commondir'))?.trim();
  if (!common) return { repo: top, worktree: null, branch };
  const shared = path.resolve(gitDir, common);
  return { repo: /^\.(git|bare)$/.test(path.basename(shared)) ? path.dirname(shared) : shared, worktree: top, branch };
}

function branchOf(head: string, gitDir: string): GitFacts['branch'] {
  // A rebase detaches HEAD, and notes the branch that it is about.
  const ref = head.startsWith('ref:') ? head : readSmallFile(path.join(gitDir, 'rebase-merge', 'head-name'));
  const branch = /refs\/heads\/(.+)/.exec(ref ?? '')?.[1] ?? null;
  return branch === '.invalid' ? undefined : branch;
}
