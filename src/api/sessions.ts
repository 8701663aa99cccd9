import * as z from 'zod/mini';
import type { Session, SessionOrigin } from '../sessions/session';
import { method, text, time } from './define';

/** A session that a person ran, as the runner last saw it. */
export interface SeenSession {
  key: string;
  sessionId: string;
  origin: SessionOrigin;
  cwd: string | null;
  configDir: string | null;
  seenAt: string;
  /** Null if it was still live when the runner last looked, as before a shutdown. */
  endedAt: string | null;
}

export interface Found {
  /** Only for a name. */
  agent: string | null;
  sessionId: string | null;
  transcript: string | null;
  /** Its row, if it has one. */
  session: Session | null;
}

/** One wait of one session, by the session's `since`. What is said of it does not hold for a later wait. */
const wait = { sessionId: text.check(z.minLength(1), z.maxLength(200)), since: time };

export type Wait = z.infer<z.ZodMiniObject<typeof wait>>;

export const SESSION_METHODS = {
  /**
   * The live sessions and the agents' unread results, most urgent first. `session/changed` follows for as long as the
   * client is connected. Another call replaces this one.
   */
  'session/watch': method('read-sessions', {
    /** By default, the client's own. */
    configDirs: z.optional(z.array(text)),
    /** After this long, a finished session and one that only seems to work become idle. */
    quietMs: z.optional(z.number().check(z.positive())),
  }).returns<Session[]>(),
  /** The same, just once. */
  'session/list': method('read-sessions').returns<Session[]>(),
  /** What an agent's name stands for, or else a live or past session's id or the start of that. */
  'session/find': method('read-sessions', { target: text }).returns<Found>(),
  /** The latest first. Sessions are seen only while some client watches. */
  'session/seen': method('read-sessions').returns<SeenSession[]>(),
  'attention/read': method('mark-sessions', { waits: z.array(z.object(wait)) }),
  'attention/snooze': method('mark-sessions', { ...wait, snoozed: z.boolean() }),
};

export interface SessionEvents {
  /** The sessions that are new or differ, and the keys of those that have gone. */
  'session/changed': { changed: Session[]; gone: string[] };
  /** Why the sessions may be out of date. The next `session/changed` ends that. */
  'session/failed': { problem: string };
}
