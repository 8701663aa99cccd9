import os from 'node:os';
import type { BRIDGE_METHODS } from '../../api/bridge';
import { isRunnerGone } from '../../api/runner-errors';
import { HailtreeError } from '../../base/errors';
import { oneLine } from '../../conversation/safe-text';
import { cleanToken, isDiscordId } from '../../discord-app/application';
import { chooseProxy, type ProxySettings } from '../../discord-app/proxy';
import { discordTimings } from '../../discord-app/timings';
import type { Peer, RunnerContext, Service } from '../service';
import { claimLogin, loadRecords, saveRecords } from './store';
import { Supervisor, type Wish } from './supervisor';

type Request = Pick<Wish, 'token' | 'settings'> & { proxy?: ProxySettings; keepRunning?: boolean };

/** Runs the Discord bridge while a client wants it, and keeps what the bridge has to remember. */
export function bridgeService(context: RunnerContext): Service<typeof BRIDGE_METHODS> {
  const { database } = context;
  const supervisor = new Supervisor(context);
  /** The connected clients that want the bridge. The last to ask decides how it runs. */
  const requests = new Map<Peer, Request>();
  /** The wish of a client that has gone, but asked to keep the bridge running. */
  let kept: Wish | undefined;
  let graceTimer: NodeJS.Timeout | undefined;

  function apply(retry = false): void {
    clearTimeout(graceTimer);
    const latest = [...requests].at(-1);
    supervisor.set(latest ? wishOf(...latest) : kept, retry);
  }

  function requireBridge(peer: Peer): void {
    if (peer !== supervisor.peer) throw notTheBridge();
  }

  supervisor.status.onDidChange((status) => context.broadcast('bridge/status', status));
  context.onDidUpdate((peer) => requests.has(peer) && apply());
  context.onDidDisconnect((peer) => {
    const request = requests.get(peer);
    if (!request) return;
    requests.delete(peer);
    if (request.keepRunning) kept = wishOf(peer, request);
    if (requests.size > 0 || kept) apply();
    else graceTimer = setTimeout(apply, discordTimings(peer.env).graceMs);
  });

  return {
    handlers: {
      'bridge/status': () => supervisor.status.value,
      'bridge/start': ({ token, proxy, keepRunning, retry, ...settings }, peer) => {
        checkUsers(settings.allowedUsers);
        settings.machineName = oneLine(settings.machineName, 60) || oneLine(os.hostname().replace(/\..*/, ''), 60);
        const request = { token: cleanToken(token), settings, proxy, keepRunning };
        requests.delete(peer);
        requests.set(peer, request);
        if (peer.surface === 'editor') kept = undefined;
        apply(retry);
        return supervisor.status.value;
      },
      'bridge/stop': (_, peer) => {
        // A `serve` that ends takes back its own wish, and not the one that the editor left.
        if (!requests.delete(peer) || peer.surface === 'editor') kept = undefined;
        apply();
        return supervisor.status.value;
      },
      'bridge/link': (params) => {
        const bridge = supervisor.peer;
        if (!bridge || supervisor.status.value.state !== 'online') throw notOnline();
        return bridge.request('bridge/link', params).catch((error: unknown) => {
          throw isRunnerGone(error) ? notOnline() : error;
        });
      },

      'bridge/attach': ({ pid }, peer) => supervisor.attach(pid, peer),
      'bridge/report': (report, peer) => {
        if (peer === supervisor.peer) supervisor.report(report);
      },
      'bridge/login': (_, peer) => {
        requireBridge(peer);
        return { waitMs: claimLogin(database, discordTimings(peer.env).loginGapMs) };
      },
      'bridge/records': ({ botId }, peer) => {
        requireBridge(peer);
        return loadRecords(database, botId);
      },
      'bridge/save': ({ botId, records }, peer) => {
        requireBridge(peer);
        saveRecords(database, botId, records);
      },
    },
    // With no client left to give the token to the next runner, this one has to stay.
    busy: () => kept !== undefined && supervisor.status.value.state !== 'failed',
    dispose: () => {
      clearTimeout(graceTimer);
      requests.clear();
      kept = undefined;
      return supervisor.dispose();
    },
  };
}

function wishOf({ env, configDirs }: Peer, { token, settings, proxy }: Request): Wish {
  return { token, settings, context: { env, configDirs }, proxy: chooseProxy(env, proxy) };
}

function checkUsers(ids: string[]): void {
  const wrong = ids.find((id) => !isDiscordId(id));
  if (wrong === undefined) return;
  throw new HailtreeError(
    'discord-bad-user',
    `"${oneLine(wrong, 40)}" is not a Discord user id. Turn on Developer Mode in Discord, then choose Copy User ID on the person.`,
  );
}

export function notTheBridge(): HailtreeError {
  return new HailtreeError('not-the-bridge', 'This call is for the Discord bridge.');
}

function notOnline(): HailtreeError {
  return new HailtreeError('bridge-not-online', 'The Discord bridge is not online. Run Set Up Discord, and try again.');
}
