import type { Disposable } from '../../base/disposable';
import type { Peer } from '../service';
import type { Windows } from './windows';

/** Long enough for every window to report, and for sessions that stop together to share a notification. */
const GATHER_MS = 1200;
const REMEMBERED_KEYS = 2000;

/** Gathers the alerts that windows report, and hands each to one window, once. */
export class Alerts implements Disposable {
  private readonly settled = new Set<string>();
  /** Only a window that reported is told: another may have this kind silenced. */
  private readonly reporters = new Map<string, Set<Peer>>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly windows: Windows,
    private readonly gatherMs = GATHER_MS,
  ) {}

  report(peer: Peer, key: string, inView: boolean): void {
    if (this.settled.has(key)) return;
    if (inView) return this.settle(key);
    this.reporters.set(key, (this.reporters.get(key) ?? new Set<Peer>()).add(peer));
    this.timer ??= setTimeout(() => this.deliver(), this.gatherMs);
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private deliver(): void {
    this.timer = undefined;
    const groups = new Map<Peer, string[]>();
    for (const [key, peers] of [...this.reporters]) {
      const peer = this.windows.foremost(peers);
      // If its windows have closed, the key stays free for one that was only reloading.
      if (!peer) continue;
      groups.set(peer, [...(groups.get(peer) ?? []), key]);
      this.settle(key);
    }
    this.reporters.clear();
    for (const [peer, keys] of groups) peer.notify('attention/notify', { keys });
  }

  private settle(key: string): void {
    this.reporters.delete(key);
    this.settled.add(key);
    const [oldest] = this.settled;
    if (oldest !== undefined && this.settled.size > REMEMBERED_KEYS) this.settled.delete(oldest);
  }
}
