import fs from 'node:fs';
import path from 'node:path';
import { makePrivateFolder, replaceFile } from './files';
import { statOf } from './small-files';

/** A hard link costs no space and is never behind. Across file systems it takes a copy. */
export async function linkOrCopy(from: string, to: string): Promise<void> {
  const [source, target] = [fs.statSync(from), statOf(to)];
  if (target && target.size === source.size && target.mtimeMs >= source.mtimeMs) return;
  // Several calls may be at it, also in one process.
  const draft = `${to}.${Math.random().toString(36).slice(2)}.${process.pid}.tmp`;
  makePrivateFolder(path.dirname(to));
  try {
    await fs.promises.link(from, draft).catch(() => fs.promises.copyFile(from, draft, fs.constants.COPYFILE_FICLONE));
    replaceFile(draft, to);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
