import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { statOf } from '../base/small-files';
import { git, gitLine, type GitOptions } from './run';

/** The tree of a checkout's files as they stand, new ones too. Its index and files stay as they are. */
export function snapshotTree(checkout: string, options: GitOptions): Promise<string> {
  return withIndexCopy(checkout, options, async (inCopy) => {
    await git(checkout, ['add', '--all'], inCopy);
    return gitLine(checkout, ['write-tree'], inCopy);
  });
}

/** Gives `work` options under which git changes only a copy of the checkout's index. */
export async function withIndexCopy<T>(
  checkout: string,
  options: GitOptions,
  work: (inCopy: GitOptions) => Promise<T>,
): Promise<T> {
  const own = path.resolve(checkout, await gitLine(checkout, ['rev-parse', '--git-path', 'index'], options));
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), 'hailtree-index-'));
  const index = path.join(folder, 'index');
  try {
    // By the index's time, git knows which files may have changed in the moment that it was written.
    if (statOf(own)) await fs.cp(own, index, { preserveTimestamps: true });
    return await work({ ...options, index });
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}
