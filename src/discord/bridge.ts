import type { Due } from '../api/attention';
import type { Cell } from '../base/cell';
import type { Ask } from '../conversation/asks';
import type { Session } from '../sessions/session';
import type { Login } from './bot';
import type { Poster } from './poster';
import type { Server } from './server';

/** What the bridge's features share. */
export interface Bridge extends Login {
  poster: Poster;
  server: Server;
  /** Undefined until they have been read once. */
  sessions: Cell<Session[] | undefined>;
  due: Cell<Due>;
}

export function isObeyed({ application, config }: Login, userId: string): boolean {
  return userId === application.ownerId || config.value.settings.allowedUsers.includes(userId);
}

/**
 * Whether a text may leave the machine. An agent's asks and runs may. What comes from a session's transcript may only
 * if sessions are shared, an agent's too, since that holds whatever was said while a terminal had the conversation.
 * No ask takes the text of a private file along: see `askPost`.
 */
export function mayShow({ config }: Login, source: Ask | 'transcript'): boolean {
  const isAgentsAsk = source !== 'transcript' && source.agent !== null;
  return isAgentsAsk || config.value.settings.shareSessions;
}
