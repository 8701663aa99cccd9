import { childrenOf } from '../../base/process-tree';
import type { ProcessLedger } from './ledger';

/** Looking is a few small reads on Linux, and a program to start elsewhere. */
const [FIRST_MS, SLOWEST_MS] = process.platform === 'linux' ? [15, 5000] : [300, 15_000];
const SLOWDOWN = 1.3;

/**
 * Keeps the ledger's list of one CLI's children. A tool runs in a session of its own, so it outlives a CLI that is
 * killed, and by then nothing tells whose it was.
 */
export class ToolTracker {
  private children: number[] = [];
  private timer: NodeJS.Timeout | undefined;
  private isEnded = false;

  constructor(
    private readonly pid: number,
    private readonly ledger: ProcessLedger,
  ) {}

  /** A tool may be about to start: looks soon, then ever more rarely. */
  expectTool(delay = FIRST_MS): void {
    clearTimeout(this.timer);
    if (this.isEnded) return;
    this.timer = setTimeout(() => {
      this.expectTool(Math.min(delay * SLOWDOWN, SLOWEST_MS));
      void this.look();
    }, delay).unref();
  }

  /** Kills the CLI, if it still runs, and what it leaves behind. */
  async end(): Promise<void> {
    this.isEnded = true;
    clearTimeout(this.timer);
    await this.ledger.end([this.pid, ...this.children]);
  }

  private async look(): Promise<void> {
    const found = await childrenOf(this.pid);
    // A CLI that has just died has no children any more, and those that it had are the ones to remember.
    if (this.isEnded || found.length === 0) return;
    const known = this.children;
    this.children = found;
    this.ledger.forget(known.filter((pid) => !found.includes(pid)));
    await this.ledger.add(found.filter((pid) => !known.includes(pid)));
  }
}
