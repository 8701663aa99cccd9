import { Cell } from '../../base/cell';
import type { AwayMode } from '../../sessions/config';
import type { Peer } from '../service';
import type { TerminalActivity } from './terminal-activity';
import type { Windows } from './windows';

const DEFAULT_AWAY_MS = 120_000;
/** Asking tmux starts a program, so terminals are looked at no more often than this. */
const LOOK_MS = 2000;

/** Whether the user is at this machine: at an editor's window or in a session's terminal, unless they say otherwise. */
export class Presence {
  readonly mode = new Cell<AwayMode>('auto');
  /** After how long each client that reaches the user elsewhere takes them for away. */
  readonly awayTimes = new Map<Peer, number>();
  private typedAt = 0;
  private lookedAt = 0;
  private looking: Promise<unknown> | undefined;

  constructor(
    private readonly windows: Pick<Windows, 'inactiveSince'>,
    private readonly terminals: Pick<TerminalActivity, 'lastAt'>,
  ) {}

  /** Goes by the client that takes the user for away soonest, since that one can reach them from then on. */
  async isAway(): Promise<boolean> {
    const afterMs = this.awayTimes.size > 0 ? Math.min(...this.awayTimes.values()) : DEFAULT_AWAY_MS;
    if (this.isLookDue(afterMs)) this.look();
    await this.looking;
    return this.judge(afterMs);
  }

  /** For a caller that asks again and again, and cannot wait: what a look finds counts from the next call on. */
  seemsAway(afterMs: number): boolean {
    if (this.isLookDue(afterMs)) this.look();
    return this.judge(afterMs);
  }

  private judge(afterMs: number): boolean {
    return this.mode.value === 'auto' ? this.inactiveMs() >= afterMs : this.mode.value === 'on';
  }

  /** Below zero while a window is in use. */
  private inactiveMs(): number {
    const since = this.windows.inactiveSince.value;
    return since === null ? -Infinity : Date.now() - Math.max(Date.parse(since), this.typedAt);
  }

  /** While the user is known to be here, the terminals have nothing to add until shortly before that runs out. */
  private isLookDue(afterMs: number): boolean {
    const isInDoubt = this.mode.value === 'auto' && this.inactiveMs() >= afterMs - LOOK_MS;
    return isInDoubt && Date.now() - this.lookedAt >= Math.min(LOOK_MS, afterMs / 2 || LOOK_MS);
  }

  private look(): void {
    this.lookedAt = Date.now();
    this.looking = this.terminals.lastAt().then((time) => (this.typedAt = Math.max(this.typedAt, time)));
  }
}
