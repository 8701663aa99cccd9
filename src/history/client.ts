import path from 'node:path';
import { Worker } from 'node:worker_threads';
import type { MessageConnection } from 'vscode-jsonrpc/node';
import type { Disposable } from '../base/disposable';
import { Emitter } from '../base/emitter';
import { HailtreeError } from '../base/errors';
import type * as Rpc from '../base/rpc';
import type { HistoryOptions, Progress } from './types';
import type { WorkerData, WorkerMethods } from './worker';

const IDLE_MS = 90_000;

type Result<M extends keyof WorkerMethods> = Awaited<ReturnType<WorkerMethods[M]>>;

interface Thread {
  worker: Worker;
  rpc: typeof Rpc;
  connection: MessageConnection;
  crash?: Error;
}

/** HistoryIndex on a thread of its own, which starts with the first call and ends when it has been idle for a while. */
export class HistoryClient implements Disposable {
  private readonly progressed = new Emitter<Progress>();
  readonly onProgress = this.progressed.event;
  private thread: Thread | undefined;
  private callsInProgress = 0;
  private idleTimer: NodeJS.Timeout | undefined;

  /** `bundles` is the folder that holds history-worker.js. */
  constructor(
    private readonly options: () => HistoryOptions,
    private readonly bundles = __dirname,
  ) {}

  async call<M extends keyof WorkerMethods>(method: M, ...args: Parameters<WorkerMethods[M]>): Promise<Result<M>> {
    clearTimeout(this.idleTimer);
    const thread = (this.thread ??= this.start());
    this.callsInProgress++;
    try {
      return await thread.connection.sendRequest<Result<M>>(method, { args });
    } catch (error) {
      const interrupted = new HailtreeError('history-closed', 'Reading the history was interrupted. Try again.');
      throw thread.rpc.fromResponseError(error) ?? thread.crash ?? interrupted;
    } finally {
      if (--this.callsInProgress === 0 && this.thread) this.idleTimer = setTimeout(() => this.dispose(), IDLE_MS);
    }
  }

  /** Ends the thread. A later call starts another, with the options of that time. */
  dispose(): void {
    clearTimeout(this.idleTimer);
    void this.thread?.worker.terminate();
    this.thread?.connection.dispose();
    this.thread = undefined;
  }

  private start(): Thread {
    const { env, configDirs } = this.options();
    const workerData: WorkerData = { options: { env: { ...env }, configDirs } };
    const worker = new Worker(path.join(this.bundles, 'history-worker.js'), { workerData, execArgv: [] });
    // The JSON-RPC library is loaded only now, which keeps it out of the editor's activation.
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- The tests' loader does not serve import().
    const rpc = require('../base/rpc') as typeof Rpc;
    const thread: Thread = { worker, rpc, connection: rpc.connectThread(worker) };
    thread.connection.onNotification('progress', (progress: Progress) => this.progressed.fire(progress));
    thread.connection.listen();
    worker.on('error', (error) => {
      thread.crash = error;
      if (thread === this.thread) this.dispose();
    });
    return thread;
  }
}
