import * as z from 'zod/mini';
import { answerSchema, eventList, replacedSchema } from '../conversation/event-schema';
import { FROM_CARDS, TO_CARDS } from './needs-you/messages';
import { setupActionSchema, workActionSchema, workSchema } from './work-messages';

const text = z.string();
const textOrNull = z.nullable(text);

/** What a panel shows. The page saves it, and VS Code hands it back after a reload. */
export const targetSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('agent'), name: text }),
  z.object({
    kind: z.literal('session'),
    sessionId: textOrNull,
    transcript: textOrNull,
    title: textOrNull,
    cwd: textOrNull,
    branch: textOrNull,
  }),
]);

const actionSchema = z.enum([
  'go-to',
  'resume',
  'export',
  'model',
  'effort',
  'permissions',
  'reconnect',
  'undo',
  'show-copies',
  'dismiss-undone',
  ...workActionSchema.options,
  ...setupActionSchema.options,
]);

const headerSchema = z.object({
  title: text,
  state: z.enum(['working', 'blocked', 'finished', 'idle', 'ended']),
  stateLabel: text,
  /** When the work in progress began. */
  since: textOrNull,
  cwd: textOrNull,
  /** `cwd` as it is shown. */
  folder: textOrNull,
  branch: textOrNull,
  model: textOrNull,
  effort: z.optional(text),
  preset: textOrNull,
  work: z.optional(workSchema),
  /** It has no `error` while it runs. */
  setup: z.optional(z.object({ command: text, error: textOrNull })),
  /** What came of an undo. */
  undone: z.optional(text),
  /** Something that the reader should know, shown under the conversation. */
  notice: textOrNull,
  actions: z.array(actionSchema),
});

const draftSchema = z.object({
  text,
  files: z.array(z.object({ name: text, path: text, bytes: z.number(), thumbnail: z.optional(text) })),
  /** It is to be sent in plan mode. */
  plan: z.optional(z.boolean()),
});
export const parseDraft = (value: unknown): Draft | undefined => draftSchema.safeParse(value).data;

const triggerSchema = z.enum(['@', '/']);
const queuedSchema = z.object({
  runId: text,
  prompt: text,
  attachments: z.number(),
  plan: z.optional(z.boolean()),
  /** Whether it can be sent into the running turn, or was and waits to be taken up. */
  now: z.optional(z.enum(['offered', 'waiting'])),
  /** With one it will not be delivered, and is only kept. */
  problem: z.optional(text),
});
const completionSchema = z.object({ text, detail: text });
/** The entry that a search found, and the words as they are written there. */
const matchSchema = z.object({ id: text, text });

export const toPageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('header'), header: headerSchema }),
  /** Replaces the conversation. */
  z.object({
    type: z.literal('show'),
    events: eventList,
    hasEarlier: z.boolean(),
    hasLater: z.boolean(),
    match: z.optional(matchSchema),
  }),
  z.object({ type: z.literal('events'), events: eventList }),
  z.object({ type: z.literal('earlier'), events: eventList, hasEarlier: z.boolean() }),
  z.object({ type: z.literal('later'), events: eventList, hasLater: z.boolean() }),
  z.object({ type: z.literal('queue'), queue: z.array(queuedSchema) }),
  /** The end of what the set-up has printed. */
  z.object({ type: z.literal('setup-output'), text }),
  /** The saved draft. A page that never gets one is read-only. A reply to a session is text alone. */
  z.object({ type: z.literal('draft'), draft: draftSchema, isReply: z.optional(z.boolean()) }),
  /** Adds to the draft, and moves the focus there. */
  z.object({ type: z.literal('insert'), draft: draftSchema, problem: z.optional(text) }),
  z.object({ type: z.literal('completions'), trigger: triggerSchema, query: text, items: z.array(completionSchema) }),
  /** `image` is a `data:` address. */
  z.object({
    type: z.literal('sent-file'),
    id: text,
    bytes: z.optional(z.number()),
    image: z.optional(text),
    problem: z.optional(text),
  }),
  z.object({ type: z.literal('answer-failed'), id: text, problem: text }),
  ...TO_CARDS,
]);

export const fromPageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('load'), part: z.enum(['earlier', 'later', 'latest']) }),
  z.object({ type: z.literal('load-subagent'), id: text, subagentId: z.optional(text) }),
  /** `id` is that of the tool call. Only an agent's panel answers. */
  z.object({ type: z.literal('load-sent-file'), id: text }),
  z.object({ type: z.literal('save-sent-file'), id: text }),
  z.object({ type: z.literal('action'), action: actionSchema }),
  z.object({ type: z.literal('copy'), text }),
  z.object({ type: z.literal('open-file'), path: text, line: z.optional(z.int().check(z.positive())) }),
  z.object({
    type: z.literal('open-diff'),
    tool: text,
    input: z.record(text, z.unknown()),
    replaced: z.optional(replacedSchema),
    applied: z.boolean(),
  }),
  z.object({ type: z.literal('answer'), id: text, answer: answerSchema }),
  z.object({ type: z.literal('save-draft'), draft: draftSchema }),
  z.object({ type: z.literal('send'), draft: draftSchema, isNow: z.optional(z.boolean()) }),
  z.object({ type: z.literal('stop') }),
  z.object({ type: z.literal('withdraw'), runId: text, edit: z.boolean() }),
  z.object({ type: z.literal('steer'), runId: text }),
  /** `from` is a prompt's id. */
  z.object({ type: z.literal('undo-from'), from: text }),
  z.object({ type: z.literal('pick-files') }),
  z.object({ type: z.literal('attach-bytes'), name: text, bytes: z.instanceof(Uint8Array) }),
  z.object({ type: z.literal('attach-uris'), uris: z.array(text) }),
  z.object({ type: z.literal('complete'), trigger: triggerSchema, query: text }),
  ...FROM_CARDS,
]);

export type ToPage = z.infer<typeof toPageSchema>;
export type FromPage = z.infer<typeof fromPageSchema>;
export type Target = z.infer<typeof targetSchema>;
export type Action = z.infer<typeof actionSchema>;
export type Header = z.infer<typeof headerSchema>;
export type Draft = z.infer<typeof draftSchema>;
export type Trigger = z.infer<typeof triggerSchema>;
export type Queued = z.infer<typeof queuedSchema>;
export type Completion = z.infer<typeof completionSchema>;
export type Match = z.infer<typeof matchSchema>;
