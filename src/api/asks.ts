import * as z from 'zod/mini';
import type { Ask, Settlement } from '../conversation/asks';
import { askSchema } from '../conversation/event-schema';
import { handle, listOf } from '../conversation/handles';
import { method, optionalText, text } from './define';

export const ASK_METHODS = {
  /** The open asks of agents and of terminal sessions, oldest first. */
  'ask/list': method('answer').answers(listOf(askSchema)),
  /** Fails with `ask-settled` if another answer came first. After `bad-value`, for a form, the ask stays open. */
  'ask/answer': method('answer', {
    id: handle,
    /** Names the person, where a surface has several. */
    user: optionalText,
    decision: z.enum(['allow', 'always', 'deny']),
    message: optionalText,
    /** A list for each question, or for each field of a form: see conversation/forms.ts. */
    choices: z.optional(z.array(z.array(text))),
  }).answers(),
};

export interface AskEvents {
  'ask/opened': Ask;
  'ask/settled': { ask: Ask; settlement: Settlement };
}
