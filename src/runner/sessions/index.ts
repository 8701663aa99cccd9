import { publicRun } from '../../agents/records';
import type { Agent } from '../../api/agents';
import type { SESSION_METHODS } from '../../api/sessions';
import { errorMessage } from '../../base/errors';
import { listedRun } from '../../conversation/run-events';
import type { AgentService } from '../agents';
import type { RunnerContext, Service } from '../service';
import type { AgentNews } from './agent-rows';
import { MarksFile } from './marks-file';
import { SeenSessions } from './seen';
import { SessionWatcher } from './watcher';

export interface SessionService extends Service<typeof SESSION_METHODS> {
  watcher: SessionWatcher;
}

/** Gives every client the same sessions, and keeps their marks. */
export function sessionService(context: RunnerContext, { fleet, store }: AgentService): SessionService {
  const marks = new MarksFile(context.paths.marks);
  const seen = new SeenSessions(context.database);
  const agents = new Map<string, AgentNews>();
  const watcher = new SessionWatcher(context, () => [...agents.values()], seen);
  let publishing: NodeJS.Immediate | undefined;

  /** The events of one step of an agent come together, and only their sum is a state to show. */
  function publishSoon(): void {
    publishing ??= setImmediate(() => {
      publishing = undefined;
      const sessions = [...agents].flatMap(([name, { agent }]) =>
        agent.sessionId ? [[agent.sessionId, name] as const] : [],
      );
      writeMarks(() => marks.setAgents(Object.fromEntries(sessions)));
      watcher.publish();
    });
  }

  function writeMarks(write: () => void): void {
    try {
      write();
    } catch (error) {
      context.log.warn(`The marks of the agents' sessions were not written: ${errorMessage(error)}`);
    }
  }

  function follow(agent: Agent): void {
    const known = agents.get(agent.name);
    const [last] = known ? [] : store.endedRunStarts(agent.name, 1);
    agents.set(agent.name, { agent, run: last ? listedRun(publicRun(last)) : known?.run });
    publishSoon();
  }

  context.onDidDisconnect((peer) => watcher.unwatch(peer));
  context.on('agent/changed', follow);
  context.on('agent/deleted', ({ name }) => agents.delete(name) && publishSoon());
  context.on('run/changed', (run) => {
    const news = agents.get(run.agent);
    if (!news || !run.startedAt || !run.endedAt) return;
    news.run = listedRun(run);
    publishSoon();
  });
  // Whoever went on with the conversation in a terminal has seen its last answer.
  context.on('agent/reset', ({ name }) => {
    const { sessionId, endedAt } = agents.get(name)?.run ?? {};
    if (sessionId && endedAt) writeMarks(() => marks.markRead([{ sessionId, since: endedAt }]));
  });

  return {
    watcher,
    handlers: {
      'session/watch': (wish, peer) => watcher.watch(peer, wish),
      'session/seen': () => seen.list(),
      'attention/read': ({ waits }) => marks.markRead(waits),
      'attention/snooze': ({ snoozed, ...wait }) => (snoozed ? marks.snooze(wait) : marks.wake(wait.sessionId)),
    },
    start: () => {
      fleet.list().forEach(follow);
      publishSoon();
    },
    dispose: () => {
      clearImmediate(publishing);
      watcher.dispose();
    },
  };
}
