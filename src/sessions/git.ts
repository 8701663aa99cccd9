import path from 'node:path';
import { withUpperDrive } from '../base/paths';
import { readSmallFile, statOf } from '../base/small-files';
import { machineOfPath } from '../conversation/machines';

export interface GitFacts {
  /** The top folder of the main checkout. */
  repo: string;
  /** The top folder of a linked worktree. */
  worktree: string | null;
  /** Null for a detached HEAD. Undefined where git keeps it in a reftable, which only git can read. */
  branch: string | null | undefined;
}

/** Where git keeps a checkout. */
export interface GitFolders {
  top: string;
  /** Holds its HEAD and index. */
  gitDir: string;
  /** Holds the branches and objects. It differs from `gitDir` in a linked worktree. */
  commonDir: string;
}

/** Reads git's files. Running git would be far slower, and would obey the configuration of a folder nobody trusted. */
export function gitFacts(cwd: string): GitFacts | undefined {
  if (machineOfPath(cwd)) return undefined;
  const found = checkoutAround(cwd);
  if (!found) return undefined;
  const { top, gitDir, commonDir, head } = found;
  const branch = branchOf(head, gitDir);
  if (commonDir === gitDir) return { repo: top, worktree: null, branch };
  const repo = /^\.(git|bare)$/.test(path.basename(commonDir)) ? path.dirname(commonDir) : commonDir;
  return { repo, worktree: top, branch };
}

export function checkoutAround(cwd: string): (GitFolders & { head: string }) | undefined {
  for (let top = withUpperDrive(cwd); ; top = path.dirname(top)) {
    const found = checkoutAt(top);
    if (found || top === path.dirname(top)) return found;
  }
}

function checkoutAt(top: string): ReturnType<typeof checkoutAround> {
  const dotGit = path.join(top, '.git');
  const stats = statOf(dotGit);
  if (!stats) return undefined;
  const link = stats.isFile() ? /^gitdir: (.+)/.exec(readSmallFile(dotGit) ?? '')?.[1] : undefined;
  const gitDir = link ? path.resolve(top, link) : dotGit;
  const head = readSmallFile(path.join(gitDir, 'HEAD'));
  if (head === undefined) return undefined;
  // A submodule has a link too, but shares nothing with another checkout.
  const common = link && readSmallFile(path.join(gitDir, 'commondir'))?.trim();
  return { top, gitDir, commonDir: common ? path.resolve(gitDir, common) : gitDir, head };
}

function branchOf(head: string, gitDir: string): GitFacts['branch'] {
  // A rebase detaches HEAD, and notes the branch that it is about.
  const ref = head.startsWith('ref:') ? head : readSmallFile(path.join(gitDir, 'rebase-merge', 'head-name'));
  const branch = /refs\/heads\/(.+)/.exec(ref ?? '')?.[1] ?? null;
  return branch === '.invalid' ? undefined : branch;
}
