import os from 'node:os';
import path from 'node:path';
import type { Scope } from '../types';
import { contentsPass } from './contents';
import { overviewPass } from './overview';
import type { Job, Slice } from './pass';
import type { IndexStore } from './store';

/** Work is committed this often, so that other readers see it and an interrupted build is not lost. */
const BATCH_MS = 40;
/** With less than this to share, a second thread takes longer to start than it saves. */
const WORTH_SHARING_BYTES = 48 * 1024 * 1024;

const PASSES = { overview: overviewPass, contents: contentsPass };
export type PassName = keyof typeof PASSES;

/** What a second thread is started with. */
export interface Share {
  index: string;
  scope: Scope;
  pass: PassName;
}

/** Brings one pass up to date, and tells after each commit how many of the bytes it has got through. */
export function refresh(store: IndexStore, pass: PassName, onProgress: (done: number, total: number) => void): void {
  const jobs = PASSES[pass](store).jobs();
  const total = jobs.reduce((sum, { unread }) => sum + unread, 0);
  const largest = jobs.reduce((most, { unread }) => Math.max(most, unread), 0);
  const threads = total - largest >= WORTH_SHARING_BYTES && startSecondThread(store, pass) ? 2 : 1;
  if (total > 0) onProgress(0, total);
  // The second thread is about as far as this one.
  work(store, jobs, { onCommit: (done) => onProgress(Math.min(total, done * threads), total) });
}

/** The second thread's part: the same files from the other end, until it meets one that has been read. */
export function readShare(store: IndexStore, pass: PassName): void {
  work(store, PASSES[pass](store).jobs().reverse(), { untilMet: true });
}

function work(
  store: IndexStore,
  jobs: Job[],
  { onCommit, untilMet = false }: { onCommit?: (done: number) => void; untilMet?: boolean },
): void {
  let batch: Slice[] = [];
  let [done, dueAt] = [0, Date.now() + BATCH_MS];
  const commit = (): void => {
    if (batch.length > 0) store.write(() => batch.forEach((slice) => slice.save()));
    [batch, dueAt] = [[], Date.now() + BATCH_MS];
  };
  for (const job of jobs) {
    let slice = job.read();
    if (!slice && untilMet) break;
    for (; slice; slice = slice.left > 0 ? job.read() : undefined) {
      batch.push(slice);
      if (slice.left === 0 && Date.now() < dueAt) break;
      commit();
      onCommit?.(done + Math.max(0, job.unread - slice.left));
    }
    done += job.unread;
  }
  commit();
  store.clearErased();
}

/**
 * The index is made for several writers, so the second thread is just one more. Nothing waits for it: the first one
 * passes over the files that it finds done, and reads the others itself.
 */
function startSecondThread({ file, scope }: IndexStore, pass: PassName): boolean {
  if (!file || os.availableParallelism() < 2) return false;
  const share: Share = { index: file, scope, pass };
  const { Worker } = process.getBuiltinModule('node:worker_threads');
  const options = { workerData: { share }, execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 6 } };
  new Worker(path.join(__dirname, 'history-worker.js'), options).on('error', () => undefined);
  return true;
}
