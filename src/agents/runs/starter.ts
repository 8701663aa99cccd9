import { HailtreeError } from '../../base/errors';
import type { Environment } from '../../base/paths';
import { wordingOf } from '../../claude/slash-commands';
import type { Failure } from '../../claude/turn-failures';
import { userContent } from '../../claude/user-content';
import { checkAgent } from '../check';
import type { AgentContext } from '../context';
import { restingState } from '../life';
import type { AgentParts } from '../parts';
import type { Plan } from '../process/plan';
import { publicRun, type RunRecord } from '../records';
import { budgetFailure, budgetLeft } from './budget';
import type { Delivery, Driver } from './driver';
import { readAttached } from './inbox';
import type { Waiting } from './queue';
import { endedWith, type Outcome } from './turn';

const BACKGROUND_HOLD =
  'The next message needs a new process, with other rules or variables, and background tasks still run in this one. Stop ends them.';
const LOST_ENV = 'The variables that this message was sent with are gone, so it runs with only the basic ones.';
const NO_PLAN = 'This runs without plan mode, since a read-only agent changes nothing anyway.';
const TAKEN_UNSEEN: Outcome = {
  status: 'interrupted',
  failure: {
    code: 'taken-unseen',
    message:
      'Claude Code took this message up just as its turn was cut short. It is not sent again, since part of the work may be done. Send a message to go on.',
  },
};
/** What keeps only one message from running. Anything else would meet the next one too. */
const OWN_FAULTS = new Set(['bad-attachment', 'budget', 'daily-budget']);

/** Moves an agent through the states between turns: takes its next message to its CLI, or waits until it can. */
export class Starter {
  constructor(
    private readonly parts: AgentParts,
    private readonly driver: Driver,
    private readonly context: AgentContext,
  ) {}

  start(message: Waiting): void {
    const { life, changes } = this.parts;
    const { timings } = this.context;
    const reason = 'reason' in life.state ? life.state.reason : null;
    const state = { name: 'starting' as const, message, reason, isSlow: false };
    life.enter(state);
    life.after(timings.silence, () => {
      state.isSlow = true;
      this.parts.publish();
    });
    const { signal } = life;
    changes
      .run(async () => {
        if (await this.hasConversation(signal)) await this.attempt(message, signal);
      })
      .catch((error: unknown) => {
        const reason = this.context.explain('Starting a run', error).message;
        // The message is still queued, and nothing runs that is not on disk as running.
        if (!signal.aborted) life.enter({ name: 'held', message, reason, waitMs: timings.recheck * 6 });
      });
  }

  /** Gives up a start or ends a hold's wait, so that the first message is tried as soon as the fleet has room. */
  retry(): void {
    const { life, queue } = this.parts;
    const { state } = life;
    if (!('reason' in state)) return;
    if (queue.first && state.reason) life.enter({ name: 'due', message: queue.first, reason: state.reason });
    else this.rest();
  }

  /** Ends whatever the agent waits for. A terminal may have gone on with a conversation that it had. */
  rest(): void {
    const { agent, life } = this.parts;
    if (life.is('lent', 'away')) this.takeBack({ wasOpened: life.is('away') });
    life.enter(restingState(agent, this.context.clock.now()));
  }

  /** Looks whether a terminal or the usage limit still holds the agent. */
  async look(): Promise<void> {
    const { life } = this.parts;
    const { state, signal } = life;
    const pid = await this.holder().catch(() => undefined);
    if (signal.aborted) return;
    if (pid) life.enter({ name: 'away', pid });
    else if (state.name === 'lent' && this.context.clock.now().getTime() < state.until) life.enter(state);
    else this.rest();
  }

  /** Another Claude Code that has the agent's session. */
  holder(): Promise<number | undefined> {
    return this.parts.transcripts.holder(this.driver.keeper.pid);
  }

  /** The process would go on without what was said elsewhere, and so would the watchers. */
  private takeBack({ wasOpened }: { wasOpened: boolean }): void {
    void this.driver.keeper.retire();
    this.parts.audience.reset(wasOpened);
  }

  /** Catches up with what was said in a terminal meanwhile. False if one is still there, or the start is given up. */
  private async hasConversation(signal: AbortSignal): Promise<boolean> {
    if ((await this.parts.audience.isBehind()) && !signal.aborted) this.takeBack({ wasOpened: true });
    await this.driver.keeper.settled();
    const pid = await this.holder();
    if (pid && !signal.aborted) this.parts.life.enter({ name: 'away', pid });
    return !signal.aborted;
  }

  /** It ends in another state, unless something else has moved the agent on. */
  private async attempt(message: Waiting, signal: AbortSignal): Promise<void> {
    const { driver, context } = this;
    const { agent, life, queue, obstacle } = this.parts;
    const { runId, env } = message;
    const queued = context.store.run(runId);
    if (queued?.status !== 'queued') {
      queue.remove(runId);
      return this.retry();
    }

    if (agent.setup) {
      const { error } = agent.setup;
      return error ? driver.refuse(this.take(queued), { code: 'setup-failed', message: error }) : this.rest();
    }
    if (queued.options.offeredAt && (await this.parts.transcripts.hasMessage(queued))) {
      return signal.aborted ? undefined : this.endUnseen(queued);
    }

    let plan: Plan | undefined;
    let delivery: Delivery;
    try {
      plan = await context.claude.plan(agent, queued, env, context.paths);
      if (signal.aborted) return;
      if (driver.keeper.mustWaitFor(plan))
        return life.enter({ name: 'held', message, reason: BACKGROUND_HOLD, waitMs: context.timings.recheck });
      if (!this.isAwaited(runId) && obstacle.stands(plan)) return this.onObstructed(message);
      delivery = await this.prepare(queued, plan, signal);
    } catch (error) {
      if (signal.aborted) return;
      const failure = context.explain('Starting a run', error);
      const fails = this.isAwaited(runId) || (await this.isOwnFault(failure, queued, env));
      if (signal.aborted) return;
      if (fails) return driver.refuse(this.take(queued), failure);
      obstacle.meet(failure, plan);
      return this.onObstructed(message);
    }
    if (signal.aborted) return;
    if (driver.keeper.cli !== delivery.cli) return this.retry();
    if (message.hasLostEnv) delivery.notes.push(LOST_ENV);
    if (message === queue.first || obstacle.stands(plan)) obstacle.clear();
    driver.deliver(this.take(queued), delivery);
  }

  /** Does all that can fail before the CLI sees a message, so that the message is still queued when it does. */
  private async prepare(run: RunRecord, plan: Plan, signal: AbortSignal): Promise<Delivery> {
    const { agent } = this.parts;
    const spentToday = this.context.store.spentToday(agent.name);
    const budget = budgetLeft(agent, run, spentToday);
    if (budget !== undefined && budget <= 0) {
      const { code, message } = budgetFailure(agent, run, spentToday);
      throw new HailtreeError(code, message);
    }
    const ready = await this.driver.keeper.provide(plan, budget, signal);
    const { text, verbatim, note } = wordingOf(run.prompt, ready.cli.commands, run.options);
    if (note) ready.notes.push(note);
    const content = await userContent(text, run.attachments, readAttached);
    // Plan mode would let it ask, which that preset never does.
    const isReadOnly = agent.permissions === 'read-only';
    if (run.options.plan && isReadOnly) ready.notes.push(NO_PLAN);
    else await ready.cli.usePlanMode(run.options.plan ?? false);
    return { content, verbatim, ...ready };
  }

  /** For a message that a process took up when nobody was listening to it any more. */
  private endUnseen(queued: RunRecord): void {
    const run = { ...this.take(queued), ...endedWith(TAKEN_UNSEEN, this.context.clock.now()) };
    this.context.store.recordRun(run);
    this.context.emit('run/changed', publicRun(run));
    this.retry();
  }

  private onObstructed(message: Waiting): void {
    const { life, queue, obstacle } = this.parts;
    // A command is not made to wait for a mend. In its own environment the cause may not even exist.
    const awaited = queue.find((runId) => this.isAwaited(runId));
    if (awaited) this.start(awaited);
    else life.enter({ name: 'held', message, reason: obstacle.reason, waitMs: obstacle.nextLook() });
  }

  private isAwaited(runId: string): boolean {
    return this.context.isAwaited(this.parts.agent.name, runId);
  }

  /** The CLI does not say whether a rule that it rejects is the agent's or the run's, so it is asked without the run's. */
  private async isOwnFault({ code }: Failure, { options }: RunRecord, env: Environment): Promise<boolean> {
    const hasRules = [options.allowedTools, options.disallowedTools].some((rules) => rules?.length);
    if (!hasRules || (code !== 'bad-settings' && code !== 'managed-policy')) return OWN_FAULTS.has(code);
    return (await checkAgent(this.parts.agent, env, this.context)) === null;
  }

  /** Marks a message as running. */
  private take(queued: RunRecord): RunRecord {
    const { store, clock } = this.context;
    const startedAt = clock.now().toISOString();
    const run: RunRecord = { ...queued, status: 'running', startedAt, sessionId: this.parts.agent.sessionId };
    store.flush();
    store.saveRun(run);
    this.parts.queue.remove(run.runId);
    return run;
  }
}
