import { byStart, callsForAttention } from './order';
import type { Session } from './session';

/** The sessions that want a person, in the order to visit them: blocked before unread, the longest wait first. */
export function waitingSessions(sessions: Session[]): Session[] {
  const rank = ({ blocked }: Session): number => (blocked ? 0 : 1);
  const time = ({ since }: Session): number => (since ? Date.parse(since) : Number.MAX_SAFE_INTEGER);
  return sessions
    .filter((session) => callsForAttention(session) || (session.unread && !session.snoozed))
    .sort((a, b) => rank(a) - rank(b) || time(a) - time(b) || byStart(a, b));
}

/**
 * Names one wait of one session. The reason is left out: it can be refined a moment later. Discord's stored alerts and
 * the windows of version 0.1.0 name it by the pid, which an agent's wait outlasts and another machine may have too.
 */
export function waitKey({ key, machine, pid, origin, since }: Session): string {
  return `${origin === 'agent' || machine ? key : pid}@${since}`;
}

/** A pause this long ends a round. */
const ROUND_MS = 30_000;

/** Going to a blocked session does not unblock it, so a round remembers which ones it has been to. */
export class Round {
  private readonly visited = new Set<string>();
  private steppedAt = -Infinity;

  next(sessions: Session[], now = Date.now()): Session | undefined {
    const waiting = waitingSessions(sessions);
    const isLeft = (session: Session): boolean => !this.visited.has(waitKey(session));
    if (now - this.steppedAt > ROUND_MS || !waiting.some(isLeft)) this.visited.clear();
    this.steppedAt = now;
    const session = waiting.find(isLeft);
    if (session) this.visited.add(waitKey(session));
    return session;
  }
}
