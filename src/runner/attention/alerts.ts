import type { Disposable } from '../../base/disposable';
import type { Peer } from '../service';
import type { Windows } from './windows';

/** Long enough for every window to report, and for sessions that stop together to share a notification. */
const GATHER_MS = 1200;
/** How many gatherings an alert waits for the foremost window. That one may be slow, or have this kind silenced. */
const MAX_ROUNDS = 4;
const REMEMBERED_KEYS = 2000;

/** Gathers the alerts that windows report, and hands each to one window, once. */
export class Alerts implements Disposable {
  private readonly settled = new Set<string>();
  private readonly pending = new Map<string, { reporters: Set<Peer>; rounds: number }>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly windows: Windows,
    private readonly gatherMs = GATHER_MS,
  ) {}

  report(peer: Peer, key: string, inView: boolean): void {
    if (this.settled.has(key)) return;
    if (inView) return this.settle(key);
    const alert = this.pending.get(key) ?? { reporters: new Set<Peer>(), rounds: 0 };
    alert.reporters.add(peer);
    this.pending.set(key, alert);
    this.gather();
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private gather(): void {
    this.timer ??= setTimeout(() => this.deliver(), this.gatherMs);
  }

  private deliver(): void {
    this.timer = undefined;
    const groups = new Map<Peer, string[]>();
    for (const [key, alert] of this.pending) {
      const peer = this.windows.foremost(alert.reporters);
      if (peer !== this.windows.foremost() && ++alert.rounds < MAX_ROUNDS) continue;
      this.pending.delete(key);
      // If its windows have closed, the key stays free for one that was only reloading.
      if (!peer) continue;
      groups.set(peer, [...(groups.get(peer) ?? []), key]);
      this.settle(key);
    }
    if (this.pending.size > 0) this.gather();
    for (const [peer, keys] of groups) peer.notify('attention/notify', { keys });
  }

  private settle(key: string): void {
    this.pending.delete(key);
    this.settled.add(key);
    const [oldest] = this.settled;
    if (oldest !== undefined && this.settled.size > REMEMBERED_KEYS) this.settled.delete(oldest);
  }
}
