import type { Agent } from '../../api/agents';
import type { Found } from '../../api/sessions';
import { HailtreeError } from '../../base/errors';
import { foldAgentName } from '../../conversation/agent-name';
import { oneLine } from '../../conversation/safe-text';
import { storedSessions } from '../../history/archive/kept';
import type { Scope } from '../../history/types';
import type { Session } from '../../sessions/session';
import { withId } from '../../sessions/session-id';
import type { Peer, RunnerContext } from '../service';

/** Where a client's past sessions are. */
export function scopeOf({ paths }: RunnerContext, { configDirs }: Peer): Scope {
  return { home: paths.home, configDirs };
}

export function findTarget(typed: string, agents: Agent[], rows: Session[], { home, configDirs }: Scope): Found {
  const agent = agents.find(({ name }) => name === foldAgentName(typed));
  if (agent) {
    const { name, sessionId, transcript } = agent;
    return { agent: name, sessionId, transcript, session: rows.find((row) => row.agent === name) ?? null };
  }
  // As in `reply`, a start that fits one live session names that one, whatever lies in the past.
  const [session = null] = withId(rows, typed);
  const [{ sessionId = null, transcript = null } = {}] = session
    ? [session]
    : withId(storedSessions(home, configDirs), typed);
  if (sessionId) return { agent: null, sessionId, transcript, session };
  throw new HailtreeError(
    'session-not-found',
    `"${oneLine(typed, 40)}" is neither an agent's name nor the start of a session's id (4 characters at least).`,
  );
}
