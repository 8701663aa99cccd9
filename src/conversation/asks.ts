import type * as z from 'zod/mini';
import type { answerSchema, askSchema, questionSchema, settlementSchema } from './event-schema';

/** A permission request, question, plan or form that waits for a person. */
export type Ask = z.infer<typeof askSchema>;
export type AskKind = Ask['kind'];
export type Answer = z.infer<typeof answerSchema>;
/** How an ask ended. */
export type Settlement = z.infer<typeof settlementSchema>;
export type Question = z.infer<typeof questionSchema>;

const TAKES_CHOICES: Record<AskKind, boolean> = { permission: false, question: true, plan: false, form: false };

export function isAskKind(word: string | null): word is AskKind {
  return word !== null && Object.hasOwn(TAKES_CHOICES, word);
}

/** What a person has to answer. Every surface offers choices for these, and for an ask with none, Allow and Deny. */
export function questionsOf({ kind, detail }: Pick<Ask, 'kind' | 'detail'>): Question[] {
  return TAKES_CHOICES[kind] && 'questions' in detail ? detail.questions : [];
}
