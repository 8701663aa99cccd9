import fs from 'node:fs';
import type { Agent, AgentOptions, AgentSnapshot, Loan, Message, Run, RunOrigin } from '../api/agents';
import { HailtreeError } from '../base/errors';
import { Serial } from '../base/serial';
import { workspaceFiles } from '../claude/agent-settings';
import { formatTime } from '../claude/turn-failures';
import { totalTokens } from '../conversation/labels';
import { LIMITS } from '../conversation/limits';
import { promptOf, runEnd } from '../conversation/run-events';
import type { AgentContext } from './context';
import type { Activity } from './place/delete';
import { agentFolders, type AgentRecord, newRun, publicRun, type RunRecord } from './records';
import { Driver, type DriverListener } from './runs/driver';
import { checkMessage, removeAttachments, saveAttachments } from './runs/inbox';
import { Obstacle } from './runs/obstacle';
import { Queue, type Sender, type Waiting } from './runs/queue';
import { Starter } from './runs/starter';
import { endedWith, type Outcome } from './runs/turn';
import { AgentTranscripts } from './transcripts';

const STOPPED: Outcome = { status: 'stopped' };

const SLOW_START = 'Claude Code is taking long to start. A hook or an MCP server may hang. Stop ends the wait.';

/** One agent: its queue, what holds that queue up, and what a person can do to it. */
export class Worker {
  readonly transcripts: AgentTranscripts;
  readonly queue: Queue;
  private readonly driver: Driver;
  private readonly obstacle: Obstacle;
  private readonly starter: Starter;
  private heldBecause: string | null = null;
  private recheck: NodeJS.Timeout | undefined;
  /** Until `expiresAt` a terminal may still take up the conversation. Once one has, it counts until that one ends. */
  private loan: { expiresAt: number } | undefined;
  private isStarting = false;
  private isClosed = false;
  private readonly arrivals = new Serial();
  /** Starting a run, clearing and lending each take several steps, which must not interleave. */
  private readonly changes = new Serial();
  private lastRunAt: string | null;
  private published = '';

  constructor(
    readonly agent: AgentRecord,
    private readonly context: AgentContext,
    private readonly listener: Omit<DriverListener, 'onAccountRefused'>,
  ) {
    const folders = agentFolders(context.paths, agent.name);
    this.transcripts = new AgentTranscripts(agent, folders);
    this.queue = new Queue(context.store, folders.environments);
    this.obstacle = new Obstacle(context.timings);
    this.driver = new Driver(agent, this.transcripts, context, {
      ...listener,
      onDidChange: () => this.publish(),
      onAccountRefused: (failure, plan) => this.obstacle.meetInRun(failure, plan),
    });
    const parts = { queue: this.queue, driver: this.driver, obstacle: this.obstacle };
    this.starter = new Starter(agent, parts, context, () => (this.heldBecause = null));
    this.lastRunAt = context.store.lastStartedRun(agent.name)?.startedAt ?? null;
  }

  /** The message that could start now. */
  get next(): Waiting | undefined {
    return this.driver.turn || this.isStarting || this.recheck || this.isClosed ? undefined : this.queue.first;
  }

  /** Whether it counts against the number of agents that run at once. */
  get isActive(): boolean {
    return this.driver.turn ? this.driver.asks.count === 0 : this.isStarting;
  }

  get isBusy(): boolean {
    const isLoanOpen = Date.now() < (this.loan?.expiresAt ?? 0);
    return !!this.driver.turn || this.queue.length > 0 || this.driver.hasBackgroundWork || isLoanOpen;
  }

  get running(): RunRecord | undefined {
    return this.driver.turn?.run;
  }

  activity(): Activity {
    const { pid, hasBackgroundWork } = this.driver;
    return { pid, hasBackgroundWork, running: this.running, queue: this.queue.runs() };
  }

  describe(): Agent {
    const { worktree, configDirNamed, heldUntil, reported, ...stored } = this.agent;
    const { instructions, settings } = workspaceFiles(stored.workspace);
    // With no look to come and no message to try, the last reason is out of date.
    const isHeld = !this.running && (this.recheck || this.queue.length > 0);
    const heldBecause = isHeld ? this.heldBecause : null;
    const isWorking = this.running || this.queue.length > 0;
    this.lastRunAt = this.running?.startedAt ?? this.lastRunAt;
    return {
      ...stored,
      place: worktree ? 'worktree' : stored.cwd === stored.workspace ? 'workspace' : 'folder',
      branch: worktree?.branch ?? null,
      instructionsFile: instructions,
      settingsFile: settings,
      transcript: this.transcripts.current() ?? null,
      state: this.driver.asks.count > 0 ? 'waiting' : heldBecause ? 'held' : isWorking ? 'working' : 'idle',
      heldBecause,
      queued: this.queue.length,
      lastRunAt: this.lastRunAt,
      spentTodayUsd: reported.subscription ? null : this.context.store.spentToday(stored.name),
    };
  }

  snapshot(): AgentSnapshot {
    const { store } = this.context;
    const { transcript, events } = this.driver.feed.snapshot();
    // A failure is not in the transcript, nor is a message that never got there. Whoever comes back has to see both.
    const last = events.length === 0 ? store.lastStartedRun(this.agent.name) : undefined;
    if (last?.error && last.sessionId === this.agent.sessionId)
      events.push(...(totalTokens(last.tokens) === 0 ? promptOf(last) : []), runEnd(publicRun(last)));
    const { window } = this.agent.reported;
    return {
      agent: this.describe(),
      transcript,
      events: window ? [{ type: 'context', window }, ...events] : events,
      running: this.running ? publicRun(this.running) : null,
      queue: this.queue.runs().map(publicRun),
    };
  }

  /** Settles once the message is on disk. Messages keep the order of these calls, however long their files take. */
  send(message: Omit<Message, 'agent'>, origin: RunOrigin, sender: Sender, verbatim: boolean): Promise<Run> {
    return this.arrivals.run(async () => {
      const { prompt, attachments = [], key, allowedTools, disallowedTools, maxBudgetUsd } = message;
      const { name, workspace } = this.agent;
      const earlier = key === undefined ? undefined : this.context.store.runWithKey(name, key);
      if (earlier) return publicRun(earlier);
      if (this.queue.length >= LIMITS.queuedMessages) {
        const limit = `${name} has ${LIMITS.queuedMessages} queued messages, which is the limit`;
        throw new HailtreeError('queue-full', `${limit}. Wait for some to finish, or stop the agent.`);
      }
      checkMessage(prompt, attachments);
      const saved = await saveAttachments(workspace, attachments);
      const options = { verbatim, allowedTools, disallowedTools, maxBudgetUsd };
      const run = newRun(name, origin, { prompt, attachments: saved, key: key ?? null, options });
      try {
        this.checkOpen();
        this.queue.add(run, sender);
      } catch (error) {
        await removeAttachments(saved);
        throw error;
      }
      this.context.emit('run/changed', publicRun(run));
      // A script that sends on and on must not spend a held message with each.
      if (origin === 'cli' && this.obstacle.costsAMessage && this.queue.length > 1) this.lookNow();
      else this.retryNow();
      this.publish();
      return publicRun(run);
    });
  }

  /** A client's settings have changed, perhaps to mend what holds its messages. */
  follow(sender: Sender): void {
    if (this.obstacle.isMet && this.queue.follow(sender)) this.lookNow();
  }

  /** Starts the next message, or holds the queue and looks again later. */
  async startNext(): Promise<void> {
    this.isStarting = true;
    const timer = setTimeout(() => {
      this.heldBecause = SLOW_START;
      this.publish();
    }, this.context.timings.silence);
    try {
      await this.changes.run(() => this.tryNext());
    } catch (error) {
      // The message is still queued, and nothing runs that is not on disk as running.
      this.hold(this.context.explain('Starting a run', error).message, this.context.timings.recheck * 6);
    } finally {
      clearTimeout(timer);
      this.isStarting = false;
      this.publish();
    }
  }

  /** Withdraws the queue and ends the running turn and any background task. Returns the runs that it ended. */
  async stop(): Promise<Run[]> {
    const { running } = this;
    // The queue goes first, or its next message would start as soon as the turn has ended.
    const withdrawn = this.queue.runIds.map((runId) => this.withdraw(runId, { mustBeSaved: false }));
    await this.driver.interrupt(STOPPED);
    if (this.driver.hasBackgroundWork) await this.driver.retire(STOPPED);
    if (this.loan) this.loan.expiresAt = 0;
    this.holdUntil(null);
    return [...(running ? [running] : []), ...withdrawn].flatMap((run) => (run ? publicRun(run) : []));
  }

  async stopRun(runId: string): Promise<void> {
    if (this.running?.runId === runId) await this.driver.interrupt(STOPPED);
    else if (this.queue.runIds.includes(runId)) this.withdraw(runId, { mustBeSaved: true });
  }

  /** Takes effect with the next run. Another model may not be at its limit, so the queue tries again. */
  update(options: Partial<AgentOptions>): void {
    const { model, reported } = this.agent;
    const leavesModel = options.model === null && (model !== null || reported.leavesModel);
    this.save({ ...options, ...('model' in options && { heldUntil: null, reported: { ...reported, leavesModel } }) });
    this.retryNow();
    this.publish();
  }

  holdUntil(time: number | null): void {
    const heldUntil = time === null ? null : new Date(time).toISOString();
    if (heldUntil !== this.agent.heldUntil) this.context.store.recordAgent(Object.assign(this.agent, { heldUntil }));
    this.hold(this.usageHold());
  }

  compact(key: string | undefined, origin: RunOrigin, sender: Sender): Promise<Run> {
    if (this.transcripts.current() || this.isBusy) return this.send({ prompt: '/compact', key }, origin, sender, false);
    throw new HailtreeError('no-conversation', `${this.agent.name} has no conversation to compact yet.`);
  }

  clear(): Promise<void> {
    return this.whileIdle('cleared', async () => {
      await this.driver.retire();
      this.save({ sessionId: null });
      fs.rmSync(agentFolders(this.context.paths, this.agent.name).seed, { force: true });
      this.loan = undefined;
      this.obstacle.clear();
      this.driver.resetWatchers();
      this.hold(this.usageHold());
    });
  }

  lend(): Promise<Loan> {
    return this.whileIdle('opened in a terminal', async () => {
      const { name, sessionId, cwd, configDir, configDirNamed } = this.agent;
      await this.checkNotHeld();
      await this.driver.retire();
      if (!sessionId || !(await this.transcripts.restore())) {
        throw new HailtreeError(
          'no-conversation',
          `${name} has no conversation of its own yet. Send it a message first.`,
        );
      }
      this.loan = { expiresAt: Date.now() + this.context.timings.loan };
      this.hold(await this.reasonToHold());
      return { sessionId, cwd, configDir, configDirNamed };
    });
  }

  async checkNotHeld(): Promise<void> {
    const pid = await this.transcripts.holder(this.driver.pid);
    if (pid) throw new HailtreeError('session-live', this.heldByTerminal(pid));
  }

  /** Ends the process and takes no more messages. The queue stays on disk. */
  async close(outcome: Outcome): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.recheck);
    this.starter.abort();
    // Only a turn that the CLI ends by itself tells its cost, which the daily budget needs.
    await this.driver.interrupt(outcome);
    await this.driver.retire(this.running && outcome);
    await Promise.all([this.arrivals.drained(), this.changes.drained()]);
    await this.driver.retire(this.running && outcome);
  }

  private async tryNext(): Promise<void> {
    await this.driver.catchUp();
    const reason = await this.reasonToHold();
    if (reason) return this.hold(reason);
    const hold = this.isClosed ? undefined : await this.starter.startNext();
    if (hold) this.hold(hold.reason, hold.lookAgainMs);
  }

  /** Something has changed that may have removed the obstacle. */
  private retryNow(): void {
    this.lookNow();
    this.obstacle.clear();
  }

  private lookNow(): void {
    if (this.obstacle.isMet && this.recheck) this.hold(this.heldBecause, 0);
  }

  private async reasonToHold(): Promise<string | null> {
    const pid = await this.transcripts.holder(this.driver.pid);
    if (pid) {
      this.loan = { expiresAt: 0 };
      return this.heldByTerminal(pid);
    }
    if (this.loan && Date.now() < this.loan.expiresAt) return 'The conversation is being opened in a terminal.';
    if (this.loan) {
      this.loan = undefined;
      await this.driver.retire();
      this.driver.resetWatchers();
    }
    return this.usageHold();
  }

  private heldByTerminal(pid: number): string {
    return `The conversation of ${this.agent.name} is open in another Claude Code (process ${pid}). Exit that one to go on, or fork the agent.`;
  }

  private usageHold(): string | null {
    const until = Date.parse(this.agent.heldUntil ?? '');
    return until > Date.now()
      ? `The usage limit is reached. Messages wait until it resets ${formatTime(until)}.`
      : null;
  }

  private hold(reason: string | null, delay = this.context.timings.recheck): void {
    clearTimeout(this.recheck);
    this.heldBecause = reason;
    this.recheck = reason && !this.isClosed ? setTimeout(() => void this.lookAgain(), delay) : undefined;
    this.publish();
  }

  private async lookAgain(): Promise<void> {
    const reason = await this.changes.run(() => this.reasonToHold()).catch(() => null);
    if (reason || this.queue.length === 0) return this.hold(reason);
    // Only starting the message shows whether the rest still holds it, so the reason stays until then.
    this.recheck = undefined;
    this.publish();
  }

  private withdraw(runId: string, { mustBeSaved }: { mustBeSaved: boolean }): RunRecord | undefined {
    const { store } = this.context;
    const queued = store.run(runId);
    const run = queued && { ...queued, ...endedWith(STOPPED) };
    if (run && mustBeSaved) store.saveRun(run);
    else if (run) store.recordRun(run);
    this.starter.abort(runId);
    this.queue.remove(runId);
    if (this.queue.length === 0 && !this.recheck) this.heldBecause = null;
    // The next one may have other variables.
    this.lookNow();
    if (run) this.context.emit('run/changed', publicRun(run));
    this.publish();
    return run;
  }

  private whileIdle<T>(action: string, work: () => Promise<T>): Promise<T> {
    const checkIdle = (): void => {
      this.checkOpen();
      if (!this.running && !this.driver.hasBackgroundWork) return;
      const doing = this.running ? 'is working' : 'has background tasks running';
      const message = `${this.agent.name} ${doing}, so its conversation cannot be ${action}. Wait, or stop it first.`;
      throw new HailtreeError('agent-busy', message);
    };
    checkIdle();
    // A CLI can take long to start. Its message stays queued, and starts again afterwards.
    this.starter.abort();
    return this.changes.run(() => (checkIdle(), work()));
  }

  private checkOpen(): void {
    if (this.isClosed) throw new HailtreeError('agent-closing', `${this.agent.name} is being stopped or deleted.`);
  }

  private save(changes: Partial<AgentRecord>): void {
    this.context.store.saveAgent({ ...this.agent, ...changes });
    Object.assign(this.agent, changes);
  }

  publish(): void {
    if (this.isClosed) return;
    const agent = this.describe();
    const text = JSON.stringify(agent);
    if (text !== this.published) this.context.emit('agent/changed', agent);
    this.published = text;
    this.listener.onDidChange();
  }
}
