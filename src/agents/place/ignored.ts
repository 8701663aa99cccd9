// What git ignores in a worktree: a `node_modules` as a rule, but also notes or an `.env` that exist nowhere else.
import fs from 'node:fs';
import path from 'node:path';
import { makePrivateFolder } from '../../base/files';
import { counted } from '../../conversation/labels';
import type { GitOptions } from '../../git/run';
import { ignoredEntries } from '../../git/unsaved-work';
import type { Worktree } from '../../git/worktree';

/** The folders that package managers and compilers fill, and fill again. */
const REBUILT =
  /(^|\/)(node_modules|\.venv|__pycache__|\.(pytest|mypy|ruff)_cache|\.(tox|gradle|next|nuxt|turbo|parcel-cache|dart_tool))\/$/;
/** Cargo, and other tools that follow bford.info/cachedir, mark such a folder with this file. */
const CACHE_TAG = 'CACHEDIR.TAG';
/** A folder with more files than this is named as a whole. */
const NAMED_FILES = 20;
const MAX_COMPARED_BYTES = 16 * 1024 * 1024;

export interface Ignored {
  /** A name for each thing that there is. */
  names: string[];
  /** The files that cannot be rebuilt, and that the repository's own checkout does not have as they are. */
  unique: string[];
}

export async function findIgnored(worktree: Worktree, options: GitOptions): Promise<Ignored> {
  const entries = await ignoredEntries(worktree, options);
  const ignored: Ignored = { names: [], unique: [] };
  // Git names both a folder that holds only ignored files, and those files.
  let folder: string | undefined;
  for (const entry of entries) {
    if (folder && entry.startsWith(folder)) continue;
    folder = entry.endsWith('/') ? entry : undefined;
    const found = await contentsOf(worktree.path, entry);
    if (found.length > NAMED_FILES) ignored.names.push(`${entry} (${counted(found.length, 'file')})`);
    else ignored.names.push(...found);
    for (const file of found) if (!file.endsWith('/') && !(await hasTwin(worktree, file))) ignored.unique.push(file);
  }
  return ignored;
}

/** Gives the files a second name below `target`, which takes no room and outlasts the worktree. */
export async function spare(files: string[], { path: from }: Worktree, target: string): Promise<void> {
  makePrivateFolder(target);
  for (const file of files) {
    const [source, copy] = [path.join(from, file), path.join(target, file)];
    await fs.promises.mkdir(path.dirname(copy), { recursive: true });
    await fs.promises.link(source, copy).catch(() => fs.promises.cp(source, copy, { verbatimSymlinks: true }));
  }
}

/** The files at or below `entry`. A folder that can be rebuilt counts as one thing, with a slash at its end. */
async function contentsOf(top: string, entry: string): Promise<string[]> {
  if (!entry.endsWith('/') || REBUILT.test(entry)) return [entry];
  const inside = await fs.promises.readdir(path.join(top, entry), { withFileTypes: true });
  if (inside.some(({ name }) => name === CACHE_TAG)) return [entry];
  const found: string[][] = [];
  for (const each of inside.filter((each) => !each.isSocket() && !each.isFIFO())) {
    found.push(await contentsOf(top, entry + each.name + (each.isDirectory() ? '/' : '')));
  }
  return found.flat();
}

async function hasTwin({ path: folder, repository }: Worktree, file: string): Promise<boolean> {
  const [own, other] = [path.join(folder, file), path.join(repository, file)];
  try {
    const [a, b] = await Promise.all([fs.promises.lstat(own), fs.promises.lstat(other)]);
    if (!a.isFile() || !b.isFile() || a.size !== b.size || a.size > MAX_COMPARED_BYTES) return false;
    // Through a linked folder, the other one may be this very file.
    if ((await fs.promises.realpath(other)) === own) return false;
    return (await fs.promises.readFile(own)).equals(await fs.promises.readFile(other));
  } catch {
    return false;
  }
}
