import type { Environment } from '../../base/paths';
import type { Failure } from '../../claude/turn-failures';
import { checkAgent } from '../check';
import type { AgentContext } from '../context';
import { type Plan, planProcess } from '../process/plan';
import type { AgentRecord, RunRecord } from '../records';
import type { Delivery, Driver } from './driver';
import type { Obstacle } from './obstacle';
import type { Queue } from './queue';

const BACKGROUND_HOLD =
  'The next message needs a new process, with other rules or variables, and background tasks still run in this one. Stop ends them.';
const LOST_ENV = 'The variables that this message was sent with are gone, so it runs with only the basic ones.';
/** What keeps only one message from running. Anything else would meet the next one too. */
const OWN_FAULTS = new Set(['bad-attachment', 'budget', 'daily-budget']);

export interface Hold {
  reason: string;
  lookAgainMs?: number;
}

/** Takes an agent's first message from its queue to its CLI, and decides what becomes of one that cannot start. */
export class Starter {
  constructor(
    private readonly agent: AgentRecord,
    private readonly parts: { queue: Queue; driver: Driver; obstacle: Obstacle },
    private readonly context: AgentContext,
    private readonly onDidTake: () => void,
  ) {}

  /** Returns why the queue has to wait, if it has. `signal` says that the message is no longer wanted. */
  async startFirst(signal: AbortSignal): Promise<Hold | void> {
    const { queue, driver, obstacle } = this.parts;
    const waiting = queue.first;
    if (!waiting || signal.aborted) return;
    const queued = this.context.store.run(waiting.runId);
    if (queued?.status !== 'queued') return queue.remove(waiting.runId);

    let plan: Plan | undefined;
    let delivery: Delivery;
    try {
      plan = await planProcess(this.agent, queued, waiting.env, this.context.paths);
      if (signal.aborted || driver.turn) return;
      if (driver.mustWaitFor(plan)) return { reason: BACKGROUND_HOLD };
      if (obstacle.stands(plan)) return this.holdForObstacle();
      delivery = await driver.prepare(queued, plan, signal);
    } catch (error) {
      if (signal.aborted) return;
      const failure = this.context.explain('Starting a run', error);
      const isOwn = await this.isOwnFault(failure, queued, waiting.env);
      if (signal.aborted || driver.turn) return;
      if (isOwn) return driver.refuse(this.take(queued), failure);
      obstacle.meet(failure, plan);
      return this.holdForObstacle();
    }
    if (signal.aborted || !driver.canDeliver(delivery)) return;
    if (waiting.hasLostEnv) delivery.notes.push(LOST_ENV);
    obstacle.clear();
    driver.deliver(this.take(queued), delivery);
  }

  /** The CLI does not say whether a rule that it rejects is the agent's or the run's, so it is asked without the run's. */
  private async isOwnFault({ code }: Failure, { options }: RunRecord, env: Environment): Promise<boolean> {
    const hasRules = [options.allowedTools, options.disallowedTools].some((rules) => rules?.length);
    if (code !== 'bad-settings' || !hasRules) return OWN_FAULTS.has(code);
    return (await checkAgent(this.agent, env, this.context)) === null;
  }

  /** Fails the runs that a command waits for, wherever they are in the queue. */
  private holdForObstacle(): Hold | void {
    const { queue, driver, obstacle } = this.parts;
    const { failure } = obstacle;
    if (!failure) return;
    const [first, ...others] = queue.runs();
    if (first && this.context.isAwaited(first)) return driver.refuse(this.take(first), failure);
    const earlier = `Earlier messages wait for that too; \`hailtree stop ${this.agent.name}\` withdraws them.`;
    for (const run of others.filter((other) => this.context.isAwaited(other))) {
      driver.refuse(this.take(run), { code: failure.code, message: `${failure.message}\n${earlier}` });
    }
    return { reason: obstacle.reason, lookAgainMs: obstacle.nextLook() };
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
