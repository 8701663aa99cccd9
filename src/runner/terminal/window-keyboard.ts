import { setTimeout as sleep } from 'node:timers/promises';
import { readRegistryEntry, waitOf } from '../../claude/registry';
import { followPromptHistory, usesVimKeys } from '../../claude/typed-input';
import { currentEntry, type TerminalSession } from '../../sessions/terminal-session';
import { bracketed, DRAFT, type Keyboard, notAtPrompt } from './keyboard';
import { poll } from './poll';

/** Spelt as in the kitty protocol, since a bare escape merges with the key that follows it. */
const ESCAPE = '\x1b[27u';
/** Ctrl+_ */
const UNDO = '\x1f';
/** Claude Code answers within some 30 ms. This is waited out only where it gives no answer. */
const PROBE_MS = 3000;
const NEW_SESSION_PROBE_MS = 700;
const PASTE_MS = 400;

/**
 * Types into a VS Code terminal, whose screen an extension cannot read. Claude Code is made to tell instead, with keys
 * that write nothing. At an empty prompt Esc Esc opens the rewind menu, which the registry shows, and Esc closes that.
 * A draft it moves into the prompt history, which is a file, and an undo brings it back.
 */
export function windowKeyboard(type: (keys: string) => void, session: TerminalSession): Keyboard {
  const { configDir, pid, sessionId, transcript } = session;
  const showsMenu = async (): Promise<boolean> => {
    const entry = await readRegistryEntry(configDir, pid);
    return entry?.status === 'waiting' && waitOf(entry) === 'own-dialog';
  };

  return {
    async obstacle() {
      if ((await currentEntry(session)).status === 'busy')
        return notAtPrompt('a VS Code terminal takes no keys safely during a turn');
      if (usesVimKeys(configDir))
        return notAtPrompt("Hailtree cannot check a prompt with vim's keys in a VS Code terminal");

      const hasClearedDraft = followPromptHistory(configDir, sessionId);
      // A new session has nothing to rewind, so its prompt is empty if no draft turns up. A list of completions takes one Esc.
      type(ESCAPE.repeat(transcript ? 2 : 4));
      const found = await poll(transcript ? PROBE_MS : NEW_SESSION_PROBE_MS, async () =>
        (await showsMenu()) ? 'menu' : (await hasClearedDraft()) && 'draft',
      );
      if (found === 'draft') {
        type(UNDO);
        return DRAFT;
      }
      if (found) type(ESCAPE);
      const isEmpty = found ? await poll(PROBE_MS, async () => !(await showsMenu())) : !transcript;
      return isEmpty ? undefined : notAtPrompt("Hailtree could not tell that the session's prompt is empty");
    },
    async paste(pieces) {
      type(pieces.map(bracketed).join(''));
      // Claude Code may take an Enter that follows at once for a part of the paste.
      await sleep(PASTE_MS);
    },
    pressEnter: () => Promise.resolve(type('\r')),
  };
}
