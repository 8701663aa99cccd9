// A merge brings only the id of a submodule's commit, and git leaves the submodule's own checkout as it is.
import fs from 'node:fs';
import path from 'node:path';
import { HailtreeError } from '../../base/errors';
import { revealOnOneLine } from '../../conversation/safe-text';
import { SUBMODULE_MODE } from '../changes';
import { git, gitLine, gitList, type GitOptions, ifGitRefuses } from '../run';
import { commitOf } from '../starting-point';
import { holdersOf, listSubmodules, type Submodule } from '../submodules';
import { listCheckouts } from '../worktree';
import { fileMoves, readable } from './files';
import { contains } from './tree';
import type { Work } from './work';

/** Refuses a merge that would leave work behind in a submodule. `base` is the last commit that the target shares. */
export async function checkSubmodules({ checkout, commit }: Work, base: string, options: GitOptions): Promise<void> {
  const folders = await gitList(checkout, ['ls-tree', '-r', '-d', '-z', commit], options);
  for (const entry of folders.filter((each) => each.startsWith(SUBMODULE_MODE))) {
    const [, id = '', name = ''] = /^\d+ \w+ (\w+)\t(.*)$/s.exec(entry) ?? [];
    const submodule = { path: name, commit: id };
    if (!isCheckout(path.join(checkout, name))) continue;
    const isMoved = (await idOf(checkout, `${base}:${name}`, options)) !== id;
    const problem =
      (await leftBehind(checkout, submodule, options)) ?? (isMoved && (await unshared(checkout, submodule, options)));
    if (problem) throw new HailtreeError('submodule-work', `${revealOnOneLine(name)} in ${checkout} ${problem}`);
  }
}

/**
 * Takes a worktree's submodules along from the tree `from` to the tree `to`, with commits from the user's copies. One
 * that cannot follow stays as it is, and the next merge says so.
 */
export async function moveSubmodules(checkout: string, from: string, to: string, options: GitOptions): Promise<void> {
  for (const move of await fileMoves(checkout, from, to, options)) {
    const submodule = { path: readable(move.path), commit: move.to.id };
    const folder = path.join(checkout, submodule.path);
    if (move.to.mode !== SUBMODULE_MODE || !isCheckout(folder)) continue;
    if ((await commitOf(folder, 'HEAD', options)) !== move.from.id) continue;
    const [holder] = await holdersOf(submodule, await otherCheckouts(checkout, options), options);
    const quietly = ['--quiet', '--no-recurse-submodules'];
    const tolerant = { ...options, okCodes: [1, 128] };
    if (holder) await git(folder, ['fetch', ...quietly, '--no-tags', '--', holder, submodule.commit], tolerant);
    await git(folder, ['checkout', ...quietly, '--no-overwrite-ignore', '--detach', submodule.commit], tolerant);
  }
}

/** The paths of those that are set up, also inside each other, the outer ones first. */
export async function submodulesIn(checkout: string, options: GitOptions): Promise<string[]> {
  const found: string[] = [];
  for (const { path: name } of await listSubmodules(checkout, options)) {
    if (!isCheckout(path.join(checkout, name))) continue;
    found.push(name, ...(await submodulesIn(path.join(checkout, name), options)).map((inner) => `${name}/${inner}`));
  }
  return found;
}

/** Whether all that `revisions` reach in a submodule is on its remote, or in its copy in another checkout. */
export async function isShared(
  checkout: string,
  name: string,
  revisions: string[],
  options: GitOptions,
): Promise<boolean> {
  const input = await git(path.join(checkout, name), ['rev-list', ...revisions, '--not', '--remotes', '--'], options);
  if (!input) return true;
  const copies = (await otherCheckouts(checkout, options)).map((other) => path.join(other, name)).filter(isCheckout);
  for (const copy of copies) {
    const args = ['rev-list', '--max-count=1', '--stdin', '--not', '--all'];
    if ((await git(copy, args, { ...options, input }).catch(ifGitRefuses(() => undefined))) === '') return true;
  }
  return false;
}

async function leftBehind(checkout: string, submodule: Submodule, options: GitOptions): Promise<string | undefined> {
  const folder = path.join(checkout, submodule.path);
  if (await git(folder, ['status', '--porcelain', '--untracked-files=no'], options))
    return 'has uncommitted changes of its own, which a merge cannot bring. Commit and push them there, or discard them.';
  const staged = await idOf(checkout, `:0:${submodule.path}`, options);
  // Committing it as it stands would set it back.
  if (staged && !(await contains(folder, submodule.commit, staged, options)))
    return 'is behind the commit that the branch names. Run `git submodule update` there, or stage it if that is meant.';
  return undefined;
}

async function unshared(checkout: string, submodule: Submodule, options: GitOptions): Promise<string | undefined> {
  const list = ['config', '-z', '--file', '.gitmodules', '--get-regexp', '^submodule\\..*\\.path$'];
  const declared = await gitList(checkout, list, { ...options, okCodes: [1] });
  if (!declared.some((entry) => entry.endsWith(`\n${submodule.path}`)))
    return 'is a repository of its own, so its files would not be merged. Remove its .git, ignore it, or make it a submodule.';
  if (await isShared(checkout, submodule.path, [submodule.commit], options)) return undefined;
  return `is at the commit ${submodule.commit.slice(0, 10)}, which exists only there. Push it from there first.`;
}

async function otherCheckouts(checkout: string, options: GitOptions): Promise<string[]> {
  return (await listCheckouts(checkout, options)).map((each) => each.path).filter((each) => each !== checkout);
}

/** Empty if there is no such entry. */
function idOf(checkout: string, entry: string, options: GitOptions): Promise<string> {
  return gitLine(checkout, ['rev-parse', '--quiet', '--verify', entry], { ...options, okCodes: [1] });
}

function isCheckout(folder: string): boolean {
  return fs.existsSync(path.join(folder, '.git'));
}
