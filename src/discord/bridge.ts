import type { Client } from 'discord.js';
import type { BridgeConfig } from '../api/bridge';
import type { RunnerApi } from '../api/methods';
import type { Cell } from '../base/cell';
import type { Log } from '../base/log';
import type { Ask } from '../conversation/asks';
import type { LiveSession } from '../sessions/session';
import type { DiscordApplication } from '../setup/discord';
import type { Health } from './health';
import type { Poster } from './poster';
import type { Presence } from './presence';
import type { Records } from './records';
import type { Server } from './server';

/** What exists once the bot has logged in. */
export interface Login {
  runner: RunnerApi;
  client: Client<true>;
  application: DiscordApplication;
  config: Cell<BridgeConfig>;
  log: Log;
  health: Health;
  records: Records;
  presence: Presence;
}

/** What the bridge's features share. */
export interface Bridge extends Login {
  poster: Poster;
  server: Server;
  /** Every live session; undefined until they have been read once. */
  sessions: Cell<LiveSession[] | undefined>;
}

export function isObeyed({ application, config }: Login, userId: string): boolean {
  return userId === application.ownerId || config.value.settings.allowedUsers.includes(userId);
}

/**
 * Whether a text may leave the machine. An agent's asks and runs may. What comes from a session's transcript may only
 * if sessions are shared, an agent's too, since that holds whatever was said while a terminal had the conversation.
 */
export function mayShow({ config }: Login, source: Ask | 'transcript'): boolean {
  const isAgentsAsk = source !== 'transcript' && source.agent !== null;
  return isAgentsAsk || config.value.settings.shareSessions;
}
