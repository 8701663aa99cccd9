import { figuresLabel, overlapLabel } from '../../client/work-labels';
import { bareId } from '../../conversation/machines';
import { drivingAgent, type Session } from '../../sessions/session';
import { type Bridge, mayShow } from '../bridge';
import { literal } from '../text/markdown';

/** Whom a listing may name, and whose work it may tell of. */
export interface Company {
  agents: string[];
  sessions: Session[];
}

export async function companyOf({ runner }: Bridge, sessions: Session[]): Promise<Company> {
  return { agents: (await runner.call('agent/list')).map(({ name }) => name), sessions };
}

/** `+12 −3` and `overlaps api`, for the line of a session or an agent. `agent` is null for a terminal session. */
export function workFacts(
  bridge: Bridge,
  company: Company,
  agent: string | null,
  { changes, overlaps = [] }: Pick<Session, 'changes' | 'overlaps'>,
): string[] {
  if (!mayShow(bridge, { workOf: agent, among: company.sessions })) return [];
  const others = overlaps.map((overlap) => ({ ...overlap, name: otherName(bridge, company, overlap.id) }));
  return [changes?.files ? figuresLabel(changes) : '', literal(overlapLabel(others), 200)].filter(Boolean);
}

/** What to call the agent with this name, or the session with this id. A title is a session's text. */
export function otherName(bridge: Bridge, { agents, sessions }: Company, id: string): string {
  if (agents.includes(id)) return id;
  const session = sessions.find(({ sessionId }) => sessionId === id);
  const title = mayShow(bridge, 'transcript') && session?.title;
  return (session && drivingAgent(session)) ?? (title || `session ${bareId(id).slice(0, 8)}`);
}
