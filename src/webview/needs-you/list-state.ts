// Which cards are drawn. That is what the editor sent last, except that none moves or changes while it is in use.
import type { ToPage } from '../messages';
import type { Card, CardDraft, CardDrafts } from './messages';

export interface Shown {
  card: Card;
  /** It no longer waits, and only keeps its place. */
  isOver: boolean;
  /** What became of it, once the editor has said. */
  outcome?: { text: string; isOwn: boolean };
}

/** The ids of the cards under the pointer and with the focus. */
export interface Holds {
  pointer?: string;
  focus?: string;
}

export interface ListState {
  /** Undefined until the editor has sent any. */
  latest: Card[] | undefined;
  shown: Shown[];
  holds: Holds;
  drafts: CardDrafts;
  /** The drafts that are on their way as replies. */
  sending: string[];
  problem?: string;
}

export type ListEvent =
  | ToPage
  | { type: 'hold'; holds: Holds }
  | { type: 'entered'; draftId: string; draft: CardDraft }
  | { type: 'sent'; id: string };

export const EMPTY_LIST: ListState = { latest: undefined, shown: [], holds: {}, drafts: {}, sending: [] };

export function nextList(state: ListState, event: ListEvent): ListState {
  switch (event.type) {
    case 'cards':
      return arranged({ ...state, latest: event.cards, problem: event.problem });
    case 'hold': {
      const holds = { ...state.holds, ...event.holds };
      const isSame = holds.pointer === state.holds.pointer && holds.focus === state.holds.focus;
      return isSame ? state : arranged({ ...state, holds });
    }
    case 'card-done': {
      const outcome = { text: event.outcome, isOwn: event.isOwn };
      // While a reply was on its way, its box may have gone to another card.
      const isDone = ({ id, replyId }: Card): boolean => id === event.id || (!!replyId && replyId === event.sentDraft);
      const shown = state.shown.map((each) => (isDone(each.card) ? { ...each, outcome } : each));
      const drafts = Object.fromEntries(Object.entries(state.drafts).filter(([id]) => id !== event.sentDraft));
      return { ...state, shown, drafts, sending: state.sending.filter((id) => id !== event.sentDraft) };
    }
    case 'answer-failed':
      return { ...state, sending: state.sending.filter((id) => id !== event.id) };
    case 'sent':
      return { ...state, sending: [...state.sending, event.id] };
    case 'card-drafts':
      return { ...state, drafts: event.drafts, sending: event.sending };
    case 'entered':
      return { ...state, drafts: { ...state.drafts, [event.draftId]: event.draft } };
    default:
      return state;
  }
}

/** A held card would move if one above it did, so all those stay as they are too. */
function arranged(state: ListState): ListState {
  const { shown, holds, latest = [] } = state;
  const lastHeld = shown.findLastIndex(({ card }) => card.id === holds.pointer || card.id === holds.focus);
  const waiting = new Set(latest.map(({ id }) => id));
  const kept = shown.slice(0, lastHeld + 1).map((each) => ({ ...each, isOver: !waiting.has(each.card.id) }));
  const rest = latest
    .filter(({ id }) => !kept.some(({ card }) => card.id === id))
    .map((card) => ({ card, isOver: false, outcome: shown.find((each) => each.card.id === card.id)?.outcome }));
  return { ...state, shown: [...kept, ...rest] };
}
