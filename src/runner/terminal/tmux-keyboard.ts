import { randomUUID } from 'node:crypto';
import { HailtreeError } from '../../base/errors';
import type { Environment } from '../../base/paths';
import { readPromptBox } from '../../claude/prompt-box';
import { tmux, type TmuxPane } from '../../sessions/tmux';
import { bracketed, DRAFT, type Keyboard, notAtPrompt } from './keyboard';
import { poll } from './poll';

/** The registry says idle a moment before the screen does. */
const REDRAW_MS = 500;
const PASTE_MS = 10_000;

/** Types into a tmux pane, whose screen shows what is in the prompt. */
export function tmuxKeyboard({ socket, id }: TmuxPane, env: Environment): Keyboard {
  const look = async () => readPromptBox(await tmux(socket, ['capture-pane', '-ep', '-t', id], env));

  // `send-keys` would go to copy mode if that is on, and to every pane of a synchronised window. A paste does neither.
  let flags: Promise<string> | undefined;
  const write = async (keys: string): Promise<void> => {
    const buffer = ['-b', `hailtree-${randomUUID()}`];
    const paste = ['paste-buffer', await (flags ??= pasteFlags(socket, env)), ...buffer, '-t', id];
    await tmux(socket, ['load-buffer', ...buffer, '-', ';', ...paste], env, keys);
  };

  return {
    async obstacle() {
      const box = await poll(REDRAW_MS, look);
      if (!box) return notAtPrompt("the session's terminal shows something other than its prompt");
      return box === 'draft' ? DRAFT : undefined;
    },
    async paste(pieces) {
      // tmux's own -p leaves the brackets out while the pane is in copy mode or any other.
      await write(pieces.map(bracketed).join(''));
      if (await poll(PASTE_MS, async () => (await look()) === 'draft')) return;
      throw new HailtreeError(
        'reply-unconfirmed',
        "The reply was pasted, but did not appear in the session's prompt, so it was not sent. Look at its terminal.",
      );
    },
    async pressEnter() {
      // In a running turn a request may come up. Claude Code shows its dialog only once the prompt is empty.
      if ((await look()) !== 'draft') return false;
      await write('\r');
      return true;
    },
  };
}

/** With -r a line feed does not become Enter. A tmux that knows -S spells escapes out without it. */
async function pasteFlags(socket: string, env: Environment): Promise<string> {
  return /^paste-buffer .*?\[-\w*S/m.test(await tmux(socket, ['list-commands'], env)) ? '-drS' : '-dr';
}
