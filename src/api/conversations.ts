import * as z from 'zod/mini';
import { eventList } from '../conversation/event-schema';
import type { ConversationEvent } from '../conversation/events';
import { entryId, handle, place } from '../conversation/handles';
import { agentSchema, runSchema } from './agents';
import { method, optionalText, text, textOrNull } from './define';

/** A place in a conversation. Only the runner knows what it means. One from before a reset fails with `cursor-stale`. */
export type Cursor = string;

/** An agent's current conversation, or a session's: by its id, or by the `transcript` of its row. */
const source = z.union([z.object({ agent: handle }), z.object({ transcript: place }), z.object({ sessionId: handle })]);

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
  subagent: z.optional(z.object({ callId: entryId, id: optionalText })),
  /** For a session or a subagent: goes on from here. */
  after: optionalText,
};

export type Source = z.infer<typeof source>;
export type PageRequest = z.infer<z.ZodMiniObject<typeof page>>;
export type WatchRequest = z.infer<z.ZodMiniObject<typeof watch>>;

/** A part of a conversation, oldest event first. Pages that meet at a cursor neither overlap nor leave a gap. */
const pageSchema = z.object({
  events: eventList,
  /** For `before`. Null at the conversation's start. */
  earlier: textOrNull,
  /** For `after`. */
  end: text,
  /** After `after` or `find`: whether more follows already. */
  hasLater: z.boolean(),
  /** The event that `find` found, and the words as they are written there. */
  match: z.optional(z.object({ id: entryId, text })),
});

/** Where a watch starts. The pages before it, its `events` and the notifications neither overlap nor leave a gap. */
const snapshot = z.object({
  /** For `before`. An agent's pages from here also tell how each run ended, and hold messages that never started. */
  earlier: textOrNull,
  /** What has happened since then, open asks included. */
  events: eventList,
  /** For a session: where to go on from, if the watch ends before its first notification. */
  end: optionalText,
  /** For an agent. */
  work: z.optional(z.object({ agent: agentSchema, running: z.nullable(runSchema), queue: z.array(runSchema) })),
});

export type Page = z.infer<typeof pageSchema>;
export type Snapshot = z.infer<typeof snapshot>;

export const CONVERSATION_METHODS = {
  /** Fails with `transcript-gone` or `transcript-unreadable`. */
  'conversation/page': method('read-sessions', page).answers(pageSchema),
  /** One on another machine ends with `machine/lost`. */
  'conversation/watch': method('read-sessions', watch).answers(snapshot),
  'conversation/unwatch': method('read-sessions', { id: text }).answers(),
};

export interface ConversationEvents {
  /** An agent's run begins with its `prompt` (unless nobody prompted it) and ends with `run-end`. */
  'conversation/events': { id: string; events: ConversationEvent[]; runId?: string | null; end?: Cursor };
  /** The conversation was cleared, replaced, rewound or continued elsewhere, so whoever shows all of it starts over. */
  'conversation/reset': { id: string };
}
