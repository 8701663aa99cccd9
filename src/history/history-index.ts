import fs from 'node:fs';
import path from 'node:path';
import { isHailtreeError } from '../base/errors';
import { hailtreePaths } from '../base/paths';
import { statOf } from '../base/small-files';
import { isLocked } from '../base/sqlite';
import { type PassName, refresh } from './index/refresh';
import { IndexStore } from './index/store';
import { ensureSummaries } from './index/summaries';
import { search } from './search';
import { findSessions, listProjects, listSessions } from './sessions';
import type {
  CountedSession,
  HistoryOptions,
  PastSession,
  Progress,
  Project,
  Scope,
  SearchHit,
  SessionQuery,
  Term,
  Usage,
  UsageGrouping,
} from './types';
import { usage } from './usage';

const PROGRESS_MS = 100;
/** As many as fill a view while the rest is read. */
const NEWEST = 40;

/**
 * Past sessions, from a cache that follows the transcripts. The first question brings it up to date, and `refresh`
 * does so again. Every method blocks: a thread that has other work uses HistoryClient.
 */
export class HistoryIndex {
  private readonly file: string;
  private readonly scope: Scope;
  private store: IndexStore | undefined;
  /** Tells the file that was opened from one that has taken its place. */
  private openedFile: string | undefined;

  constructor(
    { env, configDirs }: HistoryOptions,
    private readonly onProgress?: (progress: Progress) => void,
  ) {
    this.file = hailtreePaths(env).historyIndex;
    this.scope = {
      home: hailtreePaths(env).home,
      configDirs: [...new Set(configDirs.map((folder) => path.resolve(folder)))],
    };
  }

  refresh(): void {
    if (this.openedFile !== identityOf(this.file)) this.close();
    const wasOpen = this.store !== undefined;
    this.use((store) => wasOpen && this.take('overview', store));
  }

  sessions(query: SessionQuery = {}): CountedSession[] {
    return this.use((store) => findSessions(store, query));
  }

  /** The sessions that the index has now. It reads no transcript, and does not wait for whoever is filling it. */
  indexed(query: SessionQuery): PastSession[] {
    let store: IndexStore | undefined;
    try {
      if (!statOf(this.file)) return [];
      store = new IndexStore(this.file, this.scope);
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

  search(terms: Term[], query: SessionQuery = {}): SearchHit[] {
    return this.use((store) => {
      if (terms.length > 0) this.take('contents', store);
      return search(store, terms, query);
    });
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
    this.store = new IndexStore(file, this.scope);
    this.openedFile = identityOf(this.file);
    this.take('overview', this.store);
    return this.store;
  }

  private take(pass: PassName, store: IndexStore): void {
    let toldAt = 0;
    refresh(store, pass, (done, total) => {
      if (Date.now() - toldAt < PROGRESS_MS) return;
      toldAt = Date.now();
      this.onProgress?.({ done, total, newest: pass === 'overview' ? listSessions(store, { limit: NEWEST }) : [] });
    });
    ensureSummaries(store);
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
