import { HailtreeError } from '../../base/errors';
import { revealOnOneLine } from '../../conversation/safe-text';
import { git, type GitOptions } from '../run';
import { fileMoves, strangersInTheWay } from './files';
import { PLAIN_MERGE, plainMerge } from './landing';
import { moveSubmodules } from './submodules';
import { mergeTree } from './tree';
import type { Work } from './work';

/** Merges the commit `target` into a worktree whose `work` has been committed, and stops before the next commit. */
export async function startCatchingUp(work: Work, target: string, options: GitOptions): Promise<void> {
  const { checkout, branch } = work;
  const { tree, conflicts } = await mergeTree(checkout, work.commit, target, options);
  const args = ['merge', '--ff', '--no-commit', ...PLAIN_MERGE, target];
  await git(checkout, args, { ...plainMerge(branch, options), okCodes: conflicts.length > 0 ? [1] : [] });
  await moveSubmodules(checkout, work.tree, tree, options);
}

/** Refuses to bring a worktree to `tree` over files that git ignores there, which no commit would keep. */
export async function checkRoomFor(tree: string, { checkout, tree: own }: Work, options: GitOptions): Promise<void> {
  const files = strangersInTheWay(checkout, await fileMoves(checkout, own, tree, options));
  if (files.length === 0) return;
  throw new HailtreeError(
    'ignored-in-the-way',
    `The target branch now has files where git ignores others in ${checkout}. Move or remove these there: ${files.map(revealOnOneLine).join(', ')}`,
  );
}
