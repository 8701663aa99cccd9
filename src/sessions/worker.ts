// Watches sessions on a thread of its own, so that reading and parsing never hold up VS Code's extension host.
import { parentPort, workerData } from 'node:worker_threads';
import { errorMessage } from '../base/errors';
import type { LiveSession, SessionOptions } from './session';
import { watchSessions } from './watch';

export type WorkerMessage = { sessions: LiveSession[] } | { error: string };

const post = (message: WorkerMessage): void => parentPort?.postMessage(message);

watchSessions(
  workerData as SessionOptions,
  (sessions) => post({ sessions }),
  (error) => post({ error: errorMessage(error) }),
);
