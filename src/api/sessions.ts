import * as z from 'zod/mini';
import { handle, listOf, machineField, place, rowKey } from '../conversation/handles';
import { REASONS, type Reason } from '../conversation/state';
import type { Session, SessionOrigin } from '../sessions/session';
import { count, flag, method, text, textOrNull, time, timeOrNull } from './define';

export const workFields = {
  changes: z.nullish(z.object({ files: count, added: count, removed: count })),
  overlaps: z.optional(z.array(z.object({ id: handle, name: text, files: z.array(text), count }))),
};

const handleOrNull = z.nullable(handle);
const placeOrNull = z.nullable(place);

/** `Session` has the meanings. It is no schema itself, so that `hailtree list` need not load zod. */
export const sessionSchema: z.ZodMiniType<Session> = z.object({
  key: rowKey,
  machine: machineField,
  pid: z.nullable(z.int().check(z.positive())),
  procStart: textOrNull,
  sessionId: handleOrNull,
  formerId: handleOrNull,
  title: textOrNull,
  state: z.enum(['needs-input', 'working', 'idle']),
  reason: z.catch(z.nullable(z.enum(Object.keys(REASONS) as Reason[])), 'dialog'),
  blocked: z.boolean(),
  since: timeOrNull,
  limitedUntil: timeOrNull,
  hint: textOrNull,
  source: z.enum(['registry', 'transcript']),
  cwd: placeOrNull,
  repo: placeOrNull,
  worktree: placeOrNull,
  branch: textOrNull,
  preview: textOrNull,
  agent: handleOrNull,
  origin: z.catch(z.enum(['terminal', 'editor', 'desktop', 'background', 'agent', 'headless']), 'terminal'),
  jobId: textOrNull,
  unread: z.boolean(),
  snoozed: z.boolean(),
  queuedReplies: count,
  configDir: placeOrNull,
  transcript: placeOrNull,
  openTool: textOrNull,
  model: textOrNull,
  contextTokens: z.nullable(count),
  subagents: z.array(
    z.object({
      id: text,
      type: textOrNull,
      description: textOrNull,
      preview: textOrNull,
      transcript: place,
      isWaiting: flag,
    }),
  ),
  ...workFields,
} satisfies Record<keyof Session, z.ZodMiniType>);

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

const found = z.object({
  /** Only for a name. */
  agent: handleOrNull,
  sessionId: handleOrNull,
  transcript: placeOrNull,
  /** Its row, if it has one. */
  session: z.nullable(sessionSchema),
});

export type Found = z.infer<typeof found>;

/** One wait of one session, by the session's `since`. What is said of it does not hold for a later wait. */
const wait = { sessionId: handle.check(z.minLength(1), z.maxLength(200)), since: time };

/** Two processes may hold one session. */
const holder = { sessionId: wait.sessionId, pid: z.int() };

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
  }).answers(listOf(sessionSchema)),
  /** The same, just once. */
  'session/list': method('read-sessions').answers(listOf(sessionSchema)),
  /** What an agent's name stands for, or else a live or past session's id or the start of that. */
  'session/find': method('read-sessions', { target: handle }).answers(found),
  /** The latest first. Sessions are seen only while some client watches. */
  'session/seen': method('read-sessions').returns<SeenSession[]>(),
  'attention/read': method('mark-sessions', { waits: z.array(z.object(wait)) }).answers(),
  'attention/snooze': method('mark-sessions', { ...wait, snoozed: z.boolean() }).answers(),
};

export const PROCESS_METHODS = {
  /** Whether a session's process runs in tmux, so that a terminal elsewhere can attach to it. */
  'session/in-tmux': method('steer-processes', holder).answers(z.boolean()),
  /** Has its process exit, or kills it. `gone`: it had ended before. `running`: it has not ended. */
  'session/end': method('steer-processes', { ...holder, kill: flag }).answers(z.enum(['ended', 'gone', 'running'])),
};

export interface SessionEvents {
  /** The sessions that are new or differ, and the keys of those that have gone. */
  'session/changed': { changed: Session[]; gone: string[] };
  /** Why the sessions may be out of date. The next `session/changed` ends that. */
  'session/failed': { problem: string };
}
