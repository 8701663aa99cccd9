// The files that a checkout has to change to get from one tree to another.
import fs from 'node:fs';
import path from 'node:path';
import { errorCode } from '../base/errors';
import { git, gitBytes, type GitOptions } from './run';
import { withIndexCopy } from './snapshot';

export const SUBMODULE_MODE = '160000';
const ABSENT_MODE = '000000';

/** A path with one character for each of its bytes, since a file's name need not be UTF-8. */
type RawPath = string;

interface Version {
  mode: string;
  id: string;
}

export interface FileMove {
  path: RawPath;
  from: Version;
  to: Version;
}

export async function fileMoves(folder: string, from: string, to: string, options: GitOptions): Promise<FileMove[]> {
  const args = ['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', from, to];
  return [...(await rawOutput(folder, args, options)).matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)].map(
    ([, fromMode = '', toMode = '', fromId = '', toId = '', file = '']) => ({
      path: file,
      from: { mode: fromMode, id: fromId },
      to: { mode: toMode, id: toId },
    }),
  );
}

export function readable(file: RawPath): string {
  return Buffer.from(file, 'latin1').toString();
}

/** What the user would lose to `moves`: edits, staged or not, and files that git does not know or ignores. */
export async function filesInTheWay(checkout: string, moves: FileMove[], options: GitOptions): Promise<string[]> {
  const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=no', '--ignore-submodules=dirty'];
  const status = (await rawOutput(checkout, args, options)).split('\0');
  const submodules = new Set(moves.filter(({ from }) => from.mode === SUBMODULE_MODE).map((move) => move.path));
  // Git leaves a submodule's own checkout alone, whichever commit that is at.
  const dirty = new Set(
    status.filter((line) => !(line.startsWith(' ') && submodules.has(line.slice(3)))).map((line) => line.slice(3)),
  );
  const found = [
    ...moves.map((move) => move.path).filter((file) => dirty.has(file)),
    ...(await editedFiles(checkout, moves, options)),
  ];
  return [...new Set([...found.map(readable), ...strangersInTheWay(checkout, moves)])].sort();
}

/** The files, none of them git's, that lie where `moves` puts a new file or needs a folder. */
export function strangersInTheWay(checkout: string, moves: FileMove[]): string[] {
  // By identity, since on some disks a file answers to other spellings of its name too.
  const identity = (file: RawPath): bigint | undefined => statIn(checkout, file)?.ino;
  const leaving = new Set(moves.filter(({ to }) => to.mode === ABSENT_MODE).map((move) => identity(move.path)));
  const filesAt = (file: RawPath): RawPath[] => {
    const stats = statIn(checkout, file);
    if (!stats?.isDirectory()) return stats && !leaving.has(stats.ino) ? [file] : [];
    return fs.readdirSync(onDisk(checkout, file), 'latin1').flatMap((name) => filesAt(`${file}/${name}`));
  };
  const found = moves.filter(needsRoom).flatMap(({ path: file, to }) => {
    const folders = [...foldersOf(file), ...(to.mode === SUBMODULE_MODE ? [file] : [])];
    const noFolder = folders.find((folder) => !statIn(checkout, folder)?.isDirectory());
    return noFolder ? filesAt(noFolder) : folders.includes(file) ? [] : filesAt(file);
  });
  return [...new Set(found)].map(readable);
}

function needsRoom({ from, to }: FileMove): boolean {
  return to.mode !== ABSENT_MODE && !isFile(from);
}

/**
 * Makes `moves` in a checkout's files and index, and passes over each file that holds anything else than one of its two
 * versions. So it loses nothing, and it can take up work that was cut short at any point.
 */
export async function moveFiles(checkout: string, moves: FileMove[], options: GitOptions): Promise<void> {
  const unlikeOld = new Set(await editedFiles(checkout, moves, options));
  const unlikeNew = new Set(await editedFiles(checkout, reversed(moves), options));
  const isOld = (move: FileMove): boolean => isFile(move.from) && !unlikeOld.has(move.path);
  const isNew = (move: FileMove): boolean => isFile(move.to) && !unlikeNew.has(move.path);
  const hasFile = (move: FileMove): boolean => statIn(checkout, move.path)?.isDirectory() === false;
  const safe = moves.filter((move) => isOld(move) || isNew(move) || !hasFile(move));

  for (const move of safe.filter((each) => isOld(each) && hasFile(each))) {
    fs.unlinkSync(onDisk(checkout, move.path));
    for (const folder of foldersOf(move.path).reverse()) if (!removeIfEmpty(onDisk(checkout, folder))) break;
  }
  await setEntries(checkout, safe, 'to', options);
  const missing = safe.filter((move) => move.to.mode !== ABSENT_MODE && !statIn(checkout, move.path));
  const input = rawInput(missing.map((move) => move.path));
  await git(checkout, ['checkout-index', '--index', '-z', '--stdin'], { ...options, input });
}

export function reversed(moves: FileMove[]): FileMove[] {
  return moves.map((move) => ({ path: move.path, from: move.to, to: move.from }));
}

/** Those that are there and differ from their old version. A new index has no mark that makes git overlook one. */
function editedFiles(checkout: string, moves: FileMove[], options: GitOptions): Promise<RawPath[]> {
  return withIndexCopy(checkout, options, async (inCopy) => {
    const files = moves.filter(({ from }) => isFile(from));
    await git(checkout, ['read-tree', '--empty'], inCopy);
    await setEntries(checkout, files, 'from', inCopy);
    await git(checkout, ['update-index', '-q', '--really-refresh'], { ...inCopy, okCodes: [1] });
    const edited = await rawOutput(checkout, ['diff-files', '-z', '--name-only', '--diff-filter=MT'], inCopy);
    return edited.split('\0').filter(Boolean);
  });
}

async function setEntries(
  checkout: string,
  moves: FileMove[],
  side: 'from' | 'to',
  options: GitOptions,
): Promise<void> {
  const input = rawInput(moves.map((move) => `${move[side].mode} ${move[side].id}\t${move.path}`));
  await git(checkout, ['update-index', '-z', '--index-info'], { ...options, input });
}

function isFile({ mode }: Version): boolean {
  return mode !== ABSENT_MODE && mode !== SUBMODULE_MODE;
}

/** The outermost comes first. */
function foldersOf(file: RawPath): RawPath[] {
  return [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index));
}

function onDisk(checkout: string, file: RawPath): Buffer {
  return Buffer.concat([Buffer.from(checkout + path.sep), Buffer.from(file, 'latin1')]);
}

function statIn(checkout: string, file: RawPath): fs.BigIntStats | undefined {
  try {
    return fs.lstatSync(onDisk(checkout, file), { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

function removeIfEmpty(folder: Buffer): boolean {
  try {
    fs.rmdirSync(folder);
    return true;
  } catch {
    return false;
  }
}

async function rawOutput(...call: Parameters<typeof gitBytes>): Promise<string> {
  return (await gitBytes(...call)).toString('latin1');
}

function rawInput(lines: string[]): Buffer {
  return Buffer.from(lines.map((line) => `${line}\0`).join(''), 'latin1');
}
