import fs from 'node:fs';
import path from 'node:path';
import { errorCode, errorMessage, HailtreeError } from '../base/errors';
import { makePrivateFolder } from '../base/files';
import { git, gitLine, type GitOptions } from './run';

export interface Worktree {
  path: string;
  branch: string;
  /** The checkout that it was made from. */
  repository: string;
  /** The commit that it started from. Those of versions before 0.5.0 lack both of these until they are worked out. */
  base?: string;
  /** The local branch that its work is merged into. Null if there was none to tell. */
  target?: string | null;
}

/** A checkout as git has it on record. Its folder may be gone. */
export interface Checkout {
  path: string;
  branch: string | undefined;
  isLocked: boolean;
}

/**
 * Makes a worktree below `root`, on a new branch from the commit that `folder` is at, or leaves nothing. `cwd` is
 * `folder`'s place within it.
 */
export async function addWorktree(
  folder: string,
  name: string,
  root: string,
  options: GitOptions,
): Promise<{ worktree: Worktree; cwd: string; discard: () => Promise<void> }> {
  const unless = (message: (error: unknown) => string) => (error: unknown) => {
    throw errorCode(error) === 'git-failed' ? new HailtreeError('not-a-repository', message(error)) : error;
  };
  const top = await gitLine(folder, ['rev-parse', '--show-toplevel'], options).catch(
    unless((error) => `A worktree needs a git repository, and ${folder} is in none. ${errorMessage(error)}`),
  );
  const start = await gitLine(folder, ['rev-parse', '--verify', 'HEAD'], options).catch(
    unless(() => `${top} has no commit for a worktree to start from. Make one first.`),
  );
  const checkouts = await listCheckouts(folder, options);
  const branches = await git(folder, ['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads'], options);
  // The first one listed is the main checkout, which outlasts the worktree that `folder` may be.
  const worktree = {
    ...claimPlace(root, name, branches.split('\n'), checkouts),
    repository: checkouts[0]?.path ?? top,
  };
  const discard = (): Promise<void> => discardWorktree(worktree, start, { env: options.env });
  try {
    const args = ['worktree', 'add', '--quiet', '-b', worktree.branch, worktree.path, start];
    await git(folder, args, { ...options, hooks: true });
    const cwd = path.join(worktree.path, path.relative(fs.realpathSync.native(top), folder));
    fs.mkdirSync(cwd, { recursive: true });
    return { worktree, cwd, discard };
  } catch (error) {
    // Git writes the index last, and then runs only the hook.
    const wasCheckedOut = await git(worktree.path, ['ls-files', '--error-unmatch', '.'], { env: options.env }).then(
      () => fs.existsSync(path.join(worktree.path, '.git')),
      () => false,
    );
    await discard();
    if (!wasCheckedOut || !errorCode(error)?.startsWith('git-')) throw error;
    const message = `The repository's post-checkout hook did not succeed, so no worktree was made. Mend the hook and try again. ${errorMessage(error)}`;
    throw new HailtreeError(errorCode(error) ?? 'git-failed', message);
  }
}

/** Takes back a worktree that nobody has worked in, however far git came with it. A branch that has moved on stays. */
async function discardWorktree(
  { path: folder, branch, repository }: Worktree,
  start: string,
  options: GitOptions,
): Promise<void> {
  await fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 5 });
  // Either may never have been made. Git locks a worktree while it fills it, which takes the second --force.
  await git(repository, ['worktree', 'remove', '--force', '--force', folder], options).catch(() => undefined);
  await git(repository, ['update-ref', '-d', `refs/heads/${branch}`, start], options).catch(() => undefined);
}

/** For a worktree in which `unsavedWork` has found no work. Git checks once more. */
export async function removeWorktree(
  { path: folder, branch, repository }: Worktree,
  options: GitOptions,
): Promise<void> {
  if (fs.existsSync(folder)) await git(repository, ['worktree', 'remove', folder], options);
  if (await branchTip(repository, branch, options)) await git(repository, ['branch', '-D', branch], options);
}

export async function branchTip(repository: string, branch: string, options: GitOptions): Promise<string | undefined> {
  const found = await gitLine(
    repository,
    ['for-each-ref', '--format=%(objectname) %(refname)', `refs/heads/${branch}`],
    options,
  );
  return found.endsWith(` refs/heads/${branch}`) ? found.split(' ')[0] : undefined;
}

export async function listCheckouts(repository: string, options: GitOptions): Promise<Checkout[]> {
  const blocks = (await git(repository, ['worktree', 'list', '--porcelain'], options)).split('\n\n').filter(Boolean);
  return blocks.map((block) => ({
    path: path.resolve(/^worktree (.*)/.exec(block)?.[1] ?? ''),
    branch: /^branch refs\/heads\/(.*)/m.exec(block)?.[1],
    isLocked: /^locked\b/m.test(block),
  }));
}

/** An earlier agent of this name may have left work behind. Making the folder keeps two agents from choosing alike. */
function claimPlace(
  root: string,
  name: string,
  branches: string[],
  checkouts: Checkout[],
): Omit<Worktree, 'repository'> {
  makePrivateFolder(root);
  const prefix = branches.includes('hailtree') ? 'hailtree-' : 'hailtree/';
  for (let n = 1; ; n++) {
    const free = n === 1 ? name : `${name}-${n}`;
    const place = { path: path.join(fs.realpathSync.native(root), free), branch: prefix + free };
    const isTaken = branches.includes(place.branch) || checkouts.some((checkout) => checkout.path === place.path);
    if (isTaken || fs.lstatSync(place.path, { throwIfNoEntry: false })) continue;
    fs.mkdirSync(place.path);
    return place;
  }
}
