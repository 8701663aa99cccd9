import * as z from 'zod/mini';
import type { ConversationEvent } from '../conversation/events';
import type { Agent, Run } from './agents';
import { method, optionalText, text } from './define';

/** A place in a conversation. Only the runner knows what it means. One from before a reset fails with `cursor-stale`. */
export type Cursor = string;

/** An agent's current conversation, or a session's: by its id, or by the `transcript` of its row. */
const source = z.union([z.object({ agent: text }), z.object({ transcript: text }), z.object({ sessionId: text })]);

const page = {
  of: source,
  /** With none of these three, it is the newest page. */
  before: optionalText,
  after: optionalText,
  /** For less than a whole page: about how many records to read back. */
  records: z.optional(z.int().check(z.positive(), z.lte(100))),
  /** The page around this text's last occurrence, or around the one at a search hit's `offset`. */
  find: z.optional(z.object({ text, offset: z.optional(z.int().check(z.nonnegative())) })),
};

const watch = {
  /** Chosen by the client, and repeated in the notifications. */
  id: text,
  of: source,
  /** Follows this subagent's work instead, from its start. Its events have the call as their `parent`. */
  subagent: z.optional(z.object({ callId: text, id: optionalText })),
  /** For a session or a subagent: goes on from here. */
  after: optionalText,
};

export type Source = z.infer<typeof source>;
export type PageRequest = z.infer<z.ZodMiniObject<typeof page>>;
export type WatchRequest = z.infer<z.ZodMiniObject<typeof watch>>;

/** A part of a conversation, oldest event first. Pages that meet at a cursor neither overlap nor leave a gap. */
export interface Page {
  events: ConversationEvent[];
  /** For `before`. Null at the conversation's start. */
  earlier: Cursor | null;
  /** For `after`. */
  end: Cursor;
  /** After `after` or `find`: whether more follows already. */
  hasLater: boolean;
  /** The event that `find` found, and the words as they are written there. */
  match?: { id: string; text: string };
}

/** Where a watch starts. The pages before it, its `events` and the notifications neither overlap nor leave a gap. */
export interface Snapshot {
  /** For `before`. An agent's pages from here also tell how each run ended, and hold messages that never started. */
  earlier: Cursor | null;
  /** What has happened since then, open asks included. */
  events: ConversationEvent[];
  /** For a session: where to go on from, if the watch ends before its first notification. */
  end?: Cursor;
  /** For an agent. */
  work?: { agent: Agent; running: Run | null; queue: Run[] };
}

export const CONVERSATION_METHODS = {
  /** Fails with `transcript-gone` or `transcript-unreadable`. */
  'conversation/page': method('read-sessions', page).returns<Page>(),
  'conversation/watch': method('read-sessions', watch).returns<Snapshot>(),
  'conversation/unwatch': method('read-sessions', { id: text }),
};

export interface ConversationEvents {
  /** An agent's run begins with its `prompt` (unless nobody prompted it) and ends with `run-end`. */
  'conversation/events': { id: string; events: ConversationEvent[]; runId?: string | null; end?: Cursor };
  /** The conversation was cleared, replaced, rewound or continued elsewhere, so whoever shows all of it starts over. */
  'conversation/reset': { id: string };
}
