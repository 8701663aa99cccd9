// All that an agent's worktree holds, read without a change to it.
import fs from 'node:fs';
import path from 'node:path';
import { HailtreeError } from '../base/errors';
import { revealOnOneLine } from '../conversation/safe-text';
import { fileMoves, readable, SUBMODULE_MODE } from './merge-files';
import { locateSource, type Source, unmergedFiles } from './merge-places';
import { contains, ifGitRefuses, scratchCommit } from './merge-tree';
import { git, gitLine, gitList, type GitOptions } from './run';
import { snapshotTree } from './snapshot';
import type { Worktree } from './worktree';

/** So that a command line stays within what every system allows. */
const PATHS_AT_ONCE = 100;

export interface Work extends Source {
  /** Its files as they stand. */
  tree: string;
  /** How many of them differ from the branch. */
  uncommitted: number;
  /** The branch's tip, or a scratch commit on it if there is something to commit. */
  commit: string;
}

export async function readWork(worktree: Worktree, options: GitOptions): Promise<Work> {
  const source = await locateSource(worktree, options);
  const { checkout, tip, merging } = source;
  const tree = await snapshotTree(checkout, options);
  const uncommitted = (await fileMoves(checkout, tip, tree, options)).length;
  const isCommitted = uncommitted === 0 && merging.length === 0;
  const commit = isCommitted ? tip : await scratchCommit(checkout, tree, [tip, ...merging], options);
  return { ...source, tree, uncommitted, commit };
}

/** The conflicts that an earlier merge, or a stash, has left in the worktree. `target` is a commit. */
export async function unresolvedFiles(work: Work, target: string, options: GitOptions): Promise<string[]> {
  const { checkout, commit } = work;
  const unmerged = await unmergedFiles(checkout, options);
  const log = ['log', '--merges', '-c', '--name-only', '--format=', '--no-show-signature', '-z', commit, `^${target}`];
  const mergedByHand = await gitList(checkout, [...log, '--'], options);
  const marked = await withMarkers(checkout, commit, [...new Set([...unmerged, ...mergedByHand])], options);
  // A file about merging has such lines by right.
  const markedBefore = await withMarkers(checkout, target, marked, options);
  const undecided = await undecidedFiles(work, unmerged, options);
  return [...new Set([...marked.filter((file) => !markedBefore.includes(file)), ...undecided])].sort();
}

async function withMarkers(folder: string, commit: string, files: string[], options: GitOptions): Promise<string[]> {
  const grep = ['grep', '-I', '-l', '-z', '--no-color', '--no-recurse-submodules', '-E', '^(<{7,}|>{7,}) ', commit];
  const found: string[] = [];
  for (let start = 0; start < files.length; start += PATHS_AT_ONCE) {
    const paths = files.slice(start, start + PATHS_AT_ONCE).map((file) => `:(literal)${file}`);
    found.push(...(await gitList(folder, [...grep, '--', ...paths], { ...options, okCodes: [1] })));
  }
  return found.map((name) => name.slice(commit.length + 1));
}

/**
 * A binary file, or one that a side has deleted, gets no markers: git leaves one side's version. While that is still
 * there and not staged, nobody is known to have chosen it.
 */
async function undecidedFiles({ checkout, tree }: Work, unmerged: string[], options: GitOptions): Promise<string[]> {
  const undecided: string[] = [];
  for (const file of unmerged) {
    const only = ['--', `:(literal)${file}`];
    const stages = await gitList(checkout, ['ls-files', '-z', '--format=%(stage) %(objectname)', ...only], options);
    const [ours, theirs] = ['2 ', '3 '].map((stage) => stages.find((line) => line.startsWith(stage))?.slice(2));
    const now = await gitLine(checkout, ['rev-parse', '--quiet', '--verify', `${tree}:${file}`], {
      ...options,
      okCodes: [1],
    });
    if (now !== (ours ?? theirs)) continue;
    if (!ours || !theirs || !(await areTexts(checkout, ours, theirs, options))) undecided.push(file);
  }
  return undecided;
}

async function areTexts(folder: string, one: string, other: string, options: GitOptions): Promise<boolean> {
  const numbers = await git(folder, ['diff', '--numstat', '--no-textconv', one, other], options).catch(
    ifGitRefuses(() => ''),
  );
  return /^\d/.test(numbers);
}

/** A merge brings only the id of a submodule's commit. It is refused where that would leave work behind. */
export async function checkSubmodules(
  { checkout, commit }: Work,
  base: string,
  userCheckout: string,
  options: GitOptions,
): Promise<void> {
  const entries = await gitList(checkout, ['ls-tree', '-r', '-d', '-z', commit], options);
  if (!entries.some((entry) => entry.startsWith(SUBMODULE_MODE))) return;
  const moves = await fileMoves(checkout, base, commit, options);
  for (const entry of entries.filter((each) => each.startsWith(SUBMODULE_MODE))) {
    const [, id = '', name = ''] = /^\d+ \w+ (\w+)\t(.*)$/s.exec(entry) ?? [];
    const folder = path.join(checkout, name);
    if (!isRepository(folder)) continue;
    const isMoved = moves.some((move) => readable(move.path) === name);
    const problem =
      (await leftBehind(checkout, name, id, options)) ??
      (isMoved ? await unshared(checkout, name, id, userCheckout, options) : undefined);
    if (problem) throw new HailtreeError('submodule-work', `${revealOnOneLine(name)} in ${checkout} ${problem}`);
  }
}

async function leftBehind(
  checkout: string,
  name: string,
  id: string,
  options: GitOptions,
): Promise<string | undefined> {
  const folder = path.join(checkout, name);
  if (await git(folder, ['status', '--porcelain', '--untracked-files=no'], options))
    return 'has uncommitted changes of its own, which a merge cannot bring. Commit and push them there, or discard them.';
  const staged = await gitLine(checkout, ['ls-files', '--format=%(objectname)', '--', `:(literal)${name}`], options);
  // Git does not update a submodule as the branch moves on, and committing it as it stands would set it back.
  if (staged && !(await contains(folder, id, staged, options).catch(ifGitRefuses(() => false))))
    return 'is behind the commit that the branch names. Run `git submodule update` there, or stage it if that is meant.';
  return undefined;
}

async function unshared(
  checkout: string,
  name: string,
  id: string,
  userCheckout: string,
  options: GitOptions,
): Promise<string | undefined> {
  const list = ['config', '-z', '--file', '.gitmodules', '--get-regexp', '^submodule\\..*\\.path$'];
  const declared = await gitList(checkout, list, { ...options, okCodes: [1] });
  if (!declared.some((entry) => entry.endsWith(`\n${name}`)))
    return 'is a repository of its own, so its files would not be merged. Remove its .git, ignore it, or make it a submodule.';
  const isOn = async (top: string, refs: string): Promise<boolean> =>
    isRepository(path.join(top, name)) &&
    (await git(path.join(top, name), ['rev-list', '--max-count=1', id, '--not', refs], options).then(
      (missing) => !missing,
      ifGitRefuses(() => false),
    ));
  if ((await isOn(checkout, '--remotes')) || (await isOn(userCheckout, '--all'))) return undefined;
  return `is at the commit ${id.slice(0, 10)}, which exists only there. Push it from there first.`;
}

function isRepository(folder: string): boolean {
  return fs.existsSync(path.join(folder, '.git'));
}
