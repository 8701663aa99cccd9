// Who gets a card, and in which order.
import type { Ask } from '../../conversation/asks';
import { waitsForAnswer } from '../../conversation/state';
import { drivingAgent, rowOfSession, type Session } from '../../sessions/session';
import { waitingSessions, waitKey } from '../../sessions/waiting';

/** An ask may have no row, as when its session is of an account that this window does not show. */
export type Wait = { id: string; since: string | null } & (
  { ask: Ask; session: Session | undefined; moreAsks: number } | { ask?: undefined; session: Session }
);

/** One for each session or agent, the longest first. So a new one comes last, and moves no other. */
export function waitsOf(sessions: Session[], asks: Ask[]): Wait[] {
  const waits = new Map<string, Wait>();
  for (const ask of asks) {
    const session = rowOfAsk(sessions, ask);
    const key = session?.key ?? ask.agent ?? ask.sessionId ?? ask.id;
    const first = waits.get(key);
    if (first?.ask) first.moreAsks++;
    else if (!session?.snoozed) waits.set(key, { id: ask.id, since: ask.createdAt, ask, session, moreAsks: 0 });
  }
  for (const session of waitingSessions(sessions)) {
    const { key, since, blocked, reason, openTool } = session;
    const id = [waitKey(session), ...(blocked ? [reason, openTool] : [])].join(' ');
    if (!waits.has(key)) waits.set(key, { id, since, session });
  }
  const time = ({ since }: Wait): number => (since ? Date.parse(since) : Number.MAX_SAFE_INTEGER);
  return [...waits.values()].sort((a, b) => time(a) - time(b));
}

export function rowOfAsk(sessions: Session[], { agent, sessionId }: Ask): Session | undefined {
  return agent ? sessions.find((each) => drivingAgent(each) === agent) : rowOfSession(sessions, sessionId);
}

/** Its row says that it asks for something, but no hook or agent has brought the request. */
export function lacksItsAsk({ ask, session }: Wait): boolean {
  return !ask && waitsForAnswer(session.reason);
}
