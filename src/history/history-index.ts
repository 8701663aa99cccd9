import fs from 'node:fs';
import path from 'node:path';
import { isHailtreeError } from '../base/errors';
import { hailtreePaths } from '../base/paths';
import { statOf } from '../base/small-files';
import { isLocked } from '../base/sqlite';
import { refresh } from './refresh';
import { search } from './search';
import { findSessions, listProjects, listSessions } from './sessions';
import { IndexStore } from './store';
import type {
  CountedSession,
  HistoryOptions,
  PastSession,
  Progress,
  Project,
  SearchHit,
  SessionQuery,
  Usage,
  UsageGrouping,
} from './types';
import { usage } from './usage';

/**
 * Past sessions, from a cache that follows the transcripts. The first question brings it up to date, and `refresh`
 * does so again. Every method blocks: a thread that has other work uses HistoryClient.
 */
export class HistoryIndex {
  private readonly file: string;
  private readonly configDirs: string[];
  private store: IndexStore | undefined;
  /** Tells the file that was opened from one that has taken its place. */
  private openedFile: string | undefined;

  constructor(
    { env, configDirs }: HistoryOptions,
    private readonly onProgress?: (progress: Progress) => void,
  ) {
    this.file = hailtreePaths(env).historyIndex;
    this.configDirs = [...new Set(configDirs.map((folder) => path.resolve(folder)))];
  }

  refresh(): void {
    if (this.openedFile !== identityOf(this.file)) this.close();
    const wasOpen = this.store !== undefined;
    this.use((store) => wasOpen && refresh(store, this.onProgress));
  }

  sessions(query: SessionQuery = {}): CountedSession[] {
    return this.use((store) => findSessions(store, query));
  }

  /** The sessions that the index has now. It reads no transcript, and does not wait for whoever is filling it. */
  indexed(query: SessionQuery): PastSession[] {
    let store: IndexStore | undefined;
    try {
      if (!statOf(this.file)) return [];
      store = new IndexStore(this.file, this.configDirs);
      return listSessions(store, query);
    } catch {
      // A damaged index is for the next refresh to replace.
      return [];
    } finally {
      store?.close();
    }
  }

  projects(): Project[] {
    return this.use(listProjects);
  }

  search(text: string, query: SessionQuery = {}): SearchHit[] {
    return this.use((store) => search(store, text, query));
  }

  usage(by: UsageGrouping): Usage {
    return this.use((store) => usage(store, by));
  }

  close(): void {
    this.store?.close();
    this.store = undefined;
  }

  /** The transcripts hold everything, so no fault of the cache is worth an error: it is built anew, if need be elsewhere. */
  private use<T>(work: (store: IndexStore) => T): T {
    for (let attempt = 1; ; attempt++) {
      try {
        return work(this.store ?? this.open(attempt < 3 ? this.file : undefined));
      } catch (error) {
        this.close();
        if (attempt === 3 || isHailtreeError(error)) throw error;
        // A process that was suspended in the middle of a write leaves the index sound, but locked.
        if (isLocked(error)) attempt = 2;
        else if (attempt === 1) this.discard();
      }
    }
  }

  private open(file: string | undefined): IndexStore {
    this.openedFile = identityOf(this.file);
    this.store = new IndexStore(file, this.configDirs);
    this.openedFile = identityOf(this.file);
    refresh(this.store, this.onProgress);
    return this.store;
  }

  private discard(): void {
    // Another process may have met the same damage, and already be filling a new file.
    if (this.openedFile !== identityOf(this.file)) return;
    try {
      for (const suffix of ['-wal', '-shm', '']) fs.rmSync(this.file + suffix, { force: true });
    } catch {
      // The folder is read-only, or Windows has the file open elsewhere.
    }
  }
}

function identityOf(file: string): string | undefined {
  const stats = statOf(file);
  return stats && `${stats.ino} ${stats.birthtimeMs}`;
}
