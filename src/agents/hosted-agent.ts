import fs from 'node:fs';
import type { Agent, AgentOptions, AgentSnapshot, Loan, Run, RunOrigin, Undo } from '../api/agents';
import { HailtreeError } from '../base/errors';
import type { Environment } from '../base/paths';
import { Serial } from '../base/serial';
import type { UsageLimit } from '../claude/turn-failures';
import type { AgentContext } from './context';
import { describeAgent, snapshotOf } from './describe';
import { Environments } from './environments';
import { AGENT_TRANSITIONS, type AgentState, checkOpen, type Life, openElsewhere } from './life';
import { Machine } from './machine';
import type { AgentParts } from './parts';
import type { Activity } from './place/delete';
import { SetupRunner } from './place/setup';
import { agentFolders, type AgentRecord, publicRun, type RunOptions, type RunRecord } from './records';
import { Audience } from './runs/audience';
import { Driver } from './runs/driver';
import { type Arrival, takeIn } from './runs/intake';
import { Obstacle } from './runs/obstacle';
import { Queue, type Sender, type Waiting } from './runs/queue';
import { Starter } from './runs/starter';
import { checkCanJoin } from './runs/steering';
import { endedWith, type Outcome, STOPPED } from './runs/turn';
import { Schedules } from './schedules/schedules';
import { StoredAgent } from './stored-agent';
import type { AgentTranscripts } from './transcripts';
import { undo, type UndoRequest } from './undo/undo';

export interface AgentListener {
  onDidChange(): void;
  onUsageLimit: (limit: UsageLimit) => void;
}

/** An agent while the runner has it: what it shows of itself, and what a person can do to it. Its states are in life.ts. */
export class HostedAgent implements AgentParts {
  readonly life: Life;
  readonly stored: StoredAgent;
  readonly transcripts: AgentTranscripts;
  readonly audience: Audience;
  readonly queue: Queue;
  readonly obstacle: Obstacle;
  readonly changes = new Serial();
  readonly setup: SetupRunner;
  readonly schedules: Schedules;
  private readonly driver: Driver;
  private readonly starter: Starter;
  private readonly arrivals = new Serial();
  private lastRunAt: string | null;
  private published = '';
  private work: Pick<Agent, 'changes' | 'overlaps'> = { changes: null, overlaps: [] };

  constructor(
    readonly agent: Readonly<AgentRecord>,
    private readonly context: AgentContext,
    private readonly listener: AgentListener,
  ) {
    const { store, clock } = context;
    const folders = agentFolders(context.paths, agent.name);
    const first: AgentState = agent.setup ? { name: 'unready', setup: agent.setup } : { name: 'idle' };
    this.life = new Machine<AgentState>(first, AGENT_TRANSITIONS, clock, (state) => this.onEnter(state));
    this.stored = new StoredAgent(agent, store);
    this.transcripts = context.claude.transcripts(agent, folders);
    this.audience = new Audience(agent.name, this.transcripts, context);
    this.queue = new Queue(store, new Environments(folders.environments));
    this.obstacle = new Obstacle(context);
    this.schedules = new Schedules(
      {
        name: agent.name,
        openRuns: () => [...(this.driver.turn?.runs ?? []), ...this.queue.runs()],
        send: (message, env, options) => this.send(message, 'schedule', { env }, options),
        withdraw: (runId) => this.stopRun(runId, { onlyIfQueued: true }),
      },
      context,
    );
    this.driver = new Driver(this, context, listener.onUsageLimit);
    this.starter = new Starter(this, this.driver, context);
    this.setup = new SetupRunner(this.stored, context, () => this.life.is('unready') && this.starter.rest());
    this.lastRunAt = store.lastStartedRun(agent.name)?.startedAt ?? null;
  }

  /** The message that could start now. */
  get next(): Waiting | undefined {
    // A command is not made to wait for a mend: starting its message makes it fail.
    if (this.life.is('unready') && this.agent.setup?.error)
      return this.queue.find((runId) => this.context.isAwaited(this.agent.name, runId));
    return this.life.is('idle', 'due') ? this.queue.first : undefined;
  }

  /** Whether it counts against the number of agents that run at once. */
  get isActive(): boolean {
    return this.driver.turn ? this.driver.asks.count === 0 : this.life.is('starting');
  }

  get isBusy(): boolean {
    const { turn, keeper } = this.driver;
    return !!turn || this.queue.length > 0 || keeper.hasBackgroundWork || this.life.is('lent') || this.setup.isRunning;
  }

  get running(): RunRecord | undefined {
    return this.driver.turn?.opener;
  }

  activity(): Activity {
    const { pid, hasBackgroundWork } = this.driver.keeper;
    return {
      pid,
      hasBackgroundWork,
      running: this.running,
      queue: this.queue.runs(),
      schedules: this.schedules.list(),
    };
  }

  describe(): Agent {
    this.lastRunAt = this.running?.startedAt ?? this.lastRunAt;
    return { ...describeAgent(this, this.driver, this.context), ...this.work, lastRunAt: this.lastRunAt };
  }

  snapshot({ withFailure = true } = {}): AgentSnapshot {
    return snapshotOf(this, this.describe(), withFailure, this.context);
  }

  /** Settles once the message is on disk. Messages keep the order of these calls, however long their files take. */
  send(message: Arrival['message'], origin: RunOrigin, sender: Sender, imposed: RunOptions = {}): Promise<Run> {
    return this.arrivals.run(async () => {
      const earlier = message.key !== undefined && this.context.store.runWithKey(this.agent.name, message.key);
      if (earlier) return publicRun(earlier);
      const run = await takeIn(this, { message, origin, sender, imposed }, this.context);
      this.context.emit('run/changed', publicRun(run));
      // A script that sends on and on must not spend a held message with each.
      const wouldSpendOne =
        ['cli', 'schedule'].includes(origin) && this.obstacle.costsAMessage && this.queue.length > 1;
      if (!wouldSpendOne) this.obstacle.clear();
      this.endWait();
      this.publish();
      this.driver.steering.offer();
      return publicRun(run);
    });
  }

  /** A client's settings have changed, perhaps to mend what holds its messages. */
  follow(sender: Sender): void {
    if (this.obstacle.isMet && this.queue.follow(sender)) this.endWait();
  }

  /** Goes on from what is stored, once the queue has its messages. */
  resume(): void {
    this.queue.sweep();
    this.setup.recover();
    this.starter.rest();
    this.schedules.open();
  }

  /** Runs the set-up that its record names, if any. */
  setUp(env: Environment): void {
    if (this.agent.setup) this.setup.start(this.agent.setup.command, env);
  }

  noteChanges({ changes, overlaps }: Pick<Agent, 'changes' | 'overlaps'>): void {
    this.work = { changes, overlaps };
    this.publish();
  }

  /** For the message that `next` gives. */
  start(message: Waiting): void {
    this.starter.start(message);
  }

  /** Withdraws the queue and ends the running turn, any background task and the set-up. Returns the runs that it ended. */
  async stop(): Promise<Run[]> {
    const { turn, keeper, steering } = this.driver;
    const { runIds } = this.queue;
    // The queue goes first, or its next message would start as soon as the turn has ended.
    this.withdrawAll(runIds.filter((runId) => !steering.has(runId)));
    await this.driver.interrupt(STOPPED);
    // Only by now is it known which of its messages the CLI had taken up.
    this.withdrawAll(this.queue.runIds.filter((runId) => runIds.includes(runId)));
    if (runIds.some((runId) => this.driver.turn?.serves(runId))) await this.driver.interrupt(STOPPED);
    if (keeper.hasBackgroundWork) await keeper.retire(STOPPED);
    await this.setup.stop('was stopped');
    this.stored.record({ heldUntil: null });
    if (this.life.is('limited', 'lent', 'away')) this.starter.rest();
    const ended = new Set([...(turn?.runs ?? []).map(({ runId }) => runId), ...runIds]);
    return [...ended].flatMap((runId) => this.context.store.run(runId) ?? []).map(publicRun);
  }

  async stopRun(runId: string, { onlyIfQueued = false } = {}): Promise<void> {
    const { driver } = this;
    const isTakenUp = driver.steering.has(runId) && !(await driver.steering.recall(runId));
    if (!isTakenUp && this.queue.runIds.includes(runId)) this.withdraw(runId, { mustBeSaved: true });
    else if (!onlyIfQueued && (isTakenUp || driver.turn?.serves(runId))) await driver.interrupt(STOPPED);
  }

  withdrawAll(runIds = this.queue.runIds): void {
    for (const runId of runIds) this.withdraw(runId, { mustBeSaved: false });
  }

  /** Makes a queued message join the running turn. It does nothing to one that has started. */
  steer(runId: string): void {
    const queued = this.context.store.run(runId);
    if (queued?.status !== 'queued' || queued.options.now) return;
    checkCanJoin(queued.options);
    this.context.emit('run/changed', publicRun(this.queue.amend(queued, { now: true })));
    this.driver.steering.offer();
  }

  undo(request: UndoRequest, env: Environment): Promise<Undo> {
    return this.change('nothing can be undone', { mustBeFree: true }, async () => {
      const done = await undo(this, request, env, this.context);
      if (!request.dryRun) this.dropContinuation();
      return done;
    });
  }

  /** Takes effect with the next run. Another model may not be at its limit, so the queue tries again. */
  update(options: Partial<AgentOptions>): void {
    const withModel = 'model' in options && { heldUntil: null, reported: { ...this.agent.reported, model: undefined } };
    this.stored.save({ ...options, ...withModel });
    // Also for the same choice again, since the CLI can change its model by itself.
    const { cli } = this.driver.keeper;
    if (withModel && cli) cli.model = undefined;
    this.obstacle.clear();
    this.endWait();
    if (this.life.is('limited')) this.starter.rest();
    this.publish();
  }

  /** The account's usage limit is reached. A turn or a terminal goes on, and the agent waits afterwards. */
  holdUntil(time: number): void {
    this.stored.record({ heldUntil: new Date(time).toISOString() });
    if (this.life.is('idle', 'starting', 'held', 'due', 'limited')) this.starter.rest();
  }

  compact(key: string | undefined, origin: RunOrigin, sender: Sender): Promise<Run> {
    if (this.transcripts.current() || this.isBusy) return this.send({ prompt: '/compact', key }, origin, sender);
    throw new HailtreeError('no-conversation', `${this.agent.name} has no conversation to compact yet.`);
  }

  clear(): Promise<void> {
    return this.change('its conversation cannot be cleared', { mustBeFree: false }, () => {
      this.stored.save({ sessionId: null });
      fs.rmSync(agentFolders(this.context.paths, this.agent.name).seed, { force: true });
      this.obstacle.clear();
      this.dropContinuation();
      this.audience.reset();
    });
  }

  lend(): Promise<Loan> {
    return this.change('its conversation cannot be opened in a terminal', { mustBeFree: true }, async () => {
      const { name, sessionId, cwd, configDir, configDirNamed } = this.agent;
      if (!sessionId || !(await this.transcripts.restore())) {
        throw new HailtreeError(
          'no-conversation',
          `${name} has no conversation of its own yet. Send it a message first.`,
        );
      }
      checkOpen(this.life, this.agent.name);
      this.life.enter({ name: 'lent', until: this.context.clock.now().getTime() + this.context.timings.loan });
      return { sessionId, cwd, configDir, configDirNamed };
    });
  }

  async checkNotHeld(): Promise<void> {
    const pid = await this.starter.holder();
    if (pid) throw new HailtreeError('session-live', openElsewhere(this.agent.name, pid));
  }

  /** Ends the process and takes no more messages. The queue stays on disk. */
  async close(outcome: Outcome): Promise<void> {
    await Promise.all([this.driver.close(outcome), this.setup.stop('was cut short'), this.schedules.close()]);
    await Promise.all([this.arrivals.drained(), this.changes.drained()]);
  }

  publish(): void {
    if (this.life.is('closing', 'closed')) return;
    const agent = this.describe();
    const text = JSON.stringify(agent);
    if (text !== this.published) this.context.emit('agent/changed', agent);
    this.published = text;
    this.listener.onDidChange();
  }

  private onEnter(state: AgentState): void {
    const { life, starter } = this;
    if (state.name === 'held') life.after(state.waitMs, () => starter.retry());
    // By looking, since a timer would not count the time that the machine sleeps.
    if (life.is('limited', 'lent', 'away')) life.after(this.context.timings.recheck, () => void starter.look());
    this.publish();
  }

  /** Something has changed that may have removed what holds the queue. */
  private endWait(): void {
    if (this.life.is('held')) this.starter.retry();
  }

  /** The work that it would go on with is no longer in the conversation. */
  private dropContinuation(): void {
    this.withdrawAll(this.queue.runs().flatMap(({ runId, options }) => (options.continues ? runId : [])));
  }

  private withdraw(runId: string, { mustBeSaved }: { mustBeSaved: boolean }): void {
    const { store, clock } = this.context;
    const queued = store.run(runId);
    const run = queued && { ...queued, ...endedWith(STOPPED, clock.now()) };
    if (run && mustBeSaved) store.saveRun(run);
    else if (run) store.recordRun(run);
    this.queue.remove(runId);
    if (run) this.context.emit('run/changed', publicRun(run));
    const { state } = this.life;
    // The next one may have other variables.
    if ('message' in state && state.message.runId === runId) this.starter.retry();
    this.publish();
  }

  /**
   * Does `work` while the agent has no process and its messages wait. With `mustBeFree`, no other process may have its
   * conversation. An agent that works is refused with `agent-busy`: "NAME is working, so `refusal`".
   */
  change<T>(refusal: string, { mustBeFree }: { mustBeFree: boolean }, work: () => T | Promise<T>): Promise<T> {
    const { life, starter } = this;
    this.checkIdle(refusal);
    // A CLI can take long to start. Its message stays queued, and starts again afterwards.
    if (life.is('starting')) starter.retry();
    return this.changes.run(async () => {
      if (mustBeFree) await this.checkNotHeld();
      this.checkIdle(refusal);
      life.enter({ name: 'changing' });
      try {
        await this.driver.keeper.retire();
        return await work();
      } finally {
        if (life.is('changing')) starter.rest();
      }
    });
  }

  checkIdle(refusal: string): void {
    checkOpen(this.life, this.agent.name);
    const doing =
      (this.running && 'is working') ||
      (this.driver.keeper.hasBackgroundWork && 'has background tasks running') ||
      (this.setup.isRunning && 'is being set up');
    if (!doing) return;
    const message = `${this.agent.name} ${doing}, so ${refusal}. Wait, or stop it first.`;
    throw new HailtreeError('agent-busy', message);
  }
}
