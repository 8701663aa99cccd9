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
/** Claude Code answers within some 30 ms. These are waited out only where it leaves no trace. */
const PROBE_MS = 3000;
const NEW_SESSION_PROBE_MS = 700;
const MENU_MS = 200;
const PASTE_MS = 400;

/**
 * Types into a VS Code terminal, whose screen an extension cannot read. Claude Code is made to tell instead, with keys
 * that write nothing. At an empty prompt Esc Esc opens the rewind menu, which the registry shows. A draft it moves into
 * the prompt history, from where an undo brings it back. One more Esc closes that menu, or first a list of completions.
 */
export function windowKeyboard(type: (keys: string) => void, session: TerminalSession): Keyboard {
  const { configDir, sessionId, transcript } = session;
  const hasNoMenu = async (): Promise<boolean> => waitOf(await currentEntry(session)) !== 'own-dialog';

  return {
    async obstacle() {
      const before = await currentEntry(session);
      if (before.status === 'busy') return notAtPrompt('a VS Code terminal takes no keys safely during a turn');
      if (session.reason === 'limit')
        return notAtPrompt('checking its prompt would cancel its wait for the usage limit');
      if (usesVimKeys(configDir))
        return notAtPrompt("Hailtree cannot check a prompt with vim's keys in a VS Code terminal");

      const hasClearedDraft = followPromptHistory(configDir, sessionId);
      type(ESCAPE.repeat(3));
      const found = await poll(transcript ? PROBE_MS : NEW_SESSION_PROBE_MS, async () => {
        if (await hasClearedDraft()) return 'draft';
        return (await currentEntry(session)).statusUpdatedAt !== before.statusUpdatedAt && 'menu';
      });
      // The history leaves out a draft that repeats its last entry. A new session has nothing to rewind, and so no menu.
      if (found === 'draft' || (!found && transcript)) {
        type(UNDO);
        return DRAFT;
      }
      // The first Esc may have gone to a search or the help, which leaves the menu open.
      if (await poll(MENU_MS, hasNoMenu)) return undefined;
      type(ESCAPE);
      return (await poll(PROBE_MS, hasNoMenu)) ? undefined : notAtPrompt("the session's terminal shows a menu");
    },
    async paste(pieces) {
      type(pieces.map(bracketed).join(''));
      // Claude Code may take an Enter that follows at once for a part of the paste.
      await sleep(PASTE_MS);
    },
    async pressEnter() {
      // Without the screen, a prompt with text is known only by the session still being idle.
      const status = (await readRegistryEntry(configDir, session.pid))?.status;
      if (status !== 'idle' && status !== 'shell') return false;
      type('\r');
      return true;
    },
  };
}
