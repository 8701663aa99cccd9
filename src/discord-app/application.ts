import { errorMessage, HailtreeError } from '../base/errors';
import { asNumber, asObject, asString, parseObject } from '../base/json';
import type { Environment } from '../base/paths';
import { fetchThrough, type ProxyChoice, proxyFor } from './proxy';

/** The permissions that the bot needs, by the names that Discord shows. */
export const BOT_PERMISSIONS = {
  'Manage Channels': 1n << 4n,
  'Add Reactions': 1n << 6n,
  'View Channels': 1n << 10n,
  'Send Messages': 1n << 11n,
  'Embed Links': 1n << 14n,
  'Attach Files': 1n << 15n,
  'Read Message History': 1n << 16n,
};
export const BOT_PERMISSION_BITS = Object.values(BOT_PERMISSIONS).reduce((all, bit) => all | bit);

export const DEVELOPER_PORTAL = 'https://discord.com/developers/applications';

/** One flag is for verified applications, and the other for the rest. */
const MESSAGE_CONTENT_FLAGS = (1 << 18) | (1 << 19);
const TIMEOUT_MS = 15_000;

export interface DiscordApplication {
  id: string;
  name: string;
  /** For a team's application, the team's owner. */
  ownerId: string;
  readsMessages: boolean;
}

/** Checks a token by asking Discord whose it is. This is no login, and needs no discord.js. */
export async function fetchApplication(
  token: string,
  env: Environment,
  choice: ProxyChoice | undefined,
): Promise<DiscordApplication> {
  const api = discordApi(env);
  const proxy = proxyFor(api, choice);
  let response: Response;
  let body;
  try {
    response = await fetchThrough(proxy, `${api}/v10/applications/@me`, {
      headers: { authorization: `Bot ${token}`, 'user-agent': 'DiscordBot (hailtree, 1)' },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    body = parseObject(await response.text());
  } catch (cause) {
    const message = proxy
      ? `Discord cannot be reached through ${proxy.description}: ${errorMessage(cause)}. Check that address, and the proxy.`
      : `Discord cannot be reached at ${api}. Check the network.`;
    throw new HailtreeError('discord-unreachable', message, { cause });
  }
  if (response.status === 401) throw badToken();
  const id = asString(body?.id);
  const ownerId = asString(asObject(body?.team)?.owner_user_id) ?? asString(asObject(body?.owner)?.id);
  if (!response.ok || !id || !ownerId) {
    throw new HailtreeError(
      'discord-unreachable',
      `Discord's API at ${api} gave no usable answer (${response.status}).`,
    );
  }
  const readsMessages = ((asNumber(body?.flags) ?? 0) & MESSAGE_CONTENT_FLAGS) !== 0;
  return { id, name: asString(body?.name) ?? id, ownerId, readsMessages };
}

/** A token as people paste it: with spaces, in quotes, or after the `Bot ` of a header. */
export function cleanToken(pasted: string): string {
  const token = pasted.replace(/^[\s"'`]*Bot\s+/i, '').replace(/[\s\p{Cf}"'`]/gu, '');
  if (/^[\w-]+(\.[\w-]+){2}$/.test(token)) return token;
  throw new HailtreeError(
    'discord-bad-token',
    "That is not a bot token, which has three parts with dots between them. Copy it from your application's Bot page (Reset Token); the application ID and the client secret do not work.",
  );
}

export function isDiscordId(text: string): boolean {
  return /^\d{15,20}$/.test(text);
}

export function discordApi(env: Environment): string {
  return env.HAILTREE_DISCORD_API?.trim().replace(/(\/v10)?\/*$/, '') || 'https://discord.com/api';
}

export function inviteUrl(applicationId: string): string {
  return `https://discord.com/oauth2/authorize?client_id=${applicationId}&scope=bot+applications.commands&permissions=${BOT_PERMISSION_BITS}`;
}

export function botPageUrl(applicationId: string): string {
  return `${DEVELOPER_PORTAL}/${applicationId}/bot`;
}

export function badToken(): HailtreeError {
  return new HailtreeError(
    'discord-bad-token',
    `Discord does not accept the bot token. Reset it on your application's Bot page (${DEVELOPER_PORTAL}), and give the new one to Set Up Discord or in DISCORD_TOKEN.`,
  );
}

export function missingIntent(applicationId: string): HailtreeError {
  return new HailtreeError(
    'discord-missing-intent',
    `The bot may not read messages. Turn on Message Content Intent at ${botPageUrl(applicationId)}, then start the bridge again.`,
  );
}
