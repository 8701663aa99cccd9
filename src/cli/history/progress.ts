import { progressLabel } from '../../history/labels';
import type { Progress } from '../../history/types';

/** A wait that is over sooner needs no explaining. */
const QUIET_MS = 300;

/** Shows the indexing on stderr: in place on a terminal, and elsewhere as one line that says what the wait is for. */
export class ProgressLine {
  private readonly startedAt = Date.now();
  private shown: string | undefined;

  show(progress: Progress): void {
    const label = progressLabel(progress);
    if (Date.now() - this.startedAt < QUIET_MS || label === this.shown) return;
    if (isRedrawn()) process.stderr.write(`\r${label}`);
    else if (!this.shown) process.stderr.write(`Indexing ${Math.ceil(progress.total / 1e6)} MB of transcripts…\n`);
    this.shown = label;
  }

  clear(): void {
    if (this.shown && isRedrawn()) process.stderr.write('\r\x1b[K');
  }
}

function isRedrawn(): boolean {
  return process.stderr.isTTY && process.env.TERM !== 'dumb';
}
