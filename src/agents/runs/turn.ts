import type { Failure } from '../../claude/turn-failures';
import type { ConversationEvent } from '../../conversation/events';
import { formatDuration } from '../../conversation/labels';
import type { AgentContext } from '../context';
import type { RunRecord } from '../records';

/** How a run ends. */
export type Outcome = { status: 'completed' | 'stopped' } | { status: 'failed' | 'interrupted'; failure: Failure };

export const STOPPED: Outcome = { status: 'stopped' };

export interface SilenceListener {
  /** For how long the CLI has been quiet. Time spent waiting for a person does not count. */
  quietMs(): number;
  onSilence(notice: ConversationEvent): void;
  onStall(failure: Failure): void;
}

/** One stretch of the model's work. The runs that it serves share its text and its outcome. */
export class Turn {
  readonly ended: Promise<void>;
  /** The conversation is not the one that watchers and the process began with: it was cleared, or a terminal had it. */
  isConversationChanged = false;
  private resolve = (): void => undefined;
  private readonly startedAt: number;
  private readonly openTools = new Set<string>();
  private cancelCheck: () => void;
  private textId: string | undefined;
  private isSilent = false;
  private silences = 0;

  constructor(
    readonly runs: [RunRecord, ...RunRecord[]],
    private readonly context: Pick<AgentContext, 'clock' | 'timings'>,
    private readonly listener: SilenceListener,
  ) {
    this.ended = new Promise((resolve) => (this.resolve = resolve));
    this.startedAt = context.clock.elapsed();
    this.cancelCheck = this.checkLater();
  }

  /** The run that began it. The turn's events and asks go by its id, and it is charged what the turn spends. */
  get opener(): RunRecord {
    return this.runs[0];
  }

  serves(runId: string): boolean {
    return this.runs.some((run) => run.runId === runId);
  }

  /** Follows the text too, so that a run that is cut short still has what was said last. */
  observe(event: ConversationEvent): void {
    if (event.type === 'tool-call') this.openTools.add(event.id);
    if (event.type === 'tool-result') this.openTools.delete(event.id);
    if (event.type === 'retract') {
      for (const id of event.ids) this.openTools.delete(id);
      if (event.ids.some((id) => id === this.textId)) this.tell({ text: '' });
    }
    const isText = event.type === 'text' || (event.type === 'delta' && event.block === 'text');
    if (!isText || event.parent) return;
    const text = (event.type === 'delta' && event.id === this.textId ? this.opener.text : '') + event.text;
    this.tell({ text });
    this.textId = event.id;
  }

  /** Gives each of its runs these fields. */
  tell(fields: Partial<RunRecord>): void {
    for (const run of this.runs) Object.assign(run, fields);
  }

  finish(outcome: Outcome): void {
    this.cancelCheck();
    this.tell({ ...endedWith(outcome, this.context.clock.now()), durationMs: Math.round(this.ageMs) });
    this.resolve();
  }

  private get ageMs(): number {
    return this.context.clock.elapsed() - this.startedAt;
  }

  private checkLater(): () => void {
    return this.context.clock.after(this.context.timings.silence / 8, () => {
      this.cancelCheck = this.checkLater();
      this.checkSilence();
    });
  }

  private checkSilence(): void {
    const { timings } = this.context;
    const quietMs = Math.min(this.listener.quietMs(), this.ageMs);
    const wasSilent = this.isSilent;
    this.isSilent = quietMs >= timings.silence;
    const hasTool = this.openTools.size > 0;
    const silence = `Claude Code has been silent for ${formatDuration(quietMs)}`;
    if (this.isSilent && !wasSilent) {
      const text = `${silence}${hasTool ? ', while a tool runs' : ''}. Stop ends the run.`;
      this.listener.onSilence({
        type: 'notice',
        id: `${this.opener.runId}:silence:${++this.silences}`,
        kind: 'info',
        text,
      });
    } else if (quietMs >= timings.stall && !hasTool) {
      const message = `${silence}, so the run was ended. Check the connection, then send a message to go on.`;
      this.listener.onStall({ code: 'stalled', message });
    }
  }
}

/** The fields of a run that ends now. */
export function endedWith(outcome: Outcome, now: Date): Pick<RunRecord, 'status' | 'error' | 'errorCode' | 'endedAt'> {
  const failure = 'failure' in outcome ? outcome.failure : undefined;
  const endedAt = now.toISOString();
  return { status: outcome.status, error: failure?.message ?? null, errorCode: failure?.code ?? null, endedAt };
}
