import type { Environment } from '../base/paths';
import { git, gitBytes, type GitOptions } from './run';

/** Paths start at the checkout's top folder, and have forward slashes. */
export interface ChangedFile {
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  /** The path that a renamed file had. */
  from: string | null;
  /** Lines. A binary file has none. */
  added: number;
  removed: number;
  /** Also true for what else has no lines to show: a submodule, and a new file that is too large to read. */
  isBinary: boolean;
  /** It is a folder with a repository of its own. */
  isSubmodule?: true;
}

/** A file as git lists it. */
export interface Difference {
  file: ChangedFile;
  /** The path's bytes, as Latin-1. A name need not be UTF-8. */
  rawPath: string;
  /** The blob that it was, if only its contents can tell whether it has changed. */
  wasBlob: string | undefined;
}

/** Git's plumbing heeds few of the user's settings. These options overrule the rest. */
export const PLAIN_DIFF = ['--no-ext-diff', '--no-textconv', '--indent-heuristic', '--find-renames', '-l1000'];
export const AS_LIST = ['-z', '--raw', '--numstat', '--ignore-submodules=none'];

const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };
const SUBMODULE_MODE = '160000';

/** What differs between two commits or trees. */
export async function diffTrees(folder: string, from: string, to: string, options: GitOptions): Promise<ChangedFile[]> {
  const args = ['diff-tree', '-r', ...PLAIN_DIFF, ...AS_LIST, '--end-of-options', from, to, '--'];
  return parseDifferences(await gitBytes(folder, args, options)).map(({ file }) => file);
}

/** Reads what `AS_LIST` prints: a raw entry for each file, and then the numbers of those that have any. */
export function parseDifferences(output: Buffer): Difference[] {
  const differences = new Map<string, Difference>();
  const fields = output.toString('latin1').split('\0').values();
  const next = (): string => fields.next().value ?? '';
  for (const field of fields) {
    if (field.startsWith(':')) {
      const [oldMode, newMode, oldId, newId = '', letter = ''] = field.slice(1).split(' ');
      const status = STATUSES[letter.charAt(0)] ?? 'modified';
      const from = status === 'renamed' ? decodePath(next()) : null;
      const rawPath = next();
      const isSubmodule = (status === 'deleted' ? oldMode : newMode) === SUBMODULE_MODE;
      const file = { path: decodePath(rawPath), status, from, added: 0, removed: 0, isBinary: false };
      const isInDoubt = status === 'modified' && oldMode === newMode && /^0+$/.test(newId) && !isSubmodule;
      differences.set(rawPath, {
        file: isSubmodule ? { ...file, isBinary: true, isSubmodule } : file,
        rawPath,
        wasBlob: isInDoubt ? oldId : undefined,
      });
    } else if (field) {
      const [, added, removed, name] = /^(\S+)\t(\S+)\t(.*)/s.exec(field) ?? [];
      // The two names of a renamed file follow as fields of their own.
      if (!name) next();
      const file = differences.get(name || next())?.file;
      if (!file || file.isSubmodule) continue;
      Object.assign(file, added === '-' ? { isBinary: true } : { added: Number(added), removed: Number(removed) });
    }
  }
  return [...differences.values()];
}

export function decodePath(rawPath: string): string {
  return Buffer.from(rawPath, 'latin1').toString();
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
