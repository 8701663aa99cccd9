import type { Failure } from '../../claude/turn-failures';
import type { AgentContext } from '../context';
import type { Plan } from '../process/plan';

/** As multiples of the first wait. */
const SLOWEST_LOOK = 10;
const SLOWEST_START = 120;

/**
 * A cause that keeps an agent's messages from running and is not their own: no CLI, no sign-in, broken settings.
 * Looking at the files is cheap and done often. A CLI is started only when they have changed, or after a longer wait.
 */
export class Obstacle {
  private looks = 0;
  private starts = 0;
  private tried: { stamp: string; until: number; failure: Failure } | undefined;
  private cause: Failure | undefined;

  constructor(private readonly context: Pick<AgentContext, 'clock' | 'timings'>) {}

  get isMet(): boolean {
    return this.cause !== undefined;
  }

  /** Whether it took a message to find it, as it would to find that it has gone. */
  get costsAMessage(): boolean {
    return this.tried?.until === Infinity && this.tried.failure === this.cause;
  }

  get reason(): string {
    const retry = this.costsAMessage
      ? 'after a new sign-in or a change of settings, and are tried again at a message from the editor or Discord'
      : 'once that is mended';
    return `${this.cause?.message}\nQueued messages go on ${retry}. Each keeps the variables that it was sent with.`;
  }

  /** How long to wait before the next look. */
  nextLook(): number {
    return this.context.timings.recheck * Math.min(2 ** this.looks++, SLOWEST_LOOK);
  }

  /** `plan` is that of the CLI which failed to start, if it came to one. */
  meet(failure: Failure, plan?: Plan): void {
    const wait = plan ? this.context.timings.recheck * Math.min(2 ** this.starts++, SLOWEST_START) : 0;
    this.cause = failure;
    if (plan) this.tried = { stamp: plan.stamp, until: this.context.clock.elapsed() + wait, failure };
  }

  /** The API has refused the account. Only a message shows whether it still does, so time alone is no reason to try. */
  meetInRun(failure: Failure, plan: Plan): void {
    this.cause = failure;
    this.tried = { stamp: plan.stamp, until: Infinity, failure };
  }

  /** Whether trying `plan` now would only repeat the last try, whose failure is then the cause again. */
  stands(plan: Plan): boolean {
    if (this.tried?.stamp !== plan.stamp || this.context.clock.elapsed() >= this.tried.until) return false;
    this.cause = this.tried.failure;
    return true;
  }

  clear(): void {
    this.cause = this.tried = undefined;
    this.looks = this.starts = 0;
  }
}
