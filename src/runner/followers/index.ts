import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Definition } from '../../api/define';
import type { FOLLOW_METHODS, Standing } from '../../api/follow';
import { type Method, METHODS, type Result } from '../../api/methods';
import { runnerLacks } from '../../api/runner-errors';
import { HailtreeError } from '../../base/errors';
import { userHome } from '../../base/paths';
import { VERSION } from '../../base/version';
import { claudeConfigDir } from '../../claude/config-dir';
import { translate } from '../../conversation/handles';
import { withAccounts } from '../../sessions/config';
import { installationStatus } from '../../setup/hook/status';
import type { Presence } from '../attention/presence';
import type { Peer, RunnerContext, Service } from '../service';
import type { SessionWatcher } from '../sessions/watcher';

const GUEST_SURFACES = ['editor', 'cli', 'discord'];
/** With these, a bridge that is online has nowhere to post. */
const NOT_SET_UP = ['discord-not-invited', 'discord-not-set-up'];

interface Follower {
  guests: Map<number, Peer>;
  /** As it was last told. */
  standing: Standing;
}

/** The far end of a link: serves the runners that follow this one. It never calls them, and follows nobody for them. */
export function followerService(
  context: RunnerContext,
  { runnerId, watcher, presence }: { runnerId: string; watcher: SessionWatcher; presence: Presence },
): Service<typeof FOLLOW_METHODS> {
  const followers = new Map<Peer, Follower>();

  /** A follower is told all that the shell would be. */
  function own<M extends Method>(method: M, peer: Peer): Promise<Result<M>> {
    return context.dispatch(method, {}, guestOf(peer, 'cli')) as Promise<Result<M>>;
  }

  async function standingFor(peer: Peer): Promise<Standing> {
    const { state, problemCode } = await own('bridge/status', peer);
    return {
      schedules: await own('schedule/list', peer),
      replies: await own('reply/list', peer),
      limits: await own('limits/list', peer),
      trusted: await own('folder/trusted', peer),
      hasHook: peer.configDirs.every((configDir) => !installationStatus(peer.env, configDir).missing),
      hasBridge: state === 'online' && !NOT_SET_UP.includes(problemCode ?? ''),
    };
  }

  async function tellStanding(): Promise<void> {
    for (const [peer, follower] of followers) {
      const standing = await standingFor(peer);
      const changed = Object.entries(standing).filter(
        ([part, value]) => !isDeepStrictEqual(value, follower.standing[part as keyof Standing]),
      );
      follower.standing = standing;
      if (changed.length > 0) peer.notify('follow/standing', Object.fromEntries(changed));
    }
  }

  function dismiss(peer: Peer, id: number): void {
    const guest = followers.get(peer)?.guests.get(id);
    followers.get(peer)?.guests.delete(id);
    if (guest) context.dismiss(guest);
  }

  for (const event of [
    'schedule/changed',
    'reply/changed',
    'limits/changed',
    'bridge/status',
    'agent/deleted',
  ] as const) {
    context.on(event, () => queueMicrotask(() => void tellStanding()));
  }
  context.onDidDisconnect((peer) => {
    for (const id of followers.get(peer)?.guests.keys() ?? []) dismiss(peer, id);
    if (followers.delete(peer)) presence.noteElsewhere(peer, undefined);
  });

  return {
    handlers: {
      'follow/start': async (_, peer) => {
        peer.configDirs = withAccounts([claudeConfigDir(peer.env)], peer.env, (problem) => context.log.warn(problem));
        const sessions = await watcher.watch(peer, {});
        const standing = await standingFor(peer);
        if (context.peers.has(peer)) followers.set(peer, { guests: new Map(), ...followers.get(peer), standing });
        const [asks, agents] = [await own('ask/list', peer), await own('agent/list', peer)];
        return { runnerId, version: VERSION, now: new Date().toISOString(), sessions, asks, agents, standing };
      },
      'follow/pulse': async ({ idleMs }, peer) => {
        presence.noteElsewhere(peer, idleMs);
        // No event tells of a hook, or of a schedule's time drawing nearer.
        await tellStanding();
        return { idleMs: await presence.idleMs() };
      },
      'guest/call': async ({ guest: id, surface, method, params }, peer) => {
        const definition = Object.hasOwn(METHODS, method) ? (METHODS[method as Method] as Definition) : undefined;
        if (!definition) throw runnerLacks(method, VERSION);
        const guests = followers.get(peer)?.guests;
        if (
          !guests ||
          !GUEST_SURFACES.includes(surface) ||
          !definition.answer ||
          definition.needs === 'follow-machine'
        ) {
          throw new HailtreeError('not-across', `${method} is not for another machine's ${surface}.`);
        }
        const guest = guests.get(id) ?? guestOf(peer, surface);
        guests.set(id, guest);
        // Its shell is elsewhere, so a path starts at the home folder.
        const place = (file: string): string => path.resolve(userHome(peer.env), file.replace(/^~(?=$|[\\/])/, '.'));
        const result = await context.dispatch(
          method,
          translate(definition.params, params, { place }).data ?? params,
          guest,
        );
        if (definition.needs !== 'read-sessions') await tellStanding();
        return result;
      },
      'guest/leave': ({ guest }, peer) => dismiss(peer, guest),
    },
  };
}

/** It has the link's environment, which is that of a login on this machine. Its events go over the link. */
function guestOf(link: Peer, surface: string): Peer {
  return {
    surface,
    env: link.env,
    get configDirs() {
      return link.configDirs;
    },
    answers: [],
    notify: (event, payload) => link.notify(event, payload),
    request: () => {
      throw new HailtreeError('not-across', 'Another machine is never asked anything.');
    },
  };
}
