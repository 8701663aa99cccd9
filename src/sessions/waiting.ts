import { isBlocked } from '../conversation/state';
import { callsForAttention } from './order';
import type { LiveSession } from './session';

/** The sessions that want a person, in the order to visit them: blocked before unread, the longest wait first. */
export function waitingSessions(sessions: LiveSession[]): LiveSession[] {
  const rank = ({ reason }: LiveSession): number => (isBlocked(reason) ? 0 : 1);
  const time = ({ since }: LiveSession): number => (since ? Date.parse(since) : Number.MAX_SAFE_INTEGER);
  return sessions
    .filter((session) => callsForAttention(session) || (session.unread && !session.snoozed))
    .sort((a, b) => rank(a) - rank(b) || time(a) - time(b) || a.pid - b.pid);
}

/** Names one wait of one session, alike in every window. The reason is left out: it can be refined a moment later. */
export function waitKey({ pid, since }: LiveSession): string {
  return `${pid}@${since}`;
}

/** A pause this long ends a round. */
const ROUND_MS = 30_000;

/** Going to a blocked session does not unblock it, so a round remembers which ones it has been to. */
export class Round {
  private readonly visited = new Set<string>();
  private steppedAt = -Infinity;

  next(sessions: LiveSession[], now = Date.now()): LiveSession | undefined {
    const waiting = waitingSessions(sessions);
    const isLeft = (session: LiveSession): boolean => !this.visited.has(waitKey(session));
    if (now - this.steppedAt > ROUND_MS || !waiting.some(isLeft)) this.visited.clear();
    this.steppedAt = now;
    const session = waiting.find(isLeft);
    if (session) this.visited.add(waitKey(session));
    return session;
  }
}
