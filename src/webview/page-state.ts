import { type Conversation, EMPTY_CONVERSATION, prepend, reduce } from '../conversation/reducer';
import type { Header, Match, Queued, ToPage } from './messages';

export interface PageState {
  header: Header | undefined;
  conversation: Conversation;
  /** Counts the times that the conversation was replaced. It is 0 until there is one. */
  showing: number;
  /** How many entries were put in front. An entry's index less this number never changes. */
  prepended: number;
  /** Counts the pages that were loaded, since one may add no entry. */
  loads: number;
  hasEarlier: boolean;
  hasLater: boolean;
  match: Match | undefined;
  queue: Queued[];
  setupOutput: string;
}

export const INITIAL_STATE: PageState = {
  header: undefined,
  conversation: EMPTY_CONVERSATION,
  showing: 0,
  prepended: 0,
  loads: 0,
  hasEarlier: false,
  hasLater: false,
  match: undefined,
  queue: [],
  setupOutput: '',
};

export function nextState(state: PageState, message: ToPage): PageState {
  switch (message.type) {
    case 'header':
      return { ...state, header: message.header };
    case 'queue':
      return { ...state, queue: message.queue };
    case 'setup-output':
      return { ...state, setupOutput: message.text };
    case 'show': {
      const { events, hasEarlier, hasLater, match } = message;
      const conversation = reduce(EMPTY_CONVERSATION, events);
      return { ...state, conversation, showing: state.showing + 1, prepended: 0, hasEarlier, hasLater, match };
    }
    case 'events':
      return { ...state, conversation: reduce(state.conversation, message.events) };
    case 'later': {
      const conversation = reduce(state.conversation, message.events);
      return { ...state, conversation, hasLater: message.hasLater, loads: state.loads + 1 };
    }
    case 'earlier': {
      const conversation = prepend(state.conversation, message.events);
      const prepended = state.prepended + conversation.entries.length - state.conversation.entries.length;
      return { ...state, conversation, prepended, hasEarlier: message.hasEarlier, loads: state.loads + 1 };
    }
    default:
      return state;
  }
}
