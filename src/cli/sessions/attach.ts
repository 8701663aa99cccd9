import { HailtreeError } from '../../base/errors';
import { findTerminalSession } from '../../sessions/terminal-session';
import { attachTo, findPane, focusPane } from '../../sessions/tmux';
import { clientOptions, withRunner } from '../connection';
import { chosenMachine } from '../machine';
import { whereverItIs } from '../machines/all';
import { inTerminalThere } from '../machines/there';

export async function attach(typed: string): Promise<void> {
  if (!process.stdin.isTTY)
    throw new HailtreeError('usage', '`attach` needs a terminal. In a script, use `hailtree show`.');
  await whereverItIs(typed, (id) => (chosenMachine() ? attachThere(id) : attachHere(id)));
}

async function attachThere(target: string): Promise<void> {
  const { sessionId } = await withRunner((runner) => runner.call('session/find', { target }));
  await inTerminalThere(['attach', sessionId ?? target]);
}

async function attachHere(id: string): Promise<void> {
  const session = await findTerminalSession(id, clientOptions());
  const pane = await findPane(session.pid, process.env);
  if (!pane)
    throw new HailtreeError(
      'not-in-tmux',
      'This session does not run in tmux. `hailtree show` and `hailtree reply` reach it.',
    );
  await focusPane(pane, process.env);
  if ((await attachTo(pane, process.env)) !== 0) process.exitCode = 1;
}
