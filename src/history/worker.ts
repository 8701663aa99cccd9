import { parentPort, workerData } from 'node:worker_threads';
import { errorMessage, isHailtreeError } from '../base/errors';
import { HistoryIndex } from './history-index';
import type { ExportedSession } from './markdown';
import { readShare, type Share } from './refresh';
import { IndexStore } from './store';
import type { HistoryOptions, Progress } from './types';

export type WorkerData = { options: HistoryOptions } | { share: Share };

export type WorkerMethods = ReturnType<typeof methodsOf>;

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
  const methods = methodsOf(new HistoryIndex(options, (progress) => send({ progress })));
  async function answer({ id, method, args }: WorkerRequest): Promise<void> {
    try {
      send({ id, result: await Reflect.apply(methods[method], undefined, args) });
    } catch (error) {
      send({ id, error: errorMessage(error), code: isHailtreeError(error) ? error.code : undefined });
    }
  }
  parentPort?.on('message', (request: WorkerRequest) => void answer(request));
}

function methodsOf(index: HistoryIndex) {
  return {
    refresh: index.refresh.bind(index),
    sessions: index.sessions.bind(index),
    projects: index.projects.bind(index),
    search: index.search.bind(index),
    // The import is put off, since the Markdown parser takes a while to set up.
    exportMarkdown: async (session: ExportedSession, file: string) =>
      (await import('./markdown')).exportMarkdown(session, file),
  };
}

/** Reads beside another thread while there is much to read. */
function help(share: Share): void {
  const store = new IndexStore(share.index, []);
  try {
    readShare(store, share);
  } finally {
    store.close();
  }
}
