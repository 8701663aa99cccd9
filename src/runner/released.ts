// The methods of version 0.1.0 that newer ones have replaced, as adapters. Nothing else knows of them.
import type { RELEASED_METHODS } from '../api/released';
import { MAX_MESSAGE_BYTES } from '../api/wire';
import { HailtreeError } from '../base/errors';
import { foldAgentName } from '../conversation/agent-name';
import type { AgentService } from './agents';
import type { Listener } from './agents/watchers';
import type { Alerts } from './attention/alerts';
import type { Windows } from './attention/windows';
import { notTheBridge } from './bridge';
import type { Peer, RunnerContext, Service } from './service';

export function releasedService(
  context: RunnerContext,
  { agents, windows, alerts }: { agents: AgentService; windows: Windows; alerts: Alerts },
): Service<typeof RELEASED_METHODS> {
  const { fleet, store, watchers } = agents;
  /** One for each client, which tells these watches from those of `conversation/watch`. */
  const relays = new WeakMap<Peer, Listener>();
  const searches = new WeakMap<Peer, Map<number, (terminalPid: number | null) => void>>();
  let lastSearchId = 0;

  context.onDidConnect((peer) => {
    relays.set(peer, (batch) => peer.notify('agent/events', batch));
    if (peer.surface !== 'editor' || peer.answers.includes('window/terminal')) return;
    const open = new Map<number, (terminalPid: number | null) => void>();
    searches.set(peer, open);
    windows.terminalFinders.set(peer, (pid) => {
      const searchId = ++lastSearchId;
      peer.notify('terminal/find', { searchId, pid });
      return new Promise<number | null>((resolve) => open.set(searchId, resolve)).finally(() => open.delete(searchId));
    });
  });

  const unwatch = (name: string, peer: Peer): void =>
    watchers.removeIf(({ agent, listener }) => agent === foldAgentName(name) && listener === relays.get(peer));

  return {
    handlers: {
      'agent/watch': ({ name }, peer) => {
        const snapshot = fleet.get(name).snapshot();
        const relay = relays.get(peer);
        unwatch(name, peer);
        if (relay) watchers.add(snapshot.agent.name, peer, relay);
        return snapshot;
      },
      'agent/unwatch': ({ name }, peer) => unwatch(name, peer),
      'run/list': ({ agent, limit = -1 }) => {
        const { name } = fleet.get(agent).agent;
        if (store.textBytes(name, limit) > MAX_MESSAGE_BYTES) {
          const message = `The runs of ${name} are too long for one answer. Give a limit, or use run/summaries and run/get.`;
          throw new HailtreeError('too-large', message);
        }
        return fleet.runsOf(name, { limit }).map(({ runId }) => fleet.run(runId));
      },
      'attention/alert': (params, peer) => {
        for (const { key, inView } of params.alerts) {
          if (inView) alerts.settle(key);
          else alerts.offer(peer, key);
        }
      },
      'terminal/found': ({ searchId, terminalPid }, peer) => searches.get(peer)?.get(searchId)?.(terminalPid),
      'bridge/linked': () => Promise.reject(notTheBridge()),
    },
  };
}
