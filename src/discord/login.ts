import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Events, GatewayCloseCodes, GatewayIntentBits, Options, type RESTOptions } from 'discord.js';
import type { RunnerApi } from '../api/methods';
import { errorCode, errorMessage, HailtreeError } from '../base/errors';
import type { Log } from '../base/log';
import {
  badToken,
  discordApi,
  type DiscordApplication,
  fetchApplication,
  missingIntent,
} from '../discord-app/application';
import type { ProxyChoice } from '../discord-app/proxy';
import { discordTimings } from '../discord-app/timings';
import type { Health } from './health';

const LAST_RETRY_MS = 30_000;
/** discord.js reconnects twice a second for ever. After this many tries, the runner's back-off takes over. */
const MAX_RECONNECTS = 8;
/** By default a request gets 15 seconds, too few for 8 MB on a slow line. */
const UPLOAD_MS = 90_000;
const NOTABLE_WAIT_MS = 10_000;
const LOGIN_POLL_MS = 1000;

/** Waits for the network, and finds a bad token or a missing intent before either costs a login. */
export async function findApplication(
  token: string,
  proxy: ProxyChoice | undefined,
  health: Health,
): Promise<DiscordApplication> {
  for (let { retryMs } = discordTimings(process.env); ; retryMs = Math.min(retryMs * 2, LAST_RETRY_MS)) {
    try {
      const application = await fetchApplication(token, process.env, proxy);
      if (!application.readsMessages) throw missingIntent(application.id);
      health.setProblem('discord-unreachable');
      return application;
    } catch (error) {
      if (errorCode(error) !== 'discord-unreachable') throw error;
      health.setProblem('discord-unreachable', errorMessage(error));
      await sleep(retryMs);
    }
  }
}

export function createClient(runner: RunnerApi, health: Health, rest: Partial<RESTOptions>): Client {
  return new Client({
    intents: [GatewayIntentBits.Guilds, GatewayIntentBits.GuildMessages, GatewayIntentBits.MessageContent],
    rest: { ...rest, timeout: UPLOAD_MS, api: discordApi(process.env) },
    allowedMentions: { parse: [] },
    makeCache: Options.cacheWithLimits({ MessageManager: 0, ReactionManager: 0 }),
    // Every login passes here, those that discord.js makes by itself after a lost session too.
    ws: { buildIdentifyThrottler: () => ({ waitForIdentify: (_, signal) => waitForTurn(runner, health, signal) }) },
  });
}

/** Logs in, and from then on keeps `health` true to the connection. */
export function logIn(
  client: Client,
  token: string,
  {
    application,
    proxy,
    health,
    log,
  }: { application: DiscordApplication; proxy?: ProxyChoice; health: Health; log: Log },
): Promise<Client<true>> {
  let reconnects = 0;
  let wasReady = false;
  const connected = (): void => {
    reconnects = 0;
    log.info('Connected to Discord');
    // The first time, the bridge is online only once its features have started.
    if (wasReady) health.update({ state: 'online' });
    wasReady = true;
  };
  client.on(Events.ShardReady, connected).on(Events.ShardResume, connected);
  client.on(Events.ShardReconnecting, () => {
    health.update({ state: 'connecting' });
    const hint = proxy ? `, or the proxy from ${proxy.source} lets no WebSocket through` : '';
    if (++reconnects > MAX_RECONNECTS) void health.giveUp(unreachable(`its gateway does not answer${hint}`));
  });
  client.on(Events.ShardDisconnect, ({ code }) => void health.giveUp(refusal(code, application)));
  client.on(Events.ShardError, (error) => log.warn(`The gateway failed: ${error.message}`));
  client.on(Events.Error, (error) => log.error(error.stack ?? error.message));

  return new Promise((resolve, reject) => {
    client.once(Events.ClientReady, resolve);
    client.login(token).catch((error: unknown) => {
      reject(errorCode(error) === 'TokenInvalid' ? badToken() : unreachable(errorMessage(error)));
    });
  });
}

async function waitForTurn(runner: RunnerApi, health: Health, signal: AbortSignal): Promise<void> {
  for (;;) {
    const { waitMs } = await runner.call('bridge/login');
    if (waitMs === 0) return health.setProblem('discord-login-wait');
    if (waitMs > NOTABLE_WAIT_MS) {
      const time = new Date(Date.now() + waitMs).toLocaleTimeString([], { hour: '2-digit', minute: '2-digit' });
      health.setProblem(
        'discord-login-wait',
        `The bridge has logged in often and waits until ${time}, since Discord resets the token of a bot that overdoes it.`,
      );
    }
    // In short steps, since timers stand still while the machine sleeps.
    await sleep(Math.min(waitMs, LOGIN_POLL_MS), undefined, { signal });
  }
}

function refusal(code: GatewayCloseCodes, application: DiscordApplication): HailtreeError {
  if (code === GatewayCloseCodes.AuthenticationFailed) return badToken();
  if (code === GatewayCloseCodes.DisallowedIntents) return missingIntent(application.id);
  return new HailtreeError('discord-login-refused', `Discord refused the login with code ${code}. Update Hailtree.`);
}

function unreachable(why: string): HailtreeError {
  return new HailtreeError('discord-unreachable', `Discord cannot be reached: ${why}. The bridge keeps trying.`);
}
