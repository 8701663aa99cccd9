import type * as z from 'zod/mini';
import type { eventSchema, runSummarySchema } from './event-schema';

/** What happens in a conversation, whether it comes from a live stream or from a transcript. */
export type ConversationEvent = z.infer<typeof eventSchema>;
export type EventOf<Type> = Extract<ConversationEvent, { type: Type }>;
export type NoticeKind = EventOf<'notice'>['kind'];
export type RunSummary = z.infer<typeof runSummarySchema>;
export type RunStatus = RunSummary['status'];
export type Tokens = RunSummary['tokens'];
