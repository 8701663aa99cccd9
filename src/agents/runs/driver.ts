import fs from 'node:fs';
import { errorMessage, HailtreeError } from '../../base/errors';
import { makePrivateFolder } from '../../base/files';
import { statOf } from '../../base/small-files';
import { workspaceFiles } from '../../claude/agent-settings';
import { commandsIn, isSubscription } from '../../claude/greeting';
import type { UserMessage } from '../../claude/stream-client';
import type { Signal, TurnResult } from '../../claude/stream-reader';
import { BAD_KEY, type Failure, SIGNED_OUT, type UsageLimit } from '../../claude/turn-failures';
import { userContent } from '../../claude/user-content';
import type { Ask, Settlement } from '../../conversation/asks';
import type { ConversationEvent } from '../../conversation/events';
import { promptOf, runEnd } from '../../conversation/run-events';
import type { AgentContext } from '../context';
import { CliProcess } from '../process/cli-process';
import type { Plan } from '../process/plan';
import { startCli } from '../process/start';
import { agentFolders, type AgentRecord, newRun, publicRun, type RunRecord } from '../records';
import type { AgentTranscripts } from '../transcripts';
import { budgetFailure, budgetLeft } from './budget';
import { Feed } from './feed';
import { readAttached } from './inbox';
import { OpenAsks } from './open-asks';
import { endedWith, type Outcome, Turn } from './turn';

/** The turn that reports a background task's end starts just after the task has left the list. */
const TASK_REPORT_MS = 1000;
/** A process keeps the sign-in and the budget that it started with, so after these it is of no more use. */
const SPENT_BY = new Set(['bad-key', 'not-signed-in', 'billing', 'budget', 'daily-budget', 'session-lost']);

export interface DriverListener {
  onDidChange(): void;
  onUsageLimit(limit: UsageLimit): void;
  onAccountRefused(failure: Failure, plan: Plan): void;
}

interface ReadyProcess {
  cli: CliProcess;
  /** What the sender should know of it. */
  notes: string[];
}

/** A message, and a process that can take it. */
export interface Delivery extends ReadyProcess {
  content: UserMessage['content'];
}

/** Takes one agent's runs through its CLI, one at a time, and keeps that process for as long as it is of use. */
export class Driver {
  readonly feed: Feed;
  readonly asks: OpenAsks;
  turn: Turn | undefined;
  private cli: CliProcess | undefined;
  /** Settles when the last process has gone. No other starts before, or two would write to one session. */
  private retired: Promise<unknown> = Promise.resolve();
  private isSpent = false;
  private wasCleared = false;
  private tasks = { count: 0, changedAt: -Infinity };
  /** The transcript as this process left it. */
  private lastTurn: { size: number; time: string } | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly agent: AgentRecord,
    private readonly transcripts: AgentTranscripts,
    private readonly context: AgentContext,
    private readonly listener: DriverListener,
  ) {
    this.feed = new Feed(() => transcripts.current());
    this.asks = new OpenAsks(agent, context.asks, {
      show: (event) => this.show([event]),
      onDidOpen: () => listener.onDidChange(),
      onDidSettle: (ask, settlement) => this.recordAnswer(ask, settlement),
    });
  }

  get pid(): number | undefined {
    return this.cli?.pid;
  }

  get hasBackgroundWork(): boolean {
    return this.tasks.count > 0 || performance.now() - this.tasks.changedAt < TASK_REPORT_MS;
  }

  /** Whether the run needs other rules or variables than a process has that cannot be replaced yet. */
  mustWaitFor(plan: Plan): boolean {
    return this.hasBackgroundWork && (this.isSpent || plan.rulesKey !== this.cli?.plan.rulesKey);
  }

  /** Notices what was said in a terminal meanwhile. The process would go on without it. */
  async catchUp(): Promise<void> {
    if (this.lastTurn && (await this.transcripts.wasContinued(this.lastTurn)) && !this.turn) {
      this.resetWatchers();
      await this.retire();
    }
    await this.retired;
  }

  /**
   * Does all that can fail before the CLI sees a message, so that the message is still queued when it does. `signal`
   * ends a process that is starting.
   */
  async prepare(run: RunRecord, plan: Plan, signal: AbortSignal): Promise<Delivery> {
    const spentToday = this.context.store.spentToday(run.agent);
    const budget = budgetLeft(this.agent, run, spentToday);
    if (budget !== undefined && budget <= 0) {
      const { code, message } = budgetFailure(this.agent, run, spentToday);
      throw new HailtreeError(code, message);
    }
    const content = await userContent(run.prompt, run.attachments, readAttached);
    return { content, ...(this.reusable(plan) ?? (await this.replace(plan, budget, signal))) };
  }

  canDeliver({ cli }: Delivery): boolean {
    return this.cli === cli && !this.turn;
  }

  /** Starts a run that is stored as running. */
  deliver(run: RunRecord, { cli, content, notes }: Delivery): void {
    this.begin(run);
    this.show(notes.map((text, index) => ({ type: 'notice', id: `${run.runId}:note:${index}`, kind: 'info', text })));
    cli.stream.send({ uuid: run.runId, content, verbatim: run.options.verbatim ?? false });
  }

  /** Shows and ends a run that cannot start. */
  refuse(run: RunRecord, failure: Failure): void {
    this.end(this.begin(run), { status: 'failed', failure });
  }

  /** Ends the running turn, if need be together with its process. */
  async interrupt(outcome: Outcome): Promise<void> {
    const { turn, cli } = this;
    if (!turn) return;
    turn.ending ??= outcome;
    if (!cli) return this.retire(outcome);
    const kill = (): void => void (this.turn === turn && this.retire(outcome));
    cli.stream.request('interrupt', { cancel_queued: true }).catch(kill);
    const timer = setTimeout(kill, this.context.timings.interrupt);
    await turn.ended;
    clearTimeout(timer);
  }

  /** Stops the process with its background tasks. A turn that still runs ends with `outcome`. */
  async retire(outcome?: Outcome): Promise<void> {
    const { cli, turn } = this;
    const idle = !turn && !outcome && !this.hasBackgroundWork;
    this.cli = undefined;
    this.tasks = { count: 0, changedAt: -Infinity };
    clearTimeout(this.idleTimer);
    this.asks.withdrawAll();
    if (cli) this.retired = Promise.all([this.retired, cli.stop({ idle })]).then(() => this.keepTranscript());
    if (turn && outcome) {
      turn.run.tokens = cli?.reader.spend.unsettled ?? turn.run.tokens;
      turn.ending ??= outcome;
    }
    await this.retired;
    if (turn && outcome) this.end(turn, turn.ending ?? outcome);
  }

  resetWatchers(): void {
    this.lastTurn = undefined;
    this.feed.reset();
    this.context.emit('agent/reset', { name: this.agent.name });
  }

  private reusable(plan: Plan): ReadyProcess | undefined {
    const { cli } = this;
    if (!cli || this.isSpent) return undefined;
    if (cli.plan.key === plan.key) return { cli, notes: [] };
    if (!this.hasBackgroundWork) return undefined;
    const isSame = JSON.stringify([cli.plan.args, cli.plan.files]) === JSON.stringify([plan.args, plan.files]);
    const note = 'The new instructions or model take effect once the background tasks have ended.';
    return { cli, notes: isSame ? [] : [note] };
  }

  private async replace(plan: Plan, budget: number | undefined, signal: AbortSignal): Promise<ReadyProcess> {
    const { agent, context } = this;
    await this.retire();
    const resume = await this.resumeArgs();
    const extra = [...resume, ...(budget ? [`--max-budget-usd=${budget.toFixed(9)}`] : [])];
    if (agent.reported.leavesModel && !plan.env.ANTHROPIC_MODEL) extra.push('--model=default');
    makePrivateFolder(workspaceFiles(agent.workspace).inbox);

    const giveUp = (): void => void this.retire({ status: 'stopped' });
    const timer = setTimeout(giveUp, context.timings.stall);
    signal.addEventListener('abort', giveUp);
    try {
      const { cli, greeting, isSignedOut, notes } = await startCli(plan, (args) => {
        signal.throwIfAborted();
        return this.spawn(plan, [...args, ...extra]);
      });
      if (isSignedOut) throw new HailtreeError(SIGNED_OUT.code, SIGNED_OUT.message);
      this.report({ subscription: isSubscription(greeting), commands: commandsIn(greeting) });
      this.keep(cli);
      const isLost = agent.sessionId && resume.length === 0;
      return { cli, notes: isLost ? ['The earlier conversation is gone, so this starts a new one.', ...notes] : notes };
    } catch (error) {
      await this.retire();
      throw error;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
    }
  }

  private spawn(plan: Plan, args: string[]): CliProcess {
    const cli: CliProcess = new CliProcess(plan, args, this.context.ledger, (signal) => {
      if (this.cli === cli) this.handle(signal, cli);
    });
    this.context.log.info(`Agent ${this.agent.name}: started process ${cli.pid}`);
    return (this.cli = cli);
  }

  /** Holds on to a process that has started well, until it ends or has been idle for long. */
  private keep(cli: CliProcess): void {
    this.isSpent = false;
    this.retireAfter(this.context.timings.idle);
    void cli.ended.then(async (failure) => {
      if (this.cli !== cli) return;
      this.context.log.warn(`Agent ${this.agent.name}: process ${cli.pid} ended by itself`);
      await this.retire(this.turn && { status: 'failed', failure });
      this.listener.onDidChange();
    });
  }

  /** Never `--continue`, which takes whichever conversation in the folder is the newest. */
  private async resumeArgs(): Promise<string[]> {
    if (await this.transcripts.restore()) return [`--resume=${this.agent.sessionId}`];
    const { seed } = agentFolders(this.context.paths, this.agent.name);
    return fs.existsSync(seed) ? [`--resume=${seed}`, '--fork-session'] : [];
  }

  private handle(signal: Signal, cli: CliProcess): void {
    switch (signal.type) {
      case 'events':
        if (signal.events.some(({ type }) => type === 'tool-call')) cli.expectTool();
        return this.show(signal.events);
      case 'turn':
        return this.onTurn(signal.sessionId);
      case 'permission':
        return this.asks.add(signal, cli, this.turn?.run.runId ?? null);
      case 'request-withdrawn':
        return this.asks.withdraw(signal.requestId);
      case 'request-unsupported':
        return cli.stream.refuse(signal.requestId);
      case 'message-cancelled':
        if (this.turn?.run.runId === signal.uuid) this.end(this.turn, this.turn.ending ?? { status: 'stopped' });
        return;
      case 'background-tasks':
        if (signal.count > 0 || this.tasks.count > 0)
          this.tasks = { count: signal.count, changedAt: performance.now() };
        return cli.expectTool();
      case 'key-refused':
        return void this.interrupt({ status: 'failed', failure: BAD_KEY });
      case 'cleared':
        this.wasCleared = true;
        return;
      case 'result':
        return this.onResult(signal);
      case 'unknown':
        return this.context.countUnknown(signal.kind);
    }
  }

  private onTurn(sessionId: string): void {
    if (sessionId !== this.agent.sessionId) {
      this.context.store.recordAgent(Object.assign(this.agent, { sessionId }));
      this.listener.onDidChange();
    }
    const turn = this.turn ?? this.begin(this.backgroundRun());
    turn.run.sessionId = sessionId;
  }

  private onResult(result: TurnResult): void {
    const { turn, agent, context } = this;
    const { tokens, costUsd } = result;
    if (!turn || (!result.prompted && turn.run.origin !== 'background')) {
      // A turn that nobody prompted began just as a message was sent, and the message's own turn is still to come.
      const outcome: Outcome = result.failure ? { status: 'failed', failure: result.failure } : { status: 'completed' };
      const run = this.backgroundRun({ ...endedWith(outcome), tokens, costUsd, text: result.text ?? '' });
      return context.emit('run/changed', publicRun(run));
    }
    Object.assign(turn.run, { tokens, costUsd, text: result.text || turn.run.text });
    const hasDefaultModel = !this.cli?.plan.args.some((arg) => arg.startsWith('--model'));
    if (agent.reported.leavesModel && hasDefaultModel && tokens.output > 0) this.report({ leavesModel: false });
    let { failure } = result;
    if (failure?.code === 'budget') failure = budgetFailure(agent, turn.run, context.store.spentToday(agent.name));
    if (result.usageLimit) this.listener.onUsageLimit(result.usageLimit);
    if (failure) this.end(turn, { status: 'failed', failure });
    else this.end(turn, result.aborted ? (turn.ending ?? { status: 'stopped' }) : { status: 'completed' });
  }

  private backgroundRun(fields: Partial<RunRecord> = {}): RunRecord {
    const { name, sessionId, reported } = this.agent;
    const started = { status: 'running', startedAt: new Date().toISOString() } as const;
    const run = newRun(name, 'background', { sessionId, subscription: !!reported.subscription, ...started, ...fields });
    this.context.store.recordRun(run);
    return run;
  }

  private begin(run: RunRecord): Turn {
    clearTimeout(this.idleTimer);
    this.feed.advance();
    const turn = (this.turn = new Turn(run, this.context.timings, {
      quietMs: () => (this.asks.count > 0 ? 0 : performance.now() - (this.cli?.heardAt ?? 0)),
      onSilence: (notice) => this.show([notice]),
      onStall: (failure) => void this.retire({ status: 'failed', failure }),
    }));
    this.context.emit('run/changed', publicRun(run));
    this.show(promptOf(run));
    this.listener.onDidChange();
    return turn;
  }

  private end(turn: Turn, outcome: Outcome): void {
    if (this.turn !== turn) return;
    const { agent, context } = this;
    const { run } = turn;
    this.asks.withdrawAll({ exceptSubagents: this.hasBackgroundWork });
    turn.finish(outcome);
    run.subscription = agent.reported.subscription ?? false;
    context.store.recordRun(run);
    context.log.info(
      `Agent ${agent.name}: run ${run.runId} ${run.status}${run.errorCode ? ` (${run.errorCode})` : ''}`,
    );
    this.show([runEnd(publicRun(run))]);
    this.turn = undefined;
    this.lastTurn = { size: statOf(this.transcripts.original() ?? '')?.size ?? 0, time: new Date().toISOString() };
    context.emit('run/changed', publicRun(run));

    // `/clear` also sets the CLI's count of its budget back.
    this.isSpent ||= SPENT_BY.has(run.errorCode ?? '') || this.wasCleared;
    const failure = 'failure' in outcome ? outcome.failure : undefined;
    if (failure?.isLasting && this.cli) this.listener.onAccountRefused(failure, this.cli.plan);
    if (this.wasCleared) this.resetWatchers();
    this.wasCleared = false;
    this.retired = this.retired.then(() => this.keepTranscript());
    // A run's own rules and budget do not outlast it.
    const { allowedTools, disallowedTools, maxBudgetUsd } = run.options;
    const isForOneRun = allowedTools?.length || disallowedTools?.length || maxBudgetUsd;
    this.retireAfter(this.isSpent || isForOneRun ? 0 : context.timings.idle);
    this.listener.onDidChange();
  }

  private retireAfter(ms: number): void {
    clearTimeout(this.idleTimer);
    if (!this.cli) return;
    this.idleTimer = setTimeout(() => {
      if (this.hasBackgroundWork) this.retireAfter(Math.max(ms, TASK_REPORT_MS));
      else void this.retire();
    }, ms);
  }

  private recordAnswer({ id, tool, runId }: Ask, settlement: Settlement): void {
    const { store } = this.context;
    // A subagent in the background asks on behalf of a run that has ended.
    const isCurrent = this.turn && (!runId || runId === this.turn.run.runId);
    const run = isCurrent ? this.turn?.run : runId ? store.run(runId) : store.lastStartedRun(this.agent.name);
    if (run) store.recordRun(Object.assign(run, { asks: [...run.asks, { id, tool, ...settlement }] }));
    this.listener.onDidChange();
  }

  private report(facts: AgentRecord['reported']): void {
    const reported = { ...this.agent.reported, ...facts };
    if (JSON.stringify(reported) === JSON.stringify(this.agent.reported)) return;
    this.context.store.recordAgent(Object.assign(this.agent, { reported }));
  }

  private keepTranscript(): Promise<void> {
    return this.transcripts.keep().catch((error: unknown) => {
      this.context.log.warn(`Agent ${this.agent.name}: its transcript cannot be kept: ${errorMessage(error)}`);
    });
  }

  private show(events: ConversationEvent[]): void {
    this.feed.add(events);
    for (const event of events) {
      this.turn?.observe(event);
      if (event.type === 'context' && event.window && event.window !== this.agent.reported.window) {
        this.report({ window: event.window });
      }
    }
    const runId = this.turn?.run.runId ?? null;
    if (events.length > 0) this.context.emit('agent/events', { agent: this.agent.name, runId, events });
  }
}
