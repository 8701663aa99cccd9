// What the Needs You view and the editor tell each other, beside the messages that it shares with the panel.
import * as z from 'zod/mini';
import { askSchema } from '../../conversation/event-schema';
import { setupActionSchema, workActionSchema, workSchema } from '../work-messages';

const text = z.string();
const textOrNull = z.nullable(text);

/** Whose a card is. It holds all that an action needs, since a card can stay on screen after its wait has ended. */
const ownerSchema = z.object({
  title: text,
  /** The repository and the branch. */
  place: text,
  cwd: textOrNull,
  /** Its row's key, or that of the row that it would have. */
  key: text,
  sessionId: textOrNull,
  agent: textOrNull,
  since: textOrNull,
});

/** A request or an answer, or as much of it as a card has room for. */
const excerptSchema = z.object({
  heading: z.optional(text),
  text,
  language: z.enum(['bash', 'diff', 'markdown', 'text', 'error']),
  /** The side at which something was left out. */
  cut: z.optional(z.enum(['start', 'end'])),
  warning: z.optional(text),
});

const actionSchema = z.enum([
  'go-to',
  'open',
  'read',
  'snooze',
  'install-hook',
  'update-hook',
  'resume-schedule',
  'deny',
  'discard',
  ...setupActionSchema.options,
]);

const cardSchema = z.object({
  /** Names one request or one answer. Whatever follows it is another card. */
  id: text,
  owner: ownerSchema,
  /** `needs permission`, with its codicon. */
  status: text,
  icon: text,
  isBlocked: z.boolean(),
  age: text,
  /** Only a request that is shown whole comes as an ask, and so only such a one can be allowed. */
  ask: z.optional(askSchema),
  excerpt: z.optional(excerptSchema),
  note: z.optional(text),
  work: z.optional(workSchema),
  /** With it, the card has a reply box, which shows the draft of this id. */
  replyId: z.optional(text),
  actions: z.array(actionSchema),
  /** The one of them that moves it on, if it takes no answer or reply here. */
  way: z.optional(actionSchema),
});

/** What has been chosen and typed in an ask's card. */
const askInputsSchema = z.object({
  selections: z.array(z.object({ options: z.array(z.number()), other: text })),
  values: z.array(z.array(text)),
  reason: text,
});

/** What was entered in the card `cardId` and not sent. `text` is all of it that was typed. */
const cardDraftSchema = z.object({ cardId: text, owner: ownerSchema, text, inputs: z.optional(askInputsSchema) });
/** By the id of their ask, or their card's `replyId`. */
export const cardDraftsSchema = z.record(text, cardDraftSchema);

export const TO_CARDS = [
  /** `sending` has the drafts that an earlier page has set off. */
  z.object({ type: z.literal('card-drafts'), drafts: cardDraftsSchema, sending: z.array(text) }),
  z.object({ type: z.literal('cards'), cards: z.array(cardSchema), problem: z.optional(text) }),
  /** `isOwn` says that it was done in this card, and `sentDraft` which draft went with that. */
  z.object({ type: z.literal('card-done'), id: text, outcome: text, isOwn: z.boolean(), sentDraft: z.optional(text) }),
] as const;

const cardActionSchema = z.union([actionSchema, workActionSchema]);

export const FROM_CARDS = [
  z.object({ type: z.literal('cards-painted') }),
  z.object({ type: z.literal('card-action'), id: text, owner: ownerSchema, action: cardActionSchema }),
  z.object({ type: z.literal('card-reply'), id: text, owner: ownerSchema, replyId: text, text }),
  z.object({ type: z.literal('card-draft'), draftId: text, draft: cardDraftSchema }),
  /** A link names its file from the folder of the card that has the focus. */
  z.object({ type: z.literal('card-focus'), cwd: textOrNull }),
] as const;

export type Card = z.infer<typeof cardSchema>;
export type CardAction = z.infer<typeof cardActionSchema>;
export type CardButton = z.infer<typeof actionSchema>;
export type Owner = z.infer<typeof ownerSchema>;
export type Excerpt = z.infer<typeof excerptSchema>;
export type AskInputs = z.infer<typeof askInputsSchema>;
export type CardDraft = z.infer<typeof cardDraftSchema>;
export type CardDrafts = z.infer<typeof cardDraftsSchema>;
