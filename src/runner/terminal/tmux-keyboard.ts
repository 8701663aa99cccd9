import { randomUUID } from 'node:crypto';
import { HailtreeError } from '../../base/errors';
import type { Environment } from '../../base/paths';
import { readPromptBox } from '../../claude/prompt-box';
import { tmux, type TmuxPane } from '../../sessions/tmux';
import { draftInTheWay, type Keyboard } from './keyboard';
import { poll } from './poll';

/** The registry says idle a moment before the screen does. */
const REDRAW_MS = 1000;
const PASTE_MS = 10_000;

/** Types into a tmux pane, whose screen shows what is in the prompt. */
export function tmuxKeyboard({ socket, id }: TmuxPane, env: Environment): Keyboard {
  const look = async () => readPromptBox(await tmux(socket, ['capture-pane', '-ep', '-t', id], env));

  // `send-keys` would go to copy mode if that is on, and to every pane of a synchronised window. A paste does neither.
  const write = async (text: string, flags: string): Promise<void> => {
    const buffer = ['-b', `hailtree-${randomUUID()}`];
    await tmux(socket, ['load-buffer', ...buffer, '-', ';', 'paste-buffer', flags, ...buffer, '-t', id], env, text);
  };

  return {
    async requireEmptyPrompt() {
      const box = await poll(REDRAW_MS, look);
      if (box === 'draft') throw draftInTheWay();
      if (box) return;
      throw new HailtreeError(
        'terminal-not-at-prompt',
        "Nothing was sent: the session's terminal shows something other than its prompt. Close that first.",
      );
    },
    async paste(pieces) {
      for (const piece of pieces) await write(piece, '-dp');
      if (await poll(PASTE_MS, async () => (await look()) === 'draft')) return;
      throw new HailtreeError(
        'reply-unconfirmed',
        "The reply was pasted, but did not appear in the session's prompt, so it was not sent. Look at its terminal.",
      );
    },
    pressEnter: () => write('\r', '-d'),
  };
}
