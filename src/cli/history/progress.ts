import { oneLine } from '../../conversation/safe-text';
import { ageOf, progressLabel, titleOf } from '../../history/labels';
import type { PastSession, Progress } from '../../history/types';

/** A wait that is over sooner needs no explaining. */
const QUIET_MS = 300;

const ROWS = 5;

/** Shows the indexing on stderr: in place on a terminal, with the newest sessions so far, and elsewhere as one line that says what the wait is for. */
export class ProgressLine {
  private readonly startedAt = Date.now();
  private shown: string | undefined;
  private rows = 0;

  show(progress: Progress): void {
    const label = progressLabel(progress);
    if (Date.now() - this.startedAt < QUIET_MS || label === this.shown) return;
    if (isRedrawn()) this.draw(progress.newest.slice(0, ROWS), label);
    else if (!this.shown) process.stderr.write(`Indexing ${Math.ceil(progress.total / 1e6)} MB of transcripts…\n`);
    this.shown = label;
  }

  clear(): void {
    if (this.shown && isRedrawn()) this.draw([], '');
  }

  private draw(newest: PastSession[], label: string): void {
    const lines = newest.map((session) => `${ageOf(session).padStart(4)}  ${oneLine(titleOf(session), 80)}\n`);
    const erase = `\r${'\x1b[A'.repeat(this.rows)}\x1b[J`;
    // Lines are cut rather than wrapped meanwhile, so that they can be counted.
    process.stderr.write(`${erase}\x1b[?7l${lines.join('')}${label}\x1b[?7h`);
    this.rows = lines.length;
  }
}

function isRedrawn(): boolean {
  return process.stderr.isTTY && process.env.TERM !== 'dumb';
}
