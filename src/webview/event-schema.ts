import * as z from 'zod/mini';
import type { ConversationEvent } from '../conversation/events';

const text = z.string();
const count = z.number();
const fields = z.record(text, z.unknown());
const placed = { id: text, parent: z.optional(text), at: z.optional(text) };

const eventSchema: z.ZodMiniType<ConversationEvent> = z.discriminatedUnion('type', [
  z.object({ ...placed, type: z.literal('prompt'), text, attachments: z.optional(z.array(text)) }),
  z.object({ ...placed, type: z.enum(['text', 'thinking']), text }),
  z.object({ ...placed, type: z.literal('delta'), block: z.enum(['text', 'thinking']), text }),
  z.object({ ...placed, type: z.literal('tool-call'), name: text, input: fields }),
  z.object({
    ...placed,
    type: z.literal('tool-result'),
    output: text,
    isError: z.boolean(),
    background: z.optional(z.boolean()),
    subagentId: z.optional(text),
  }),
  z.object({
    ...placed,
    type: z.literal('notice'),
    kind: z.catch(z.enum(['retry', 'compaction', 'error', 'interrupt', 'command', 'info']), 'info'),
    text,
  }),
  z.object({
    type: z.literal('ask'),
    ask: z.object({
      id: text,
      agent: z.nullable(text),
      sessionId: z.nullable(text),
      runId: z.nullable(text),
      kind: z.catch(z.enum(['permission', 'question', 'plan']), 'permission'),
      tool: text,
      input: fields,
      cwd: z.nullable(text),
      rules: z.array(text),
      warning: z.catch(z.nullable(text), null),
      defaultToNo: z.catch(z.boolean(), false),
      createdAt: text,
    }),
  }),
  z.object({
    type: z.literal('ask-settled'),
    id: text,
    settlement: z.object({
      outcome: z.catch(z.enum(['allow', 'always', 'deny', 'withdrawn']), 'withdrawn'),
      by: z.nullable(text),
      message: z.optional(text),
      choices: z.optional(z.array(z.array(text))),
    }),
  }),
  z.object({
    type: z.literal('context'),
    model: z.optional(text),
    tokens: z.optional(count),
    window: z.optional(count),
  }),
  z.object({
    type: z.literal('run-end'),
    run: z.object({
      runId: text,
      status: z.enum(['queued', 'running', 'completed', 'stopped', 'failed', 'interrupted']),
      error: z.nullable(text),
      tokens: z.object({ input: count, output: count, cacheCreation: count, cacheRead: count }),
      costUsd: z.nullable(count),
      durationMs: z.nullable(count),
    }),
  }),
]);

/** A newer runner may send events that this version does not know. Each is dropped alone. */
export const eventList = z.pipe(
  z.array(z.unknown()),
  z.transform((items) => items.flatMap((item) => eventSchema.safeParse(item).data ?? [])),
);
