import type { AskBoard } from '../../agents/ask-board';
import type { AwayRules, Due, WindowReport } from '../../api/attention';
import type { Disposable } from '../../base/disposable';
import { waitsForAnswer } from '../../conversation/state';
import { alertKind } from '../../sessions/alerts';
import type { Session } from '../../sessions/session';
import { waitingSessions, waitKey } from '../../sessions/waiting';
import type { Machines } from '../machines/machines';
import type { Peer } from '../service';
import type { SessionWatcher } from '../sessions/watcher';
import type { Presence } from './presence';
import type { Windows } from './windows';

/** Long enough for sessions that stop together to share a notification, and for a hook to bring a session's ask. */
const GATHER_MS = 1200;
/** Delays and absence run out with no event. */
const TICK_MS = 250;
const REMEMBERED_KEYS = 2000;

export interface AlertSources {
  sessions: Pick<SessionWatcher, 'sessionsOf'>;
  asks: Pick<AskBoard, 'list'>;
  windows: Windows;
  presence: Pick<Presence, 'seemsAway' | 'mode'>;
  machines: Pick<Machines, 'gather' | 'find'>;
}

/** A wait as one client has met it. */
interface Met {
  at: number;
  /** An ask has spoken for it. Its session may still look blocked for a moment after that is settled. */
  isCovered: boolean;
}

/**
 * Decides who is alerted of what. At the desk, one window is notified of each wait, once. Away from it, a client is
 * kept told of all that has waited long enough, since what it has posted outlasts the runner.
 */
export class Alerts implements Disposable {
  private readonly met = new WeakMap<Peer, Map<string, Met>>();
  private readonly notified = new Set<string>();
  /** The windows that would show each wait that is being gathered. */
  private readonly offers = new Map<string, Set<Peer>>();
  private readonly away = new Map<Peer, { rules: AwayRules; told: string }>();
  private gathering: NodeJS.Timeout | undefined;
  private ticking: NodeJS.Timeout | undefined;

  constructor(
    private readonly sources: AlertSources,
    private readonly gatherMs = GATHER_MS,
  ) {}

  /** To be called whenever a source has changed. */
  review(): void {
    for (const [window, { alerts }] of this.sources.windows.reports) if (alerts) this.findNews(window, alerts);
    for (const [peer, client] of this.away) {
      const due = this.dueFor(peer, client.rules);
      if (JSON.stringify(due) !== client.told) peer.notify('attention/due', due);
      client.told = JSON.stringify(due);
    }
  }

  followAway(peer: Peer, rules: AwayRules): Due {
    const due = this.dueFor(peer, rules);
    this.away.set(peer, { rules, told: JSON.stringify(due) });
    this.ticking ??= setInterval(() => this.review(), TICK_MS);
    return due;
  }

  remove(peer: Peer): void {
    if (!this.away.delete(peer) || this.away.size > 0) return;
    clearInterval(this.ticking);
    this.ticking = undefined;
  }

  /** The window would show this wait. */
  offer(window: Peer, key: string): void {
    if (this.notified.has(key)) return;
    this.offers.set(key, (this.offers.get(key) ?? new Set<Peer>()).add(window));
    this.gathering ??= setTimeout(() => this.notify(), this.gatherMs);
  }

  /** No window is notified of this wait any more. */
  settle(key: string): void {
    this.offers.delete(key);
    this.notified.add(key);
    const [oldest] = this.notified;
    if (oldest !== undefined && this.notified.size > REMEMBERED_KEYS) this.notified.delete(oldest);
  }

  dispose(): void {
    clearTimeout(this.gathering);
    clearInterval(this.ticking);
  }

  /** A wait that is snoozed or silenced when it is met is no news later either. */
  private findNews(window: Peer, { reasons, since }: NonNullable<WindowReport['alerts']>): void {
    const known = this.met.get(window);
    for (const [session] of this.meet(window)) {
      const isRecent = this.byOwnClock(session.since, session.machine) >= Date.parse(since);
      const isWanted = !session.snoozed && reasons.includes(alertKind(session)) && isRecent;
      if (isWanted && !known?.has(waitKey(session))) this.offer(window, waitKey(session));
    }
  }

  private notify(): void {
    this.gathering = undefined;
    const groups = new Map<Peer, string[]>();
    for (const [key, windows] of this.offers) {
      const window = this.sources.windows.foremost(windows);
      this.offers.delete(key);
      // If its windows have closed, the key stays free for one that was only reloading.
      if (!window) continue;
      groups.set(window, [...(groups.get(window) ?? []), key]);
      this.settle(key);
    }
    for (const [window, keys] of groups) window.notify('attention/notify', { keys });
  }

  private dueFor(peer: Peer, { awayAfterSeconds, alertAfterSeconds, showsTerminalAsks }: AwayRules): Due {
    const { presence, machines } = this.sources;
    const isAway = presence.seemsAway(awayAfterSeconds * 1000);
    const isOursToAnnounce = (machine: string | null): boolean => !machines.find(machine)?.mirror.standing.hasBridge;
    // The user may be typing there, from a terminal here that Hailtree does not see.
    const isAwayFrom = (machine: string | null): boolean =>
      isAway &&
      (presence.mode.value === 'on' || hasPassed(awayAfterSeconds * 1000, machines.find(machine)?.usedAt ?? 0));
    const asks = [...this.sources.asks.list(), ...machines.gather(peer, (mirror) => mirror.asks.values())].filter(
      ({ agent, machine }) => (agent || showsTerminalAsks) && isOursToAnnounce(machine),
    );
    const waits = this.meet(peer).flatMap(([session, met]) => {
      const { sessionId, machine, origin, reason, since, snoozed } = session;
      met.isCovered ||= asks.some((ask) => sessionId && ask.sessionId === sessionId);
      // The registry may tell of an ask before the ask itself does. An agent's is sure to come.
      const mayBeCovered =
        waitsForAnswer(reason) && (origin === 'agent' || (showsTerminalAsks && !hasPassed(this.gatherMs, met.at)));
      const hasWaited = hasPassed(alertAfterSeconds * 1000, since ? this.byOwnClock(since, machine) : met.at);
      const isUntold = isOursToAnnounce(machine) && !met.isCovered && !mayBeCovered;
      return isAwayFrom(machine) && hasWaited && !snoozed && isUntold ? waitKey(session) : [];
    });
    const dueAsks = asks.filter(({ createdAt, machine }) =>
      hasPassed(alertAfterSeconds * 1000, this.byOwnClock(createdAt, machine)),
    );
    return { isAway, waits, asks: dueAsks.map(({ id }) => id) };
  }

  private byOwnClock(time: string | null, machine: string | null): number {
    return Date.parse(time ?? '') - (this.sources.machines.find(machine)?.aheadMs ?? 0);
  }

  /** The client's sessions that wait or are snoozed. Waits that are over are forgotten. */
  private meet(peer: Peer): [Session, Met][] {
    const own = this.sources.sessions.sessionsOf(peer);
    if (!own) return [];
    const sessions = [...own, ...this.sources.machines.gather(peer, (mirror) => mirror.sessions.values())];
    const known = this.met.get(peer);
    const waits = [...waitingSessions(sessions), ...sessions.filter(({ snoozed }) => snoozed)].map(
      (session): [Session, Met] => [session, known?.get(waitKey(session)) ?? { at: Date.now(), isCovered: false }],
    );
    this.met.set(peer, new Map(waits.map(([session, met]) => [waitKey(session), met])));
    return waits;
  }
}

function hasPassed(ms: number, since: number): boolean {
  return Date.now() - since >= ms;
}
