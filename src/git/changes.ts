import type { Environment } from '../base/paths';
import { git } from './run';

/** A checkout's uncommitted changes. */
export interface Changes {
  /** Null in a repository with no commit yet. */
  commit: string | null;
  files: ChangedFile[];
}

/** Paths start at the checkout's top folder. A new file has no `before`, and a deleted one no `after`. */
export interface ChangedFile {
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
  const files = new Map<string, ChangedFile>();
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
