import os from 'node:os';
import path from 'node:path';
import { contentsPass } from './contents';
import { overviewPass } from './overview';
import type { Pass, Slice } from './pass';
import type { IndexStore } from './store';

/** Work is committed this often, so that other readers see it and an interrupted build is not lost. */
const BATCH_MS = 40;
/** With less than this to share, a second thread takes longer to start than it saves. */
const WORTH_SHARING_BYTES = 48 * 1024 * 1024;
const MANY_FILES = 4000;

type Job = { unread: number };
export type PassName = 'overview' | 'contents';
const PASSES: Record<PassName, (store: IndexStore) => Pass<Job>> = { overview: overviewPass, contents: contentsPass };

/** What a second thread is started with. */
export interface Share {
  index: string;
  home: string;
  pass: PassName;
  jobs: Job[];
}

/** Brings one pass up to date, and tells after each commit how many of the bytes it has got through. */
export function refresh(store: IndexStore, pass: PassName, onProgress: (done: number, total: number) => void): void {
  const jobs = PASSES[pass](store).jobs();
  const total = jobs.reduce((sum, { unread }) => sum + unread, 0);
  const largest = jobs.reduce((most, { unread }) => Math.max(most, unread), 0);
  // It takes a fifth longer, and saves up to 55 MB where there is most to hold.
  if (jobs.length > MANY_FILES || (pass === 'contents' && total > WORTH_SHARING_BYTES))
    setEngineFlag('--optimize-for-size');
  const threads = total - largest >= WORTH_SHARING_BYTES && startSecondThread(store, pass, jobs) ? 2 : 1;
  if (total > 0) onProgress(0, total);
  // The second thread is about as far as this one.
  work(store, pass, jobs, { onCommit: (done) => onProgress(Math.min(total, done * threads), total) });
}

/** The second thread's part: the same files from the other end, until it meets one that has been read. */
export function readShare(store: IndexStore, { pass, jobs }: Share): void {
  work(store, pass, jobs.reverse(), { untilMet: true });
}

function work(
  store: IndexStore,
  name: PassName,
  jobs: Job[],
  { onCommit, untilMet = false }: { onCommit?: (done: number) => void; untilMet?: boolean },
): void {
  const pass = PASSES[name](store);
  let batch: Slice[] = [];
  // The first commit comes at once, so that a view has a row to show.
  let [done, dueAt] = [0, 0];
  const commit = (): void => {
    if (batch.length > 0) store.write(() => batch.forEach((slice) => slice.save()));
    [batch, dueAt] = [[], Date.now() + BATCH_MS];
  };
  for (const job of jobs) {
    let slice = pass.read(job);
    if (!slice && untilMet) break;
    for (; slice; slice = slice.left > 0 ? pass.read(job) : undefined) {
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
function startSecondThread({ file, scope }: IndexStore, pass: PassName, jobs: Job[]): boolean {
  if (!file || os.availableParallelism() < 2) return false;
  // Both threads are at work, so the garbage collector's helpers would only take time from them.
  setEngineFlag('--no-parallel-scavenge');
  const share: Share = { index: file, home: scope.home, pass, jobs };
  const { Worker } = process.getBuiltinModule('node:worker_threads');
  const options = { workerData: { share }, execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 6 } };
  new Worker(path.join(__dirname, 'history-worker.js'), options).on('error', () => undefined);
  return true;
}

/** A flag is for the whole process, so it is set only in the command's own, and never from a thread of the editor. */
function setEngineFlag(flag: string): void {
  if (process.getBuiltinModule('node:worker_threads').isMainThread)
    process.getBuiltinModule('node:v8').setFlagsFromString(flag);
}
