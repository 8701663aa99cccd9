import type { Failure } from '../../claude/turn-failures';
import type { ConversationEvent } from '../../conversation/events';
import { formatDuration } from '../../conversation/labels';
import type { TIMINGS } from '../context';
import type { RunRecord } from '../records';

/** How a run ends. */
export type Outcome = { status: 'completed' | 'stopped' } | { status: 'failed' | 'interrupted'; failure: Failure };

export interface SilenceListener {
  /** For how long the CLI has been quiet. Time spent waiting for a person does not count. */
  quietMs(): number;
  onSilence(notice: ConversationEvent): void;
  onStall(failure: Failure): void;
}

/** A run in progress. */
export class Turn {
  /** The outcome that Hailtree has chosen, while the CLI is still to end its turn. */
  ending: Outcome | undefined;
  readonly ended: Promise<void>;
  private resolve = (): void => undefined;
  private readonly startedAt = performance.now();
  private readonly openTools = new Set<string>();
  private readonly timer: NodeJS.Timeout;
  private textId: string | undefined;
  private isSilent = false;
  private silences = 0;

  constructor(
    readonly run: RunRecord,
    private readonly timings: typeof TIMINGS,
    private readonly listener: SilenceListener,
  ) {
    this.ended = new Promise((resolve) => (this.resolve = resolve));
    this.timer = setInterval(() => this.checkSilence(), timings.silence / 8);
  }

  /** Follows the text too, so that a run that is cut short still has what was said last. */
  observe(event: ConversationEvent): void {
    if (event.type === 'tool-call') this.openTools.add(event.id);
    if (event.type === 'tool-result') this.openTools.delete(event.id);
    const isText = event.type === 'text' || (event.type === 'delta' && event.block === 'text');
    if (!isText || event.parent) return;
    this.run.text = (event.type === 'delta' && event.id === this.textId ? this.run.text : '') + event.text;
    this.textId = event.id;
  }

  finish(outcome: Outcome): void {
    clearInterval(this.timer);
    Object.assign(this.run, endedWith(outcome), { durationMs: Math.round(performance.now() - this.startedAt) });
    this.resolve();
  }

  private checkSilence(): void {
    const quietMs = Math.min(this.listener.quietMs(), performance.now() - this.startedAt);
    const wasSilent = this.isSilent;
    this.isSilent = quietMs >= this.timings.silence;
    const hasTool = this.openTools.size > 0;
    const silence = `Claude Code has been silent for ${formatDuration(quietMs)}`;
    if (this.isSilent && !wasSilent) {
      const text = `${silence}${hasTool ? ', while a tool runs' : ''}. Stop ends the run.`;
      this.listener.onSilence({
        type: 'notice',
        id: `${this.run.runId}:silence:${++this.silences}`,
        kind: 'info',
        text,
      });
    } else if (quietMs >= this.timings.stall && !hasTool) {
      const message = `${silence}, so the run was ended. Check the connection, then send a message to go on.`;
      this.listener.onStall({ code: 'stalled', message });
    }
  }
}

/** The fields of a run that ends now. */
export function endedWith(outcome: Outcome): Pick<RunRecord, 'status' | 'error' | 'errorCode' | 'endedAt'> {
  const failure = 'failure' in outcome ? outcome.failure : undefined;
  const endedAt = new Date().toISOString();
  return { status: outcome.status, error: failure?.message ?? null, errorCode: failure?.code ?? null, endedAt };
}
