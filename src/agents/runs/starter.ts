import type { Environment } from '../../base/paths';
import type { Failure } from '../../claude/turn-failures';
import { checkAgent } from '../check';
import type { AgentContext } from '../context';
import { type Plan, planProcess } from '../process/plan';
import type { AgentRecord, RunRecord } from '../records';
import type { Delivery, Driver } from './driver';
import type { Obstacle } from './obstacle';
import type { Queue, Waiting } from './queue';

const BACKGROUND_HOLD =
  'The next message needs a new process, with other rules or variables, and background tasks still run in this one. Stop ends them.';
const LOST_ENV = 'The variables that this message was sent with are gone, so it runs with only the basic ones.';
/** What keeps only one message from running. Anything else would meet the next one too. */
const OWN_FAULTS = new Set(['bad-attachment', 'budget', 'daily-budget']);

export interface Hold {
  reason: string;
  lookAgainMs?: number;
}

/** Takes an agent's next message from its queue to its CLI, and decides what becomes of one that cannot start. */
export class Starter {
  private current: { runId: string; controller: AbortController } | undefined;

  constructor(
    private readonly agent: AgentRecord,
    private readonly parts: { queue: Queue; driver: Driver; obstacle: Obstacle },
    private readonly context: AgentContext,
    private readonly onDidTake: () => void,
  ) {}

  /** Returns why the queue has to wait, if it has. */
  async startNext(): Promise<Hold | void> {
    const { queue, obstacle } = this.parts;
    const { first } = queue;
    const outcome = first && (await this.attempt(first));
    if (outcome !== 'obstructed') return outcome;
    // A command is not made to wait for a mend. In its own environment the cause may not even exist.
    const awaited = queue.find((runId) => this.isAwaited(runId));
    if (awaited) return this.attempt(awaited).then((other) => (other === 'obstructed' ? undefined : other));
    return { reason: obstacle.reason, lookAgainMs: obstacle.nextLook() };
  }

  /** Gives up the start of that message, or of any, and ends a process that was starting for it. */
  abort(runId?: string): void {
    if (!runId || this.current?.runId === runId) this.current?.controller.abort();
  }

  private async attempt(waiting: Waiting): Promise<Hold | 'obstructed' | void> {
    const { queue, driver, obstacle } = this.parts;
    const { runId, env } = waiting;
    const queued = this.context.store.run(runId);
    if (queued?.status !== 'queued') return queue.remove(runId);
    this.current = { runId, controller: new AbortController() };
    const { signal } = this.current.controller;

    let plan: Plan | undefined;
    let delivery: Delivery;
    try {
      plan = await planProcess(this.agent, queued, env, this.context.paths);
      if (signal.aborted || driver.turn) return;
      if (driver.mustWaitFor(plan)) return { reason: BACKGROUND_HOLD };
      if (!this.isAwaited(runId) && obstacle.stands(plan)) return 'obstructed';
      delivery = await driver.prepare(queued, plan, signal);
    } catch (error) {
      if (signal.aborted) return;
      const failure = this.context.explain('Starting a run', error);
      const fails = this.isAwaited(runId) || (await this.isOwnFault(failure, queued, env));
      if (signal.aborted || driver.turn) return;
      if (fails) return driver.refuse(this.take(queued), failure);
      obstacle.meet(failure, plan);
      return 'obstructed';
    }
    if (signal.aborted || !driver.canDeliver(delivery)) return;
    if (waiting.hasLostEnv) delivery.notes.push(LOST_ENV);
    if (waiting === queue.first || obstacle.stands(plan)) obstacle.clear();
    driver.deliver(this.take(queued), delivery);
  }

  private isAwaited(runId: string): boolean {
    return this.context.isAwaited(this.agent.name, runId);
  }

  /** The CLI does not say whether a rule that it rejects is the agent's or the run's, so it is asked without the run's. */
  private async isOwnFault({ code }: Failure, { options }: RunRecord, env: Environment): Promise<boolean> {
    const hasRules = [options.allowedTools, options.disallowedTools].some((rules) => rules?.length);
    if (!hasRules || (code !== 'bad-settings' && code !== 'managed-policy')) return OWN_FAULTS.has(code);
    return (await checkAgent(this.agent, env, this.context)) === null;
  }

  /** Marks a message as running. */
  private take(queued: RunRecord): RunRecord {
    const startedAt = new Date().toISOString();
    const run: RunRecord = { ...queued, status: 'running', startedAt, sessionId: this.agent.sessionId };
    this.context.store.flush();
    this.context.store.saveRun(run);
    this.parts.queue.remove(run.runId);
    this.onDidTake();
    return run;
  }
}
