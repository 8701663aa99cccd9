import os from 'node:os';
import * as z from 'zod/mini';
import { HailtreeError } from '../../base/errors';
import { oneLine } from '../../conversation/safe-text';
import { cleanToken, isDiscordId } from '../../setup/discord';
import { discordTimings } from '../../setup/discord-timings';
import { checked, type Peer, type RunnerContext, type Service } from '../service';
import { claimLogin, loadRecords, saveRecords } from './store';
import { Supervisor, type Wish } from './supervisor';

const SECONDS = z.number().check(z.gte(0));
const REQUEST = z.object({
  token: z.string(),
  keepRunning: z._default(z.boolean(), false),
  retry: z._default(z.boolean(), false),
  shareSessions: z._default(z.boolean(), false),
  allowedUsers: z._default(z.array(z.string()), []),
  awayAfterSeconds: z._default(SECONDS, 120),
  alertAfterSeconds: z._default(SECONDS, 60),
  machineName: z._default(z.string(), ''),
});

type Request = Omit<Wish, 'context'> & { keepRunning: boolean };

/** Runs the Discord bridge while a client wants it, and keeps what the bridge has to remember. */
export function bridgeService(context: RunnerContext): Service {
  const { database } = context;
  const supervisor = new Supervisor(context);
  /** The connected clients that want the bridge. The last to ask decides how it runs. */
  const requests = new Map<Peer, Request>();
  /** The wish of a client that has gone, but asked to keep the bridge running. */
  let kept: Wish | undefined;
  let graceTimer: NodeJS.Timeout | undefined;
  const links = new Map<number, { resolve: (link: { url: string }) => void; reject: (error: Error) => void }>();
  let lastLinkId = 0;

  function apply(retry = false): void {
    clearTimeout(graceTimer);
    const latest = [...requests].at(-1);
    supervisor.set(latest ? wishOf(...latest) : kept, retry);
  }

  /** The bridge is the runner's own version, so what it sends needs no checking. */
  function requireBridge(peer: Peer): void {
    if (peer !== supervisor.peer) throw new HailtreeError('not-the-bridge', 'This call is for the Discord bridge.');
  }

  supervisor.status.onDidChange((status) => {
    context.broadcast('bridge/status', status);
    if (supervisor.peer) return;
    for (const { reject } of links.values()) reject(notOnline());
    links.clear();
  });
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
      'bridge/start': (params, peer) => {
        const { token, keepRunning, retry, ...settings } = checked(REQUEST, params);
        checkUsers(settings.allowedUsers);
        settings.machineName = oneLine(settings.machineName, 60) || oneLine(os.hostname().replace(/\..*/, ''), 60);
        const request = { token: cleanToken(token), settings, keepRunning };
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
        const { agent } = checked(z.object({ agent: z.string() }), params);
        const bridge = supervisor.peer;
        if (!bridge || supervisor.status.value.state !== 'online') throw notOnline();
        return new Promise((resolve, reject) => {
          links.set(++lastLinkId, { resolve, reject });
          bridge.notify('bridge/link', { id: lastLinkId, agent });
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
      'bridge/linked': ({ id, url = '', error }, peer) => {
        requireBridge(peer);
        if (error) links.get(id)?.reject(new HailtreeError(error.code, error.message));
        else links.get(id)?.resolve({ url });
        links.delete(id);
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

function wishOf({ env, configDirs }: Peer, { token, settings }: Request): Wish {
  return { token, settings, context: { env, configDirs } };
}

function checkUsers(ids: string[]): void {
  const wrong = ids.find((id) => !isDiscordId(id));
  if (wrong === undefined) return;
  throw new HailtreeError(
    'discord-bad-user',
    `"${oneLine(wrong, 40)}" is not a Discord user id. Turn on Developer Mode in Discord, then choose Copy User ID on the person.`,
  );
}

function notOnline(): HailtreeError {
  return new HailtreeError(
    'bridge-not-online',
    'The Discord bridge is not online. Run Set Up Discord, or `hailtree serve --discord`, and try again.',
  );
}
