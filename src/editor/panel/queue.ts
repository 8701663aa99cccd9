import type { Run } from '../../api/agents';
import { oneLine } from '../../conversation/safe-text';
import type { FromPage, Queued } from '../../webview/messages';
import type { Host } from '../host';
import type { Composer } from './composer';
import type { Page } from './page';

/** The editor's half of the list of an agent's messages that wait. */
export class Queue {
  private runs: Run[] = [];
  private isTurnRunning = false;
  /** A second click must not put the text into the box twice. */
  private readonly withdrawing = new Set<string>();

  constructor(
    private readonly host: Host,
    private readonly page: Page,
    private readonly composer: Composer,
  ) {
    page.onMessage((message) => this.handle(message));
  }

  set(runs: Run[], isTurnRunning: boolean): void {
    [this.runs, this.isTurnRunning] = [runs, isTurnRunning];
    this.page.post({ type: 'queue', queue: runs.map((run) => this.shown(run)) });
  }

  track(run: Run, isTurnRunning: boolean): void {
    const runs = this.runs.filter(({ runId }) => runId !== run.runId);
    if (run.status === 'queued') runs.push(run);
    this.set(
      runs.sort((a, b) => a.createdAt.localeCompare(b.createdAt)),
      isTurnRunning,
    );
  }

  private shown({ runId, prompt, attachments, plan, now }: Run): Queued {
    const canJoin = this.isTurnRunning && !plan;
    return {
      runId,
      prompt: oneLine(prompt, 300),
      attachments: attachments.length,
      plan,
      now: canJoin ? (now ? 'waiting' : 'offered') : undefined,
    };
  }

  private async handle(message: FromPage): Promise<unknown> {
    if (message.type === 'withdraw') return this.withdraw(message.runId, message.edit);
    return (
      message.type === 'steer' &&
      this.has(message.runId) &&
      this.host.runner.call('run/steer', { runId: message.runId })
    );
  }

  private has(id: string): boolean {
    return this.runs.some(({ runId }) => runId === id);
  }

  private async withdraw(runId: string, isWantedBack: boolean): Promise<void> {
    if (!this.has(runId) || this.withdrawing.has(runId)) return;
    this.withdrawing.add(runId);
    try {
      const runner = await this.host.runner.connect();
      // For a runner that lacks it, the look at the queue above is the only guard against stopping a turn.
      const onlyIfQueued = runner.greeting?.features?.['run/stop']?.includes('onlyIfQueued') || undefined;
      const run = await runner.call('run/stop', { runId, onlyIfQueued });
      if (run.startedAt) this.composer.complain('Too late to withdraw: the agent has taken that message up.');
      else if (isWantedBack) this.composer.takeBack(run);
    } finally {
      this.withdrawing.delete(runId);
    }
  }
}
