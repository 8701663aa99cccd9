import * as z from 'zod/mini';
import type { JsonObject } from '../base/json';
import type { Agent, Run } from './agents';
import { flag, method, optionalText, text } from './define';

const hookCall = {
  /** The hook's input, as Claude Code wrote it. */
  request: z.record(text, z.unknown()),
  /** The session's process, and the folder of its registry entry. */
  pid: z.int().check(z.positive()),
  configDir: text,
  /** When the hook's process began, in milliseconds. The request has no id, so its time tells it from its like. */
  startedAt: z.number(),
};

/** What the hook hands over. */
export type HookCall = z.infer<z.ZodMiniObject<typeof hookCall>>;

/** The way that a reply went. A runner before 0.4.0 only types, and does not say so. */
export interface Delivery {
  sessionId: string;
  via?: 'typed' | 'inbox' | 'queued';
  /** With `inbox`. */
  notTypedBecause?: string;
  /** It went into a running turn, whose next step takes it up. */
  joinsTurn?: boolean;
  /** With `queued`: the id that `reply/list` has it under. */
  id?: string;
}

export interface QueuedReply {
  id: string;
  sessionId: string;
  cwd: string | null;
  text: string;
  /** The surface that it came from. */
  origin: string;
  createdAt: string;
  /** Why it will not be delivered. It then stays until it is withdrawn. */
  problem: string | null;
}

export type ReplyOutcome =
  { outcome: 'delivered'; delivery: Delivery } | { outcome: 'failed'; problem: string } | { outcome: 'withdrawn' };

/** A session is named by its id, or the start of that. */
export const TERMINAL_METHODS = {
  /** Opens an ask, and returns the decision for Claude Code once a person has made one. Null if it was withdrawn. */
  'terminal/ask': method('relay-asks', hookCall).returns<JsonObject | null>(),
  /**
   * Gives a session a reply, typed or through its inbox, and returns once its transcript shows the text. A working one
   * takes it only with `when`: into the running turn, or after it. It fails with `terminal-unreachable` for a session in
   * a terminal that can be reached in neither way.
   */
  'terminal/reply': method('reply', {
    sessionId: text,
    text,
    when: z.optional(z.enum(['now', 'queue'])),
  }).returns<Delivery>(),
  /** The replies that wait for the end of a turn, and those that could not be delivered after all. Oldest first. */
  'reply/list': method('reply').returns<QueuedReply[]>(),
  /** Takes one of those back. */
  'reply/withdraw': method('reply', { id: text }).returns<QueuedReply>(),
  /** Ends an idle terminal session's process. Returns once it has gone. */
  'terminal/end': method('reply', { sessionId: text }),
  /**
   * Ends an idle terminal session, and gives `prompt` to a new agent that has its conversation. `name` and `trust` are
   * as in `agent/create`, and `key` as in `run/send`. If the session does not end, nothing has changed.
   */
  'terminal/continue': method('reply', {
    sessionId: text,
    name: text,
    trust: flag,
    prompt: text,
    key: optionalText,
  }).returns<{ agent: Agent; run: Run }>(),
};

export interface TerminalRequests {
  /** The process that started the window's terminal in which `pid` runs. Null if it has no such terminal. */
  'window/terminal': (params: { pid: number }) => Promise<number | null>;
}

export interface TerminalEvents {
  /** What `reply/list` gives from now on. */
  'reply/changed': { replies: QueuedReply[] };
  'reply/concluded': { reply: QueuedReply } & ReplyOutcome;
  /** Has a window write to one of its terminals. */
  'terminal/type': { terminalPid: number; keys: string };
}
