import { PULSE_MS } from '../../api/follow';
import { Cell } from '../../base/cell';
import { Emitter } from '../../base/emitter';
import type { AwayMode } from '../../sessions/config';
import type { Peer } from '../service';
import type { TerminalActivity } from './terminal-activity';
import type { Windows } from './windows';

const DEFAULT_AWAY_MS = 120_000;
/** Asking tmux starts a program, so terminals are looked at no more often than this. */
const LOOK_MS = 2000;

/**
 * Whether the user is at this machine: at an editor's window, in a session's terminal, or at a machine that follows this
 * one, unless they say otherwise.
 */
export class Presence {
  readonly mode = new Cell<AwayMode>('auto');
  /** After how long each client that reaches the user elsewhere takes them for away. */
  readonly awayTimes = new Map<Peer, number>();
  private readonly moved = new Emitter();
  /** The user has come to a window, left the last one, or said where they are. */
  readonly onDidMove = this.moved.event;
  private typedAt = 0;
  /** Until when the user was, or is taken to be, at each follower. Those that have gone share `undefined`. */
  private readonly elsewhere = new Map<Peer | undefined, number>();
  private lookedAt = 0;
  private looking: Promise<unknown> | undefined;

  constructor(
    private readonly windows: Pick<Windows, 'inactiveSince'>,
    private readonly terminals: Pick<TerminalActivity, 'lastAt'>,
    readonly pulseMs = PULSE_MS,
  ) {
    for (const cell of [this.mode, windows.inactiveSince]) cell.onDidChange(() => this.moved.fire());
  }

  /** What another machine is told: how long nobody has used this one itself, or null while somebody does. */
  async idleMs(): Promise<number | null> {
    if (this.mode.value !== 'auto') return this.mode.value === 'off' ? null : Date.now();
    if (this.windows.inactiveSince.value === null) return null;
    if (Date.now() - this.lookedAt >= LOOK_MS) this.look();
    await this.looking;
    return Math.max(0, this.ownInactiveMs());
  }

  /** The same from a follower, or undefined when it has gone. A laptop may be closed at any time, so its word runs out. */
  noteElsewhere(follower: Peer, idleMs: number | null | undefined): void {
    const { elsewhere } = this;
    const now = Date.now();
    if (idleMs !== undefined)
      return void elsewhere.set(follower, idleMs === null ? now + 3 * this.pulseMs : now - idleMs);
    elsewhere.set(undefined, Math.max(elsewhere.get(undefined) ?? 0, Math.min(elsewhere.get(follower) ?? 0, now)));
    elsewhere.delete(follower);
  }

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
    return Math.min(this.ownInactiveMs(), Date.now() - Math.max(0, ...this.elsewhere.values()));
  }

  private ownInactiveMs(): number {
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
