import fs from 'node:fs';
import { checkAgent, checkServers } from '../../agents/check';
import { type Clock, SYSTEM_CLOCK } from '../../agents/clock';
import { type AgentContext, INSTALLED_CLAUDE, TIMINGS } from '../../agents/context';
import { Fleet } from '../../agents/fleet';
import { distrust, realFolder } from '../../agents/place/trust';
import { ProcessLedger } from '../../agents/process/ledger';
import { AgentStore } from '../../agents/store';
import { readSentFile } from '../../agents/tools/sent-files';
import type { AGENT_METHODS, AgentEvents, RunOrigin } from '../../api/agents';
import { may } from '../../api/capabilities';
import { keptDigest } from '../../api/deletion';
import type { Events } from '../../api/methods';
import { errorMessage, HailtreeError } from '../../base/errors';
import { HistoryClient } from '../../history/client';
import { explainFailure } from '../failures';
import type { Peer, RunnerContext, Service } from '../service';
import { messageIn, newAgentIn, optionsIn } from './params';
import { Watchers } from './watchers';

const MAX_UNKNOWN_KINDS = 100;

export interface AgentService extends Service<typeof AGENT_METHODS> {
  fleet: Fleet;
  store: AgentStore;
  watchers: Watchers;
  clock: Clock;
}

/** Puts the agents before every surface. */
export function agentService(runner: RunnerContext, { timings = TIMINGS, clock = SYSTEM_CLOCK } = {}): AgentService {
  const { paths, log, asks } = runner;
  const watchers = new Watchers();
  const unknownEvents = new Map<string, number>();
  const store = new AgentStore(runner.database, log);

  const context: AgentContext = {
    paths,
    log,
    asks,
    store,
    timings,
    claude: INSTALLED_CLAUDE,
    clock,
    ledger: new ProcessLedger(paths, log),
    explain: (during, error) => explainFailure(during, error, runner),
    emit: (event, payload) => {
      if (event === 'agent/events') watchers.send(payload as AgentEvents['agent/events']);
      else runner.broadcast(event, payload as Events[typeof event]);
    },
    isAwaited: (agent, runId) => watchers.isAwaited(agent, runId),
    countUnknown: (kind) => {
      const count = unknownEvents.get(kind) ?? 0;
      if (count === 0 && unknownEvents.size >= MAX_UNKNOWN_KINDS) return;
      if (count === 0) log.info(`Skipping stream events of the unknown kind ${kind}`);
      unknownEvents.set(kind, count + 1);
    },
  };
  const fleet = new Fleet(context);
  runner.onDidUpdate((peer) => fleet.follow(peer));
  runner.onDidDisconnect((gone) => watchers.removeIf(({ peer }) => peer === gone));
  runner.on('agent/deleted', ({ name }) => watchers.removeIf(({ agent }) => agent === name));

  return {
    fleet,
    store,
    watchers,
    clock,
    handlers: {
      'agent/create': (request, peer) => fleet.create(newAgentIn(request, peer), peer),
      'agent/list': () => fleet.list(),
      'agent/get': ({ name }) => fleet.get(name).describe(),
      'agent/update': ({ name, ...options }, peer) => {
        fleet.get(name).update(optionsIn(options, peer));
        return fleet.get(name).describe();
      },
      'agent/fork': ({ name, newName }, peer) => fleet.fork(name, newName, peer),
      'agent/delete': async ({ name, confirmed, ...options }, peer) => {
        if (confirmed && confirmed !== keptDigest(await fleet.delete(name, { dryRun: true }, peer))) {
          const message =
            'Nothing was deleted: what would stay has changed since it was listed. Delete again for a new list.';
          throw new HailtreeError('deletion-changed', message);
        }
        const { configDir } = fleet.get(name).agent;
        const deletion = await fleet.delete(name, options, peer);
        if (!options.dryRun) await forgetDeletedTranscripts(runner, configDir);
        return deletion;
      },
      'agent/undo': ({ name, ...request }, { env }) => fleet.get(name).undo(request, env),
      'agent/clear': async ({ name }) => {
        await fleet.get(name).clear();
        return fleet.get(name).describe();
      },
      'agent/compact': async ({ name, key }, peer) =>
        watchers.noteInterest(peer, await fleet.get(name).compact(key, originOf(peer), peer)),
      'agent/stop': ({ name }) => fleet.get(name).stop(),
      'agent/commands': ({ name }) => fleet.get(name).agent.reported.commands ?? [],
      'agent/check': async ({ name, servers }, { env }) => {
        const { agent } = fleet.get(name);
        const problem = await checkAgent(agent, env, context);
        return { problem, ...(servers && !problem && { servers: await checkServers(agent, env, context) }) };
      },
      'agent/sent-file': ({ name, ...request }) => readSentFile(fleet.get(name).agent.name, request, context),
      'agent/diagnostics': () => ({ unknownEvents: Object.fromEntries(unknownEvents) }),
      'agent/lend': ({ name }) => fleet.get(name).lend(),
      'run/send': async (params, peer) => {
        const { agent, ...message } = messageIn(params, peer);
        const verbatim = !may(peer.surface, 'send-commands');
        return watchers.noteInterest(peer, await fleet.get(agent).send(message, originOf(peer), peer, { verbatim }));
      },
      'run/get': ({ runId }, peer) => watchers.noteInterest(peer, fleet.run(runId)),
      'run/summaries': ({ agent, ...range }) => fleet.runsOf(agent, range),
      'run/steer': ({ runId }) => {
        fleet.get(fleet.run(runId).agent).steer(runId);
        return fleet.run(runId);
      },
      'run/stop': async ({ runId, onlyIfQueued }) => {
        await fleet.get(fleet.run(runId).agent).stopRun(runId, { onlyIfQueued });
        return fleet.run(runId);
      },
      'folder/trusted': () => store.trustedFolders(),
      'folder/trust': ({ folder }) => {
        store.trustFolder(realFolder(folder));
        return store.trustedFolders();
      },
      'folder/distrust': ({ folder }) => {
        distrust(folder, store);
        return store.trustedFolders();
      },
    },
    start: () => fleet.recover(runner.env),
    republish: () => context.ledger.write(),
    busy: () => fleet.isBusy,
    dispose: async () => {
      await fleet.dispose();
      store.dispose();
    },
  };
}

/** The index of past sessions holds their text too, until somebody refreshes it. */
async function forgetDeletedTranscripts({ env, paths, bundles, log }: RunnerContext, configDir: string): Promise<void> {
  if (!fs.existsSync(paths.historyIndex)) return;
  const history = new HistoryClient(() => ({ env, configDirs: [configDir] }), bundles);
  await history
    .call('refresh')
    .catch((error: unknown) => log.warn(`The history was not refreshed: ${errorMessage(error)}`));
  history.dispose();
}

export function originOf({ surface }: Peer): RunOrigin {
  return surface === 'editor' || surface === 'discord' ? surface : 'cli';
}
