import type { Environment } from '../base/paths';
import { git, gitList, type GitOptions } from './run';

/** Paths start at the checkout's top folder, and have forward slashes. */
export interface ChangedFile {
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  /** The path that a renamed file had. */
  from: string | null;
  /** Lines. A binary file has none. */
  added: number;
  removed: number;
  isBinary: boolean;
}

/** Git's plumbing heeds few of the user's settings. These options overrule the rest. */
const PLAIN = ['--no-ext-diff', '--no-textconv', '--find-renames', '-l1000', '--ignore-submodules=dirty'];
const LIST = [...PLAIN, '-z', '--raw', '--numstat'];
const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

/** What differs between two commits or trees. */
export async function diffTrees(folder: string, from: string, to: string, options: GitOptions): Promise<ChangedFile[]> {
  return parseList(await gitList(folder, ['diff-tree', '-r', ...LIST, '--end-of-options', from, to, '--'], options));
}

/** First comes a raw entry for each file, and then its numbers in the same order. */
function parseList(output: string[]): ChangedFile[] {
  const files: ChangedFile[] = [];
  const fields = output.values();
  const next = (): string => fields.next().value ?? '';
  let counted = 0;
  for (const field of fields) {
    if (field.startsWith(':')) {
      const status = STATUSES[field.split(' ')[4]?.[0] ?? ''] ?? 'modified';
      const from = status === 'renamed' ? next() : null;
      files.push({ path: next(), status, from, added: 0, removed: 0, isBinary: false });
      continue;
    }
    const file = files[counted++];
    const [added, removed] = field.split('\t');
    if (file?.from) void [next(), next()];
    if (file)
      Object.assign(file, added === '-' ? { isBinary: true } : { added: Number(added), removed: Number(removed) });
  }
  return files;
}

/** A checkout's uncommitted changes. */
export interface Changes {
  /** Null in a repository with no commit yet. */
  commit: string | null;
  files: UncommittedFile[];
}

/** Paths start at the checkout's top folder. A new file has no `before`, and a deleted one no `after`. */
export interface UncommittedFile {
  before: string | null;
  after: string | null;
}

/** Staged, unstaged and untracked changes together, against the last commit. */
export async function listChanges(checkout: string, env: Environment): Promise<Changes> {
  const args = ['status', '--porcelain=v2', '-z', '--branch', '--untracked-files=all', '--ignore-submodules=all'];
  return parseStatus(await git(checkout, args, { env }));
}

export function committedText(checkout: string, commit: string, file: string, env: Environment): Promise<string> {
  return git(checkout, ['cat-file', 'blob', '--end-of-options', `${commit}:${file}`], { env });
}

/** The format is "Porcelain Format Version 2" in git-status(1). */
function parseStatus(output: string): Changes {
  let commit: string | null = null;
  const files = new Map<string, UncommittedFile>();
  const entries = output.split('\0').values();
  for (const entry of entries) {
    const fields = entry.split(' ');
    const [kind, states = ''] = fields;
    const from = (index: number): string => fields.slice(index).join(' ');
    const add = (file: string, before: string | null, exists: boolean): void => {
      // After `git rm --cached` a file is listed twice, as deleted and as untracked.
      files.set(file, { before: before ?? files.get(file)?.before ?? null, after: exists ? file : null });
    };
    if (kind === '#' && states === 'branch.oid') commit = /^[0-9a-f]+$/.exec(from(2))?.[0] ?? null;
    else if (kind === '1') add(from(8), states.includes('A') ? null : from(8), !states.includes('D'));
    else if (kind === '2') add(from(9), entries.next().value ?? null, !states.includes('D'));
    else if (kind === 'u') add(from(10), isAbsent(fields[4]) ? null : from(10), !isAbsent(fields[6]));
    // A repository inside this one is listed as a folder.
    else if (kind === '?' && !entry.endsWith('/')) add(from(1), null, true);
  }
  return { commit, files: [...files.values()].filter(({ before, after }) => before !== null || after !== null) };
}

function isAbsent(mode: string | undefined): boolean {
  return mode === '000000';
}
