import fs from 'node:fs';
import { checkAgent } from '../../agents/check';
import { SYSTEM_CLOCK } from '../../agents/clock';
import { type AgentContext, INSTALLED_CLAUDE, TIMINGS } from '../../agents/context';
import { Fleet } from '../../agents/fleet';
import type { HostedAgent } from '../../agents/hosted-agent';
import { distrust, realFolder } from '../../agents/place/trust';
import { ProcessLedger } from '../../agents/process/ledger';
import { AgentStore } from '../../agents/store';
import type { AgentEvents, Run, RunOrigin } from '../../api/agents';
import { keptDigest } from '../../api/deletion';
import type { Events } from '../../api/methods';
import { errorMessage, HailtreeError } from '../../base/errors';
import { foldAgentName } from '../../conversation/agent-name';
import { HistoryClient } from '../../history/client';
import { explainFailure } from '../failures';
import { checked, type Peer, type RunnerContext, type Service } from '../service';
import { COMPACT, DELETE, FOLDER, folderIn, FORK, messageIn, NAMED, newAgentIn, optionsIn, RUN, RUNS } from './params';

const MAX_UNKNOWN_KINDS = 100;

/** Puts the agents before every surface. */
export function agentService(runner: RunnerContext, timings = TIMINGS): Service {
  const { paths, log, asks } = runner;
  const watchers = new Map<string, Set<Peer>>();
  /** The shell's queued runs that each command has sent or asked after. */
  const followed = new WeakMap<Peer, Set<string>>();
  const unknownEvents = new Map<string, number>();
  const store = new AgentStore(runner.database, log);

  const context: AgentContext = {
    ...{ paths, log, asks, store, timings },
    claude: INSTALLED_CLAUDE,
    clock: SYSTEM_CLOCK,
    ledger: new ProcessLedger(paths, log),
    explain: (during, error) => explainFailure(during, error, runner),
    emit: (event, payload) => {
      if (event !== 'agent/events') return runner.broadcast(event, payload as Events[typeof event]);
      const batch = payload as AgentEvents['agent/events'];
      for (const peer of watchers.get(batch.agent) ?? []) peer.notify('agent/events', batch);
    },
    // That is what `hailtree run` does while it waits, in every version.
    isAwaited: (agent, runId) => [...(watchers.get(agent) ?? [])].some((peer) => followed.get(peer)?.has(runId)),
    countUnknown: (kind) => {
      const count = unknownEvents.get(kind) ?? 0;
      if (count === 0 && unknownEvents.size >= MAX_UNKNOWN_KINDS) return;
      if (count === 0) log.info(`Skipping stream events of the unknown kind ${kind}`);
      unknownEvents.set(kind, count + 1);
    },
  };
  const fleet = new Fleet(context);
  const named = (params: unknown): HostedAgent => fleet.get(checked(NAMED, params).name);
  const followedBy = (peer: Peer, run: Run): Run => {
    if (peer.surface === 'cli' && run.origin === 'cli' && run.status === 'queued')
      followed.set(peer, (followed.get(peer) ?? new Set<string>()).add(run.runId));
    return run;
  };
  runner.onDidUpdate((peer) => fleet.follow(peer));
  runner.onDidDisconnect((peer) => watchers.forEach((peers) => peers.delete(peer)));
  runner.on('agent/deleted', ({ name }) => watchers.delete(name));

  return {
    handlers: {
      'agent/create': (params, peer) => fleet.create(newAgentIn(params, peer), peer),
      'agent/list': () => fleet.list(),
      'agent/get': (params) => named(params).describe(),
      'agent/update': (params, peer) => {
        named(params).update(optionsIn(params, peer));
        return named(params).describe();
      },
      'agent/fork': (params, peer) => {
        const { name, newName } = checked(FORK, params);
        return fleet.fork(name, newName, peer);
      },
      'agent/delete': async (params, peer) => {
        const { name, confirmed, ...options } = checked(DELETE, params);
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
      'agent/clear': async (params) => {
        await named(params).clear();
        return named(params).describe();
      },
      'agent/compact': async (params, peer) =>
        followedBy(peer, await named(params).compact(checked(COMPACT, params).key, originOf(peer), peer)),
      'agent/stop': (params) => named(params).stop(),
      'agent/commands': (params) => named(params).agent.reported.commands ?? [],
      'agent/check': async (params, { env }) => ({ problem: await checkAgent(named(params).agent, env, context) }),
      'agent/diagnostics': () => ({ unknownEvents: Object.fromEntries(unknownEvents) }),
      'agent/watch': (params, peer) => {
        const worker = named(params);
        const { name } = worker.agent;
        watchers.set(name, (watchers.get(name) ?? new Set<Peer>()).add(peer));
        return worker.snapshot();
      },
      'agent/unwatch': (params, peer) => void watchers.get(foldAgentName(checked(NAMED, params).name))?.delete(peer),
      'agent/lend': (params) => named(params).lend(),
      'run/send': async (params, peer) => {
        const { agent, ...message } = messageIn(params, peer);
        return followedBy(peer, await fleet.get(agent).send(message, originOf(peer), peer, peer.surface === 'discord'));
      },
      'run/get': (params, peer) => followedBy(peer, fleet.run(checked(RUN, params).runId)),
      'run/list': (params) => {
        const { agent, limit } = checked(RUNS, params);
        return fleet.runsOf(agent, limit);
      },
      'run/stop': async (params) => {
        const { runId, agent } = fleet.run(checked(RUN, params).runId);
        await fleet.get(agent).stopRun(runId);
        return fleet.run(runId);
      },
      'folder/trusted': () => store.trustedFolders(),
      'folder/trust': (params, peer) => {
        store.trustFolder(realFolder(folderIn(params, peer)));
        return store.trustedFolders();
      },
      'folder/distrust': (params) => {
        distrust(checked(FOLDER, params).folder, store);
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

function originOf({ surface }: Peer): RunOrigin {
  return surface === 'hook' ? 'cli' : surface;
}
