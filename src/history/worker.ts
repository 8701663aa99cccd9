import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { keepTranscripts } from './archive/keep';
import { archiveStatus, removeFromArchive, switchArchive, takeOffer } from './archive/manage';
import { HistoryIndex } from './history-index';
import type { ExportedSession } from './markdown';
import { readShare, type Share } from './index/refresh';
import { IndexStore } from './index/store';
import type { HistoryOptions } from './types';

export type WorkerData = { options: HistoryOptions } | { share: Share };

export type WorkerMethods = ReturnType<typeof methodsOf>;

const data = workerData as WorkerData;
if ('share' in data) help(data.share);
else if (parentPort) void serve(parentPort, data.options);

/** Answers a HistoryClient. */
async function serve(port: MessagePort, options: HistoryOptions): Promise<void> {
  // A thread that only helps to read has no use for it.
  const { connectThread, toResponseError } = await import('../base/rpc');
  const connection = connectThread(port);
  const methods = methodsOf(
    options,
    new HistoryIndex(options, (progress) => void connection.sendNotification('progress', progress)),
  );
  for (const [name, method] of Object.entries(methods)) {
    const answer = async (args: unknown[]): Promise<unknown> => await Reflect.apply(method, undefined, args);
    connection.onRequest(name, ({ args }: { args: unknown[] }) => answer(args).catch(toResponseError));
  }
  connection.listen();
}

function methodsOf(options: HistoryOptions, index: HistoryIndex) {
  return {
    // The archive's status and the doctor say what keeps it from being filled.
    refresh: () =>
      keepTranscripts(options)
        .catch(() => undefined)
        .then(() => index.refresh()),
    keep: () => keepTranscripts(options),
    archiveStatus: () => archiveStatus(options),
    switchArchive: (on: boolean) => switchArchive(options, on),
    removeFromArchive: (sessionId: string) => removeFromArchive(options, sessionId),
    takeOffer: () => takeOffer(options),
    sessions: index.sessions.bind(index),
    indexed: index.indexed.bind(index),
    projects: index.projects.bind(index),
    search: index.search.bind(index),
    // The import is put off, since the Markdown parser takes a while to set up.
    exportMarkdown: async (session: ExportedSession, file: string) =>
      (await import('./markdown')).exportMarkdown(session, file),
  };
}

/** Reads beside another thread while there is much to read. */
function help(share: Share): void {
  const store = new IndexStore(share.index, { home: share.home, configDirs: [] });
  try {
    readShare(store, share);
  } finally {
    store.close();
  }
}
