import type { PROCESS_METHODS } from '../../api/sessions';
import { HailtreeError } from '../../base/errors';
import { endSession } from '../../sessions/end';
import { listSessions } from '../../sessions/list';
import { markId } from '../../sessions/marks';
import type { LiveSession } from '../../sessions/session';
import { findPane } from '../../sessions/tmux';
import type { RestoreMarks } from '../restore/marks';
import type { Peer, RunnerContext, Service } from '../service';

/** What an editor does by itself to a session's process on its own machine, for an editor on another. */
export function processService({ env }: RunnerContext, restoreMarks: RestoreMarks): Service<typeof PROCESS_METHODS> {
  async function find(sessionId: string, pid: number, { configDirs }: Peer): Promise<LiveSession | undefined> {
    return (await listSessions({ env, configDirs })).find((row) => row.pid === pid && markId(row) === sessionId);
  }

  return {
    handlers: {
      'session/in-tmux': async ({ sessionId, pid }, peer) =>
        Boolean((await find(sessionId, pid, peer)) && (await findPane(pid, peer.env))),
      'session/end': async ({ sessionId, pid, kill }, peer) => {
        const session = await find(sessionId, pid, peer);
        if (!session) return 'gone';
        if (session.origin === 'agent')
          throw new HailtreeError('session-of-agent', `This is the agent ${session.agent}. Stop that instead.`);
        const outcome = await endSession(session, peer.env, { kill });
        // A signal is also how a shutdown ends a session.
        if (outcome === 'ended' && session.sessionId) restoreMarks.set('settled', [session.sessionId]);
        return outcome;
      },
    },
  };
}
