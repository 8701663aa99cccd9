import { HailtreeError } from '../../base/errors';

/** A way to type into the terminal that a session runs in. */
export interface Keyboard {
  /** Refuses unless Claude Code shows its prompt, with nothing typed in it. */
  requireEmptyPrompt(): Promise<void>;
  /** Makes one paste of each piece, and returns once they can be sent. */
  paste(pieces: string[]): Promise<void>;
  pressEnter(): Promise<void>;
}

export function draftInTheWay(): HailtreeError {
  return new HailtreeError(
    'terminal-draft',
    'Nothing was sent: the session has a half-typed message. Send or clear that in its terminal first.',
  );
}

/** Between these marks a program takes everything for text, and nothing for a key. */
export function bracketed(text: string): string {
  return `\x1b[200~${text}\x1b[201~`;
}
