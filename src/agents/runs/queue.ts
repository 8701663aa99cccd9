import type { Environment } from '../../base/paths';
import { basicEnvironment } from '../../claude/environment';
import type { Environments } from '../environments';
import type { RunOptions, RunRecord } from '../records';
import type { AgentStore } from '../store';

/** A connected client. Its `env` changes with its settings. */
export interface Sender {
  readonly env: Environment;
}

/** A message that waits. */
export interface Waiting {
  runId: string;
  env: Environment;
  /** None for a message that an earlier runner took. */
  sender?: Sender;
  /** Its own environment is gone, and `env` is only the bare essentials. */
  hasLostEnv?: boolean;
  /** It joins a running turn if it can. */
  isNow: boolean;
  /** Orders the messages of all agents. */
  position: number;
}

let lastPosition = 0;

/** One agent's waiting messages. Each is a row in the database and a file with its sender's environment. */
export class Queue {
  private items: Waiting[] = [];

  constructor(
    private readonly store: AgentStore,
    private readonly environments: Environments,
  ) {}

  get length(): number {
    return this.items.length;
  }

  get first(): Waiting | undefined {
    return this.items[0];
  }

  get runIds(): string[] {
    return this.items.map(({ runId }) => runId);
  }

  get nowIds(): string[] {
    return this.items.flatMap(({ runId, isNow }) => (isNow ? runId : []));
  }

  find(test: (runId: string) => boolean): Waiting | undefined {
    return this.items.find(({ runId }) => test(runId));
  }

  runs(): RunRecord[] {
    return this.runIds.flatMap((runId) => this.store.run(runId) ?? []);
  }

  /** Saves all of it, or throws. The environment goes first, so that no message is ever on disk without it. */
  add(run: RunRecord, sender: Sender): void {
    try {
      this.environments.save(run.runId, sender.env);
      this.store.saveRun(run);
    } catch (error) {
      this.remove(run.runId);
      throw error;
    }
    this.enter(run.options, { runId: run.runId, env: sender.env, sender });
  }

  /** Takes up a message that the last runner left. Version 0.1.0 kept no environments, and `other` is not its sender's. */
  restore(runId: string, other: Environment): void {
    const env = this.environments.read(runId);
    this.enter(this.store.run(runId)?.options ?? {}, { runId, env: env ?? basicEnvironment(other), hasLostEnv: !env });
  }

  /** Saves other options for a message that waits, or throws. */
  amend(queued: RunRecord, options: RunOptions): RunRecord {
    const run = { ...queued, options: { ...queued.options, ...options } };
    this.store.saveRun(run);
    for (const waiting of this.items) if (waiting.runId === run.runId) waiting.isNow = run.options.now ?? false;
    return run;
  }

  /** Gives the sender's messages the environment that it has now. Returns whether it has any. */
  follow(sender: Sender): boolean {
    const own = this.items.filter((item) => item.sender === sender);
    for (const waiting of own) {
      this.environments.save(waiting.runId, sender.env);
      waiting.env = sender.env;
    }
    return own.length > 0;
  }

  /** For a message whose row no longer says that it is queued. */
  remove(runId: string): void {
    this.items = this.items.filter((waiting) => waiting.runId !== runId);
    this.environments.remove(runId);
  }

  /** Removes the environments that a crash left without a message. */
  sweep(): void {
    this.environments.keepOnly(this.runIds);
  }

  /** Work that a usage limit has cut short goes before all else. */
  private enter({ now = false, continues }: RunOptions, waiting: Omit<Waiting, 'isNow' | 'position'>): void {
    if (continues) this.items.unshift({ ...waiting, isNow: now, position: 0 });
    else this.items.push({ ...waiting, isNow: now, position: ++lastPosition });
  }
}
