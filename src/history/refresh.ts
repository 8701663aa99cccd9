import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Batch } from './batch';
import type { IndexStore } from './store';
import { listTranscriptFiles, type TranscriptFile } from './transcript-files';
import type { Progress } from './types';

/** With less than this to share, a second thread takes longer to start than it saves. */
const WORTH_SHARING_BYTES = 48 * 1024 * 1024;

/** A file that has changed, and how much of it is still to be read. */
export interface Pending {
  file: TranscriptFile;
  unread: number;
}

/** What a second thread is started with. */
export interface Share {
  index: string;
  pending: Pending[];
}

/** Brings the index up to date with the transcripts. With nothing new it only looks at their sizes and times. */
export function refresh(store: IndexStore, onProgress?: (progress: Progress) => void): void {
  const rows = store.rows<[path: string, stamp: string | null, size: number]>(
    'SELECT json_array(path, stamp, size) AS row FROM files WHERE config_dir IN scope',
  );
  const unmatched = new Map(rows.map((row) => [row[0], { stamp: row[1], size: row[2] }]));
  const pending: Pending[] = [];
  for (const file of store.configDirs.flatMap(listTranscriptFiles)) {
    const seen = unmatched.get(file.path);
    unmatched.delete(file.path);
    if (seen?.stamp === file.stamp) continue;
    pending.push({ file, unread: file.size - (seen && seen.size < file.size ? seen.size : 0) });
  }
  if (pending.length === 0 && unmatched.size === 0) return;

  const batch = new Batch(store);
  for (const file of [...unmatched.keys(), ...abandonedFiles(store)]) batch.forget(file);
  const total = unreadBytes(pending);
  const isShared = startSecondThread(store, pending);
  if (total > 0) onProgress?.({ done: 0, total });
  let done = 0;
  for (const { file, unread } of pending) {
    for (let left = Infinity; left > 0;) {
      left = batch.read(file) ?? 0;
      if (!batch.isFull && left === 0) break;
      batch.commit();
      // The second thread is about as far as this one.
      onProgress?.({ done: Math.min(total, (done + Math.max(0, unread - left)) * (isShared ? 2 : 1)), total });
    }
    done += unread;
  }
  batch.commit();
  if (batch.hasForgotten) store.clearLog();
}

/** The second thread's part: the same files from the other end, until it meets one that has been read. */
export function readShare(store: IndexStore, { pending }: Share): void {
  const batch = new Batch(store);
  for (const { file } of pending.toReversed()) {
    for (let left: number | undefined = Infinity; left > 0;) {
      left = batch.read(file);
      if (left === undefined) return batch.commit();
      if (batch.isFull || left > 0) batch.commit();
    }
  }
  batch.commit();
  if (batch.hasForgotten) store.clearLog();
}

/**
 * The index is made for several writers, so the second thread is just one more. Nothing waits for it: the first one
 * passes over the files that it finds done, and reads the others itself.
 */
function startSecondThread(store: IndexStore, pending: Pending[]): boolean {
  const largest = pending.reduce((most, { unread }) => Math.max(most, unread), 0);
  if (!store.file || unreadBytes(pending) - largest < WORTH_SHARING_BYTES || os.availableParallelism() < 2)
    return false;
  const share: Share = { index: store.file, pending };
  const { Worker } = process.getBuiltinModule('node:worker_threads');
  const options = { workerData: { share }, execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 6 } };
  new Worker(path.join(__dirname, 'history-worker.js'), options).on('error', () => undefined);
  return true;
}

function unreadBytes(pending: Pending[]): number {
  return pending.reduce((sum, { unread }) => sum + unread, 0);
}

/** Deleted transcripts of config folders that this reader does not ask about, and perhaps nobody will again. */
function abandonedFiles(store: IndexStore): string[] {
  const others = store.all<{ path: string }>('SELECT path FROM files WHERE config_dir NOT IN scope');
  return others.map((row) => row.path).filter((file) => !fs.existsSync(file));
}
