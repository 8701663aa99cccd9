import { errorMessage, HailtreeError } from '../../base/errors';
import { Serial } from '../../base/serial';
import { wordingOf } from '../../claude/slash-commands';
import { userContent } from '../../claude/user-content';
import type { AgentContext } from '../context';
import type { AgentParts } from '../parts';
import type { Keeper } from '../process/keeper';
import { hasOwnRules, type RunOptions, type RunRecord } from '../records';
import { readAttached } from './inbox';

export function checkCanJoin(options: RunOptions): void {
  if (!options.plan && !hasOwnRules(options)) return;
  throw new HailtreeError(
    'usage',
    `A message with ${options.plan ? 'plan mode' : 'tool rules or a budget'} needs a turn of its own, so it cannot be sent into a running one. Let it wait in the queue.`,
  );
}

/** Offers messages to the running turn. Each stays queued until the CLI says that it has taken it up. */
export class Steering {
  /** What the present process has been sent, and has neither taken up nor dropped. */
  private readonly offered = new Set<string>();
  private readonly offers = new Serial();

  constructor(
    private readonly parts: AgentParts,
    private readonly keeper: Keeper,
    private readonly context: AgentContext,
  ) {}

  has(runId: string): boolean {
    return this.offered.has(runId);
  }

  /** Sends those that are to join a turn, if one runs. One that cannot be sent waits for its own, which tells why. */
  offer(): void {
    for (const runId of this.parts.queue.nowIds) {
      this.offers
        .run(() => this.send(runId))
        .catch((error: unknown) => this.context.log.warn(`Run ${runId} cannot join a turn: ${errorMessage(error)}`));
    }
  }

  /** Returns whether the CLI has let go of it. */
  async recall(runId: string): Promise<boolean> {
    // A process that ends lets go of all.
    const isDropped = (await this.keeper.cli?.stream.cancelMessage(runId).catch(() => true)) ?? true;
    if (isDropped) this.forget(runId);
    return isDropped;
  }

  /** Marks an offered message as running: in the turn of the run `joined`, or in its own. */
  take(runId: string, joined: string | null): RunRecord | undefined {
    const { store, clock } = this.context;
    const queued = this.offered.delete(runId) ? store.run(runId) : undefined;
    if (queued?.status !== 'queued') return undefined;
    const { sessionId } = this.parts.agent;
    const run: RunRecord = { ...queued, status: 'running', startedAt: clock.now().toISOString(), sessionId, joined };
    store.recordRun(run);
    this.parts.queue.remove(runId);
    return run;
  }

  takeFirst(): RunRecord | undefined {
    const [runId] = this.offered;
    return runId === undefined ? undefined : (this.take(runId, null) ?? this.takeFirst());
  }

  forget(runId: string): void {
    this.offered.delete(runId);
  }

  forgetAll(): void {
    this.offered.clear();
  }

  private async send(runId: string): Promise<void> {
    const { life, queue, transcripts } = this.parts;
    const canSend = (): boolean => life.is('working') && !this.offered.has(runId) && queue.runIds.includes(runId);
    const run = canSend() && this.context.store.run(runId);
    if (!run || (await transcripts.hasMessage(run))) return;
    const { text, verbatim } = wordingOf(run.prompt, this.keeper.cli?.commands ?? [], run.options);
    const content = await userContent(text, run.attachments, readAttached);
    const { cli } = this.keeper;
    if (!cli || !canSend()) return;
    // On disk first, so that after a crash it is looked for in the conversation before it is sent again.
    queue.amend(run, { offeredAt: run.options.offeredAt ?? this.context.clock.now().toISOString() });
    this.offered.add(runId);
    cli.stream.send({ uuid: runId, content, verbatim });
  }
}
