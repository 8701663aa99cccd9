import fs from 'node:fs';
import path from 'node:path';
import type { Disposable } from '../base/disposable';
import { makePrivateFolder } from '../base/files';
import type { Paths } from '../base/paths';
import { identityOf, isReplaced } from '../base/small-files';
import { isLocked, openPlainDatabase } from '../base/sqlite';
import { isDamaged } from './database';

/**
 * What keeps the runner single. The system releases a lock however the process ends, but a lock is worth nothing once
 * its file is removed. So there is one beside the database, and one in `run/`, which is all that version 0.1.0 knows.
 */
export class Locks implements Disposable {
  private readonly held = new Map<string, Disposable & { identity: string | undefined }>();

  constructor(private readonly paths: Paths) {}

  /** Takes them, or takes again those whose files have gone. False if another runner has one. */
  take(): boolean {
    const { home, run } = this.paths;
    return [path.join(home, 'runner.lock'), path.join(run, 'lock')].every((file) => {
      const before = this.held.get(file);
      if (before && !isReplaced(file, before.identity)) return true;
      before?.dispose();
      this.held.delete(file);
      makePrivateFolder(run);
      fs.chmodSync(run, 0o700);
      const lock = takeLock(file);
      if (lock) this.held.set(file, { ...lock, identity: identityOf(file) });
      return lock !== undefined;
    });
  }

  dispose(): void {
    for (const lock of this.held.values()) lock.dispose();
    this.held.clear();
  }
}

/** Undefined if another process has it. The lock also goes when its handle is collected. */
function takeLock(file: string): Disposable | undefined {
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
    return takeLock(file);
  }
}
