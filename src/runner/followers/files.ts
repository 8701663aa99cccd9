import fs from 'node:fs/promises';
import type { FILE_METHODS } from '../../api/files';
import { errorCode, errorMessage, HailtreeError } from '../../base/errors';
import { LIMITS } from '../../conversation/limits';
import { unignoredFiles } from '../../git/files';
import type { Service } from '../service';

const MAX_LISTED = 50_000;

/** This machine's files, for an editor on another. */
export function fileService(): Service<typeof FILE_METHODS> {
  return {
    handlers: {
      'file/stat': async ({ path }) => {
        const stats = await explained(path, fs.stat(path));
        return { isFolder: stats.isDirectory(), bytes: stats.size, modifiedMs: stats.mtimeMs };
      },
      'file/read': async ({ path }) => {
        const stats = await explained(path, fs.stat(path));
        if (!stats.isFile()) throw new HailtreeError('file-failed', `${path} is not a regular file.`);
        if (stats.size > LIMITS.attachmentBytes) {
          const limit = `${LIMITS.attachmentBytes / 1024 / 1024} MB`;
          throw new HailtreeError('too-large', `${path} is over ${limit}. Open it on its machine.`);
        }
        return { base64: await explained(path, fs.readFile(path, 'base64')) };
      },
      'file/write': ({ path, base64 }) => explained(path, fs.writeFile(path, base64, 'base64')),
      'file/list': async ({ folder }, { env }) => (await unignoredFiles(folder, { env })).slice(0, MAX_LISTED),
    },
  };
}

function explained<T>(file: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    if (errorCode(error) !== 'ENOENT') throw new HailtreeError('file-failed', errorMessage(error));
    throw new HailtreeError('file-not-found', `There is no file at ${file}. It may have been moved or deleted.`);
  });
}
