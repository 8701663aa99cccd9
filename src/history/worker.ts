import { parentPort, workerData } from 'node:worker_threads';
import { errorMessage, isHailtreeError } from '../base/errors';
import { HistoryIndex } from './history-index';
import { readShare, type Share } from './refresh';
import { Store } from './store';
import type { HistoryOptions, Progress } from './types';

export type WorkerData = { options: HistoryOptions } | { share: Share };

export type WorkerMethods = Pick<HistoryIndex, 'refresh' | 'sessions' | 'projects' | 'search'>;

export interface WorkerRequest {
  id: number;
  method: keyof WorkerMethods;
  args: unknown[];
}

export type WorkerMessage =
  | { progress: Progress }
  | { id: number; result: unknown }
  /** `code` is set for a HailtreeError. */
  | { id: number; error: string; code?: string };

const data = workerData as WorkerData;
if ('share' in data) help(data.share);
else serve(data.options);

/** Answers a HistoryClient. */
function serve(options: HistoryOptions): void {
  const send = (message: WorkerMessage): void => parentPort?.postMessage(message);
  const index = new HistoryIndex(options, (progress) => send({ progress }));
  parentPort?.on('message', ({ id, method, args }: WorkerRequest) => {
    try {
      send({ id, result: Reflect.apply(index[method], index, args) });
    } catch (error) {
      send({ id, error: errorMessage(error), code: isHailtreeError(error) ? error.code : undefined });
    }
  });
}

/** Reads beside another thread while there is much to read. */
function help(share: Share): void {
  const store = new Store(share.index, []);
  try {
    readShare(store, share);
  } finally {
    store.close();
  }
}
