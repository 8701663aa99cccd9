import { Worker } from 'node:worker_threads';
import { Cell } from '../../base/cell';
import type { Disposable } from '../../base/disposable';
import { errorMessage } from '../../base/errors';
import type { SessionOptions } from '../../sessions/session';
import type { WorkerMessage } from '../../sessions/worker';
import type { Host } from '../host';
import { clientContext, onDidChangeSettings, setting } from '../settings';

const RESTART_MS = 5000;

/** Fills `host.sessions` from a thread that starts once activation is over. */
export class SessionFeed implements Disposable {
  /** Why the sessions may be out of date. It is first set when the first scan has ended. */
  readonly problem = new Cell<string | undefined>('No scan has ended yet.');
  private worker: Worker | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly host: Host) {
    host.own(onDidChangeSettings(['configDirs', 'quietMinutes'], () => this.restart(0)));
    this.restart(0);
  }

  dispose(): void {
    clearTimeout(this.timer);
    void this.worker?.terminate();
    this.worker = undefined;
  }

  private restart(delayMs: number): void {
    this.dispose();
    this.timer = setTimeout(() => this.start(), delayMs);
  }

  private start(): void {
    const minutes = Number(setting<unknown>('quietMinutes', undefined));
    const workerData: SessionOptions = { ...clientContext(), quietMs: minutes > 0 ? minutes * 60_000 : undefined };
    const worker = new Worker(this.host.context.asAbsolutePath('dist/sessions-worker.js'), { workerData });
    this.worker = worker;
    worker.on('message', (message: WorkerMessage) => {
      if (worker !== this.worker) return;
      if ('sessions' in message) this.host.sessions.set(message.sessions);
      this.report('error' in message ? message.error : undefined);
    });
    worker.on('error', (error) => {
      if (worker !== this.worker) return;
      this.report(errorMessage(error));
      this.restart(RESTART_MS);
    });
  }

  private report(error: string | undefined): void {
    const problem = error && `Sessions cannot be read just now. Hailtree keeps trying. ${error}`;
    if (problem === this.problem.value) return;
    if (problem) this.host.log.warn(problem);
    this.problem.set(problem);
  }
}
