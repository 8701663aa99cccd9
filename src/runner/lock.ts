import fs from 'node:fs';
import path from 'node:path';
import type { Disposable } from '../base/disposable';
import type { Paths } from '../base/paths';
import { isLocked, openPlainDatabase } from '../base/sqlite';
import { isDamaged } from './database';

/**
 * Takes the lock that keeps the runner single, or returns undefined if another has it. The system releases it however
 * the process ends. The caller keeps the result, since the lock also goes when its handle is collected.
 */
export function takeLock(paths: Paths): Disposable | undefined {
  const file = path.join(paths.run, 'lock');
  const database = openPlainDatabase(file);
  try {
    // Without a timeout, two that start at the same instant can both lose. Without a journal, a full disk is no bar.
    database.exec('PRAGMA busy_timeout = 100; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return { dispose: () => database.close() };
  } catch (error) {
    database.close();
    if (isLocked(error)) return undefined;
    if (!isDamaged(error)) throw error;
    // The file holds no data. Emptying it keeps its inode, which is what the lock is on.
    fs.truncateSync(file);
    return takeLock(paths);
  }
}
