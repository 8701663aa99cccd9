import type { Answer, Ask, Settlement } from '../conversation/asks';

export interface AskMethods {
  /** The open asks of agents and of terminal sessions, oldest first. */
  'ask/list': () => Ask[];
  /** Fails with `ask-settled` if another answer came first. `user` names the person, where a surface has several. */
  'ask/answer': (params: { id: string; user?: string } & Answer) => void;
}

export interface AskEvents {
  'ask/opened': Ask;
  'ask/settled': { ask: Ask; settlement: Settlement };
}
