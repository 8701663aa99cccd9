import { parentPort, workerData } from 'node:worker_threads';
import { errorCode, errorMessage, isHailtreeError } from '../base/errors';
import { HistoryIndex } from './history-index';
import type { HistoryOptions, Progress } from './types';

const send = (message: WorkerMessage): void => parentPort?.postMessage(message);
const index = new HistoryIndex(workerData as HistoryOptions, (progress) => send({ progress }));

const methods = {
  refresh: index.refresh.bind(index),
  sessions: index.sessions.bind(index),
  projects: index.projects.bind(index),
  search: index.search.bind(index),
};

export type WorkerMethods = typeof methods;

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

async function serve({ id, method, args }: WorkerRequest): Promise<void> {
  try {
    send({ id, result: await (methods[method] as (...args: unknown[]) => unknown)(...args) });
  } catch (error) {
    send({ id, error: errorMessage(error), code: isHailtreeError(error) ? errorCode(error) : undefined });
  }
}

parentPort?.on('message', (request: WorkerRequest) => void serve(request));
