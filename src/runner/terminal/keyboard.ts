/** A way to type into the terminal that a session runs in. */
export interface Keyboard {
  /** Why nothing may be typed, unless Claude Code shows its prompt with nothing in it. It leaves a draft as it was. */
  obstacle(): Promise<Obstacle | undefined>;
  /** Makes one paste of each piece, and returns once they can be sent. */
  paste(pieces: string[]): Promise<void>;
  /** Returns false, with nothing pressed, if the key would not go to a prompt with text in it. */
  pressEnter(): Promise<boolean>;
}

/** What keeps a reply from being typed. `why` fits after "because". */
export interface Obstacle {
  code: string;
  why: string;
}

export const DRAFT: Obstacle = { code: 'terminal-draft', why: 'the session has a half-typed message' };

export function notAtPrompt(why: string): Obstacle {
  return { code: 'terminal-not-at-prompt', why };
}

/** Between these marks a program takes everything for text, and nothing for a key. */
export function bracketed(text: string): string {
  return `\x1b[200~${text}\x1b[201~`;
}
