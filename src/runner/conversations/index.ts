import type { CONVERSATION_METHODS, Snapshot, Source, WatchRequest } from '../../api/conversations';
import { Disposables } from '../../base/disposable';
import { sessionIdOf } from '../../claude/config-dir';
import { readPage, transcriptOf } from '../../history/pages';
import { watchTranscript } from '../../history/tail';
import type { AgentService } from '../agents';
import type { Peer, RunnerContext, Service } from '../service';
import { withAsks } from './past-asks';
import { cursorBefore, withRuns } from './past-runs';

/** Gives clients the conversations of agents and sessions, so that none has to read a transcript. */
export function conversationService(
  context: RunnerContext,
  { fleet, store, watchers }: AgentService,
): Service<typeof CONVERSATION_METHODS> {
  /** Each client's, by its id for them. */
  const watches = new Map<Peer, Map<string, Disposables>>();
  context.onDidDisconnect((peer) => {
    watches.get(peer)?.forEach((watch) => watch.dispose());
    watches.delete(peer);
  });

  function fileOf(source: Source, peer: Peer): string | null {
    return 'agent' in source
      ? fleet.get(source.agent).describe().transcript
      : transcriptOf(source, peer.configDirs, context.paths.home);
  }

  function watchAgent(typed: string, { id }: WatchRequest, watch: Disposables, peer: Peer): Snapshot {
    const snapshot = fleet.get(typed).snapshot({ withFailure: false });
    const { agent, running, queue, events } = snapshot;
    watch.add(
      watchers.add(agent.name, peer, ({ runId, events }) => peer.notify('conversation/events', { id, runId, events })),
    );
    watch.add(
      context.on('agent/reset', ({ name }) => name === agent.name && peer.notify('conversation/reset', { id })),
    );
    return { earlier: cursorBefore(snapshot, store), events, work: { agent, running, queue } };
  }

  return {
    start: () => store.asks.sweep(),
    handlers: {
      'conversation/page': async ({ of, ...request }, peer) => {
        const file = fileOf(of, peer);
        const read = await readPage(file, request);
        const page = { ...read, events: withAsks(read.events, sessionIdOf(file ?? ''), store.asks) };
        return 'agent' in of && request.before
          ? withRuns(page, request.before, fleet.get(of.agent).describe(), store)
          : page;
      },
      'conversation/watch': (request, peer) => {
        const { id, of, subagent } = request;
        const own = watches.get(peer) ?? new Map<string, Disposables>();
        watches.set(peer, own);
        const watch = new Disposables();
        own.get(id)?.dispose();
        own.set(id, watch);
        watch.defer(() => own.delete(id));
        if ('agent' in of && !subagent) return watchAgent(of.agent, request, watch, peer);
        return watchTranscript(fileOf(of, peer) ?? '', request, watch, peer.notify.bind(peer));
      },
      'conversation/unwatch': ({ id }, peer) => watches.get(peer)?.get(id)?.dispose(),
    },
  };
}
