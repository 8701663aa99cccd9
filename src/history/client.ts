import path from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Disposable } from '../base/disposable';
import { Emitter } from '../base/emitter';
import { HailtreeError } from '../base/errors';
import type { HistoryOptions, Progress } from './types';
import type { WorkerData, WorkerMessage, WorkerMethods, WorkerRequest } from './worker';

const IDLE_MS = 90_000;

type Result<M extends keyof WorkerMethods> = Awaited<ReturnType<WorkerMethods[M]>>;

/** HistoryIndex on a thread of its own, which starts with the first call and ends when it has been idle for a while. */
export class HistoryClient implements Disposable {
  private readonly progressed = new Emitter<Progress>();
  readonly onProgress = this.progressed.event;
  private readonly pending = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private worker: Worker | undefined;
  private idleTimer: NodeJS.Timeout | undefined;
  private nextId = 0;

  /** `bundles` is the folder that holds history-worker.js. */
  constructor(
    private readonly options: () => HistoryOptions,
    private readonly bundles = __dirname,
  ) {}

  call<M extends keyof WorkerMethods>(method: M, ...args: Parameters<WorkerMethods[M]>): Promise<Result<M>> {
    clearTimeout(this.idleTimer);
    const request: WorkerRequest = { id: this.nextId++, method, args };
    return new Promise((resolve, reject) => {
      (this.worker ??= this.start()).postMessage(request);
      this.pending.set(request.id, { resolve, reject });
    });
  }

  /** Ends the thread. A later call starts another, with the options of that time. */
  dispose(): void {
    this.stop(new HailtreeError('history-closed', 'Reading the history was interrupted. Try again.'));
  }

  private start(): Worker {
    const { env, configDirs } = this.options();
    const workerData: WorkerData = { options: { env: { ...env }, configDirs } };
    const worker = new Worker(path.join(this.bundles, 'history-worker.js'), { workerData, execArgv: [] });
    worker.on('message', (message: WorkerMessage) => worker === this.worker && this.receive(message));
    worker.on('error', (error) => worker === this.worker && this.stop(error));
    return worker;
  }

  private receive(message: WorkerMessage): void {
    if ('progress' in message) return this.progressed.fire(message.progress);
    const call = this.pending.get(message.id);
    this.pending.delete(message.id);
    if (this.pending.size === 0) this.idleTimer = setTimeout(() => this.dispose(), IDLE_MS);
    if ('result' in message) call?.resolve(message.result);
    else call?.reject(message.code ? new HailtreeError(message.code, message.error) : new Error(message.error));
  }

  private stop(reason: Error): void {
    clearTimeout(this.idleTimer);
    void this.worker?.terminate();
    this.worker = undefined;
    for (const call of this.pending.values()) call.reject(reason);
    this.pending.clear();
  }
}
