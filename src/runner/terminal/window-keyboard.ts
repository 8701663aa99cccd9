import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { HailtreeError } from '../../base/errors';
import { followPromptHistory, usesVimKeys } from '../../claude/typed-input';
import { bracketed, draftInTheWay, type Keyboard } from './keyboard';
import { poll } from './poll';

/** Spelt as in the kitty protocol, since a bare escape merges with the key that follows it. */
const ESCAPE = '\x1b[27u';
/** Ctrl+_ */
const UNDO = '\x1f';
const PROBE_MS = 8000;
const PASTE_MS = 400;

/**
 * Types into a VS Code terminal, whose screen an extension cannot read. Claude Code is made to tell instead: a marker
 * is pasted, and Esc Esc moves all that the prompt holds into the prompt history, which is a file. If the marker
 * arrives there alone, the prompt had the keyboard and was empty. If a draft comes with it, two undos put that back.
 */
export function windowKeyboard(type: (keys: string) => void, configDir: string): Keyboard {
  return {
    async requireEmptyPrompt() {
      const marker = `(Hailtree check ${randomBytes(2).toString('hex')})`;
      const newPrompts = followPromptHistory(configDir);
      // With vim's keys, the first Esc only leaves insert mode.
      type(bracketed(marker) + ESCAPE.repeat(usesVimKeys(configDir) ? 3 : 2));
      const cleared = await poll(PROBE_MS, async () => (await newPrompts()).find((text) => text.includes(marker)));
      if (cleared === marker) return;
      if (cleared) {
        type(UNDO + UNDO);
        throw draftInTheWay();
      }
      throw new HailtreeError(
        'terminal-not-at-prompt',
        "Nothing was sent: Hailtree could not tell that the session's prompt is empty. Look at its terminal; Ctrl+_ there undoes the check.",
      );
    },
    async paste(pieces) {
      type(pieces.map(bracketed).join(''));
      // Claude Code may take an Enter that follows at once for a part of the paste.
      await sleep(PASTE_MS);
    },
    pressEnter: () => Promise.resolve(type('\r')),
  };
}
