import type { WindowReport } from '../../api/attention';
import { Cell } from '../../base/cell';
import type { Peer } from '../service';

/** The editor's windows, and whether a person is at one of them. */
export class Windows {
  readonly inactiveSince = new Cell<string | null>(new Date().toISOString());
  /** The window that a person turned to last comes last. */
  private readonly reports = new Map<Peer, WindowReport>();

  update(peer: Peer, report: WindowReport): void {
    const before = this.reports.get(peer);
    if ((report.focused && !before?.focused) || (isInUse(report) && !isInUse(before))) this.reports.delete(peer);
    this.reports.set(peer, report);
    this.reviewPresence();
  }

  remove(peer: Peer): void {
    this.reports.delete(peer);
    this.reviewPresence();
  }

  /** The window where a person is likeliest to look, of all or of `candidates`. */
  foremost(candidates?: ReadonlySet<Peer>): Peer | undefined {
    const open = [...this.reports].filter(([peer]) => candidates?.has(peer) ?? true);
    const best = open.findLast(([, report]) => isInUse(report)) ?? open.findLast(([, { focused }]) => focused);
    return (best ?? open.at(-1))?.[0];
  }

  /** The window that holds the first of `pids` that any holds. */
  holding(pids: number[]): { peer: Peer; name: string; pid: number } | undefined {
    for (const pid of pids) {
      for (const [peer, { name, pids: held }] of this.reports) if (held.includes(pid)) return { peer, name, pid };
    }
    return undefined;
  }

  private reviewPresence(): void {
    const isPresent = [...this.reports.values()].some(isInUse);
    const wasPresent = this.inactiveSince.value === null;
    if (isPresent !== wasPresent) this.inactiveSince.set(isPresent ? null : new Date().toISOString());
  }
}

function isInUse(report: WindowReport | undefined): boolean {
  return report !== undefined && report.focused && report.active;
}
