import { errorMessage } from '../../base/errors';
import type { LimitFigure } from '../../claude/limit-figures';
import { DEFAULT_MODEL, isModelName } from '../../claude/models';
import type { UserMessage } from '../../claude/stream-client';
import type { Signal, TurnResult } from '../../claude/stream-reader';
import { BAD_KEY, type Failure, type UsageLimit } from '../../claude/turn-failures';
import type { Ask, Settlement } from '../../conversation/asks';
import type { ConversationEvent } from '../../conversation/events';
import { promptOf, runEnd, scheduleNotice } from '../../conversation/run-events';
import type { AgentContext } from '../context';
import { type AgentState, restingState, turnOf } from '../life';
import type { AgentParts } from '../parts';
import type { CliProcess } from '../process/cli-process';
import { Keeper, type ReadyProcess } from '../process/keeper';
import { hasOwnRules, newRun, publicRun, type RunRecord } from '../records';
import { answerOwnTool, screenRequest } from '../tools/own-tools';
import { budgetFailure } from './budget';
import { continueLater } from './continuation';
import { OpenAsks } from './open-asks';
import { Steering } from './steering';
import { endedWith, type Outcome, STOPPED, Turn } from './turn';

/** A process keeps the sign-in and the budget that it started with, so after these it is of no more use. */
const SPENT_BY = new Set(['bad-key', 'not-signed-in', 'billing', 'budget', 'daily-budget', 'session-lost']);

/** A message, and a process that can take it. */
export interface Delivery extends ReadyProcess, Omit<UserMessage, 'uuid'> {}

/** Moves an agent through the states that have a turn, by what its CLI says. */
export class Driver {
  readonly keeper: Keeper;
  readonly asks: OpenAsks;
  readonly steering: Steering;
  private lastCallId: string | undefined;

  constructor(
    private readonly parts: AgentParts,
    private readonly context: AgentContext,
    private readonly onUsageLimit: (limit: UsageLimit) => void,
  ) {
    this.keeper = new Keeper(parts, context, {
      onSignal: (signal, cli) => this.handle(signal, cli),
      onLeaving: (cli, outcome) => this.onLeaving(cli, outcome),
      onGone: () => this.endAsChosen(),
    });
    this.steering = new Steering(parts, this.keeper, context);
    this.asks = new OpenAsks(parts.agent, context.asks, {
      show: (event) => this.show([event]),
      onDidOpen: () => parts.publish(),
      onDidSettle: (ask, settlement, callId) => {
        if (callId) context.store.asks.add({ callId, ask, settlement });
        this.recordAnswer(ask, settlement);
      },
    });
  }

  get turn(): Turn | undefined {
    return turnOf(this.parts.life.state);
  }

  /** Starts a run that is stored as running. */
  deliver(run: RunRecord, { cli, content, verbatim, notes }: Delivery): void {
    this.begin(run);
    this.show(notes.map((text, index) => ({ type: 'notice', id: `${run.runId}:note:${index}`, kind: 'info', text })));
    cli.stream.send({ uuid: run.runId, content, verbatim });
    this.steering.offer();
  }

  /** Shows and ends a run that cannot start. */
  refuse(run: RunRecord, failure: Failure): void {
    this.end(this.begin(run), { status: 'failed', failure });
  }

  /** Ends the running turn, if need be together with its process. */
  async interrupt(outcome: Outcome): Promise<void> {
    const { state } = this.parts.life;
    if (state.name === 'working') this.askToEnd({ name: 'ending', turn: state.turn, outcome });
    await turnOf(state)?.ended;
  }

  /** Ends the running turn and then the process, for good. */
  async close(outcome: Outcome): Promise<void> {
    const { life } = this.parts;
    const { state } = life;
    // Only a turn that the CLI ends by itself tells its cost, which the daily budget needs.
    if (state.name === 'working') this.askToEnd({ name: 'closing', turn: state.turn, outcome });
    else if (state.name === 'ending') this.askToEnd({ ...state, name: 'closing' });
    else if (!life.is('closing', 'closed')) life.enter({ name: 'closed' });
    await turnOf(state)?.ended;
    await this.keeper.retire();
  }

  private askToEnd(state: Extract<AgentState, { outcome: Outcome }>): void {
    const { life } = this.parts;
    life.enter(state);
    const { signal } = life;
    const kill = (): void => void (signal.aborted || this.keeper.retire(state.outcome));
    this.keeper.cli?.stream.interrupt().catch(kill);
    life.after(this.context.timings.interrupt, kill);
  }

  private onLeaving(cli: CliProcess, outcome: Outcome): void {
    const { life } = this.parts;
    const { turn } = this;
    this.asks.withdrawAll();
    this.steering.forgetAll();
    if (!turn) return;
    turn.opener.tokens = cli.reader.spend.unsettled;
    if (life.is('working')) life.enter({ name: 'ending', turn, outcome });
  }

  private handle(signal: Signal, cli: CliProcess): void {
    // The frames that come with the last turn's result are read before the process is told to go.
    if (this.parts.life.is('closed')) return;
    const { turn } = this;
    switch (signal.type) {
      case 'events':
        if (signal.events.some(({ type }) => type === 'tool-call')) cli.expectTool();
        return this.show(signal.events);
      case 'turn':
        return this.onTurn(signal, cli);
      case 'model-chosen':
        return this.onModelChosen(signal.model, cli);
      case 'permission': {
        const fields = screenRequest(signal, cli, this.parts);
        return fields && this.asks.add(signal, cli, { ...fields, runId: turn?.opener.runId ?? null }, this.lastCallId);
      }
      case 'own-server':
        return void answerOwnTool(signal, cli, this.parts, this.context);
      case 'limit-figures':
        return this.onLimitFigures(signal.figures);
      case 'request-withdrawn':
        return this.asks.withdraw(signal.requestId);
      case 'request-unsupported':
        return cli.stream.refuse(signal.requestId);
      case 'message-taken':
        return turn && this.join(turn, signal.uuid);
      case 'message-cancelled':
        // An interrupt has dropped one that is still to run, and a CLI ignores a message that it has had before.
        if (this.steering.has(signal.uuid) && this.parts.life.is('ending')) this.keeper.spend();
        this.steering.forget(signal.uuid);
        if (turn?.opener.runId === signal.uuid) this.endAsChosen();
        return;
      case 'background-tasks':
        return cli.countTasks(signal.count);
      case 'key-refused':
        return void this.interrupt({ status: 'failed', failure: BAD_KEY });
      case 'cleared':
        if (turn) turn.isConversationChanged = true;
        return;
      case 'result':
        return this.onResult(signal, cli);
      case 'unknown':
        return this.context.countUnknown(signal.kind);
    }
  }

  private onTurn({ sessionId, model }: Extract<Signal, { type: 'turn' }>, cli: CliProcess): void {
    const { agent, stored } = this.parts;
    stored.record({ sessionId });
    // A process that is behind the agent's choice does not tell what the next message gets.
    if (cli.model === agent.model) stored.report({ model });
    this.parts.publish();
    const turn = this.turn ?? this.begin(this.backgroundRun());
    turn.tell({ sessionId });
    if (turn.opener.origin === 'background') this.steering.offer();
  }

  /** For the CLI, `/model` lasts as long as its process. The agent's choice has to outlast that. */
  private onModelChosen(typed: string, cli: CliProcess): void {
    const { stored } = this.parts;
    // So the next message sets the agent's choice again, whatever the CLI has made of the name.
    cli.model = undefined;
    if (!isModelName(typed)) return;
    stored.record({ model: typed.toLowerCase() === DEFAULT_MODEL ? null : typed });
    stored.report({ model: undefined });
    this.parts.publish();
  }

  private onLimitFigures(figures: LimitFigure[]): void {
    const { store, clock, log } = this.context;
    try {
      store.limits.note(this.parts.agent.configDir, figures, clock.now());
      this.context.emit('limits/changed', { limits: store.limits.list(clock.now()) });
    } catch (error) {
      log.warn(`The plan's limits were not noted: ${errorMessage(error)}`);
    }
  }

  private onResult(result: TurnResult, cli: CliProcess): void {
    const { turn, context } = this;
    const { agent } = this.parts;
    const { tokens, costUsd } = result;
    if (!turn || (!result.prompted && turn.opener.origin !== 'background')) {
      // A turn that nobody prompted began just as a message was sent, and the message's own turn is still to come.
      const outcome: Outcome = result.failure ? { status: 'failed', failure: result.failure } : { status: 'completed' };
      const ended = endedWith(outcome, context.clock.now());
      const run = this.backgroundRun({ ...ended, tokens, costUsd, text: result.text ?? '' });
      return context.emit('run/changed', publicRun(run));
    }
    Object.assign(turn.opener, { tokens, costUsd });
    if (result.text) turn.tell({ text: result.text });
    let { failure } = result;
    if (failure?.code === 'budget') failure = budgetFailure(agent, turn.opener, context.store.spentToday(agent.name));
    if (result.usageLimit) failure = this.onLimit(turn.opener, result.usageLimit, cli) ?? failure;
    if (failure) this.end(turn, { status: 'failed', failure });
    else if (result.aborted) this.endAsChosen();
    else this.end(turn, { status: 'completed' });
  }

  /** Returns the run's failure if its work will go on. A command that waits for it would rather hear at once. */
  private onLimit(cut: RunRecord, reached: UsageLimit, cli: CliProcess): Failure | undefined {
    const { context } = this;
    const { agent, life, queue } = this.parts;
    const now = context.clock.now().getTime();
    // By a clock that is ahead the reset may be over, and it would try without a pause.
    const limit =
      cut.options.continues && reached.resetsAt <= now
        ? { ...reached, resetsAt: now + context.timings.limitRetry }
        : reached;
    this.onUsageLimit(limit);
    if (life.is('ending') || context.isAwaited(agent.name, cut.runId)) return undefined;
    try {
      return continueLater(cut, limit, cli.plan, queue, context);
    } catch (error) {
      return void context.explain('Queueing the rest of a run', error);
    }
  }

  private backgroundRun(fields: Partial<RunRecord> = {}): RunRecord {
    const { name, sessionId, reported } = this.parts.agent;
    const started = { status: 'running', startedAt: this.context.clock.now().toISOString() } as const;
    const run = newRun(name, 'background', { sessionId, subscription: !!reported.subscription, ...started, ...fields });
    this.context.store.recordRun(run);
    return run;
  }

  private begin(run: RunRecord): Turn {
    const { context, keeper } = this;
    const { life, audience } = this.parts;
    audience.feed.advance();
    const turn = new Turn([run], context, {
      quietMs: () => (this.asks.count > 0 ? 0 : context.clock.elapsed() - (keeper.cli?.heardAt ?? 0)),
      onSilence: (notice) => this.show([notice]),
      onStall: (failure) => void keeper.retire({ status: 'failed', failure }),
    });
    turn.isConversationChanged = life.is('away');
    context.emit('run/changed', publicRun(run));
    life.enter({ name: 'working', turn });
    this.show([...promptOf(run), ...scheduleNotice(publicRun(run))]);
    return turn;
  }

  private join(turn: Turn, runId: string): void {
    const run = this.steering.take(runId, turn.opener.runId);
    if (!run) return;
    turn.runs.push(run);
    this.context.emit('run/changed', publicRun(run));
    this.show(promptOf(run));
    this.parts.publish();
  }

  /** For a turn that was cut short. If Hailtree did not ask for that, it counts as stopped. */
  private endAsChosen(): void {
    const { state } = this.parts.life;
    if ('turn' in state) this.end(state.turn, 'outcome' in state ? state.outcome : STOPPED);
  }

  private end(turn: Turn, outcome: Outcome): void {
    const { context } = this;
    const { agent, life, audience } = this.parts;
    this.asks.withdrawAll({ exceptSubagents: this.keeper.hasBackgroundWork });
    turn.finish(outcome);
    for (const run of turn.runs) {
      run.subscription = agent.reported.subscription ?? false;
      this.parts.schedules.noteEnd(run);
      context.store.recordRun(run);
      const code = run.errorCode ? ` (${run.errorCode})` : '';
      context.log.info(`Agent ${agent.name}: run ${run.runId} ${run.status}${code}`);
      if (run === turn.opener) this.show([runEnd(publicRun(run))]);
      context.emit('run/changed', publicRun(run));
    }
    if (turn.isConversationChanged) audience.reset();
    else audience.markKnown();
    this.release(turn, 'failure' in outcome ? outcome.failure : undefined);
    life.enter(life.is('closing') ? { name: 'closed' } : restingState(agent, context.clock.now()));
    // A message that came too late for the turn is with the CLI, which begins the next one with it at once.
    const next = life.is('closed') ? undefined : this.steering.takeFirst();
    if (next) this.begin(next);
  }

  /** Decides what becomes of the process after a turn. */
  private release({ opener, isConversationChanged }: Turn, failure: Failure | undefined): void {
    const { keeper } = this;
    if (failure?.isLasting && keeper.cli) this.parts.obstacle.meetInRun(failure, keeper.cli.plan);
    void keeper.keepTranscript();
    // `/clear` also sets the CLI's count of its budget back.
    if (isConversationChanged || SPENT_BY.has(failure?.code ?? '')) keeper.spend();
    // A run's own rules and budget do not outlast it.
    keeper.keepFor(hasOwnRules(opener.options) ? 0 : this.context.timings.idle);
  }

  private recordAnswer({ id, tool, runId }: Ask, settlement: Settlement): void {
    const { turn } = this;
    const { store } = this.context;
    // A subagent in the background asks on behalf of a run that has ended.
    const isCurrent = turn && (!runId || turn.serves(runId));
    const run = isCurrent ? turn.opener : runId ? store.run(runId) : store.lastStartedRun(this.parts.agent.name);
    if (run) store.recordRun(Object.assign(run, { asks: [...run.asks, { id, tool, ...settlement }] }));
    this.parts.publish();
  }

  private show(events: ConversationEvent[]): void {
    const { turn } = this;
    for (const event of events) {
      turn?.observe(event);
      if (event.type === 'tool-call' && !event.parent) this.lastCallId = event.id;
      if (event.type === 'context' && event.window) this.parts.stored.report({ window: event.window });
    }
    this.parts.audience.show(events, turn?.opener.runId ?? null);
  }
}
