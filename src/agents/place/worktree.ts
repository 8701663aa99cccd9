import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { errorCode, errorMessage, HailtreeError } from '../../base/errors';
import { makePrivateFolder } from '../../base/files';
import { type Environment, type Paths, withoutSecrets } from '../../base/paths';
import { counted } from '../../conversation/labels';
import { oneLine } from '../../conversation/safe-text';
import type { Worktree } from '../records';

/** A client that runs inside a git hook has these, and they would lead git to that hook's repository. */
const REPOSITORY_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;

/** Makes a worktree on a new branch from the commit that `folder` is at. `cwd` is `folder`'s place within it. */
export async function addWorktree(
  folder: string,
  name: string,
  paths: Paths,
  env: Environment,
): Promise<{ worktree: Worktree; cwd: string }> {
  const top = await git(folder, env, 'rev-parse', '--show-toplevel').catch((error: unknown) => {
    if (errorCode(error) === 'no-git') throw error;
    const message = `A worktree needs a git repository, and ${folder} is in none. ${errorMessage(error)}`;
    throw new HailtreeError('not-a-repository', message);
  });
  await git(folder, env, 'rev-parse', '--verify', 'HEAD').catch(() => {
    throw new HailtreeError('not-a-repository', `${top} has no commit for a worktree to start from. Make one first.`);
  });
  const root = path.join(paths.home, 'worktrees');
  makePrivateFolder(root);
  // An earlier agent of this name may have left work behind.
  const branches = (await git(folder, env, 'for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads')).split('\n');
  const prefix = branches.includes('hailtree') ? 'hailtree-' : 'hailtree/';
  let free = name;
  for (let n = 2; branches.includes(prefix + free) || fs.existsSync(path.join(root, free)); n++) free = `${name}-${n}`;

  // The first one listed is the main checkout, which outlasts the worktree that `folder` may be.
  const main = /^worktree (.*)/.exec(await git(folder, env, 'worktree', 'list', '--porcelain'))?.[1] ?? top;
  const worktree = {
    path: path.join(fs.realpathSync.native(root), free),
    branch: prefix + free,
    repository: path.resolve(main),
  };
  await git(folder, env, 'worktree', 'add', '--quiet', '-b', worktree.branch, worktree.path, 'HEAD');
  const cwd = path.join(worktree.path, path.relative(fs.realpathSync.native(top), folder));
  fs.mkdirSync(cwd, { recursive: true });
  return { worktree, cwd };
}

/** Why removing the worktree and its branch would lose something, if it would. */
export async function unsavedWork(worktree: Worktree, env: Environment): Promise<string | undefined> {
  const { path: folder, branch, repository } = worktree;
  try {
    const tips = [await git(repository, env, 'for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`)];
    if (fs.existsSync(folder)) {
      if (!fs.lstatSync(folder).isDirectory()) return 'it is no longer the folder that Hailtree made';
      if (await git(folder, env, 'status', '--porcelain', '--untracked-files=normal'))
        return 'it has uncommitted changes';
      tips.push(await git(folder, env, 'rev-parse', 'HEAD'));
    }
    const elsewhere = ['--not', `--exclude=${branch}`, '--branches'];
    const unmerged = Number(await git(repository, env, 'rev-list', '--count', ...tips.filter(Boolean), ...elsewhere));
    return unmerged > 0 ? `it has ${counted(unmerged, 'unmerged commit')}` : undefined;
  } catch (error) {
    return `git cannot tell whether it holds work (${errorMessage(error)})`;
  }
}

/** What git ignores in the worktree, such as `.env`. It is no reason to keep one, since most have a `node_modules`. */
export async function ignoredFiles({ path: folder }: Worktree, env: Environment): Promise<string[]> {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  return fs.existsSync(folder) ? (await git(folder, env, ...args)).split('\0').filter(Boolean) : [];
}

export async function removeWorktree({ path: folder, branch, repository }: Worktree, env: Environment): Promise<void> {
  await git(repository, env, 'worktree', 'remove', folder).catch((error: unknown) => {
    if (fs.existsSync(folder)) throw error;
  });
  if (await git(repository, env, 'for-each-ref', `refs/heads/${branch}`))
    await git(repository, env, 'branch', '-D', branch);
}

function git(cwd: string, clientEnv: Environment, ...args: string[]): Promise<string> {
  const env = Object.fromEntries(
    Object.entries(withoutSecrets(clientEnv)).filter(([name]) => !REPOSITORY_VARIABLES.test(name)),
  );
  return new Promise((resolve, reject) => {
    // With `-C` rather than a working folder, Windows does not look for git.exe in the repository.
    execFile(
      'git',
      ['-C', cwd, ...args],
      { env, windowsHide: true, maxBuffer: 64 * 1024 * 1024 },
      (error, stdout, stderr) => {
        if (!error) resolve(stdout.trim());
        else if (error.code === 'ENOENT')
          reject(new HailtreeError('no-git', 'A worktree needs git, which is not on PATH. Install it.'));
        else reject(new HailtreeError('git-failed', `git ${args[0]} failed: ${oneLine(stderr || error.message, 400)}`));
      },
    );
  });
}
