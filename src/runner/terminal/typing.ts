import { errorMessage, HailtreeError } from '../../base/errors';
import type { Environment } from '../../base/paths';
import { readRegistryEntry, type RegistryEntry } from '../../claude/registry';
import { followSubmitted } from '../../claude/typed-input';
import { standingOf } from '../../sessions/foreground';
import { currentEntry, requireIdle, type TerminalSession, transcriptToCome } from '../../sessions/terminal-session';
import { findPane } from '../../sessions/tmux';
import { wake } from '../../sessions/wake';
import type { Windows } from '../attention/windows';
import type { Keyboard } from './keyboard';
import { poll } from './poll';
import { confirms, isCommand, piecesOf } from './reply-text';
import { tmuxKeyboard } from './tmux-keyboard';
import { windowKeyboard } from './window-keyboard';

/** Claude Code ignores an Enter just after a paste, and wants a second one when it has tidied the text. */
const ENTERS = 3;
const ENTER_MS = 1500;
/** The user's own hooks run before a prompt is recorded. */
const CONFIRM_MS = 20_000;
/** Every program that Claude Code starts holds its terminal for a moment. */
const CHILD_MS = 500;

/** The keyboard of a session's tmux pane or VS Code terminal. It refuses if some other program would get the keys. */
export async function findKeyboard(
  session: TerminalSession,
  windows: Windows,
  env: Environment,
): Promise<Keyboard | undefined> {
  const { pid, origin } = session;
  if (origin !== 'terminal') return undefined;
  await wake(session);
  const pane = await findPane(pid, env);
  if (pane && (await readsTerminal(pid, pane.pid))) return tmuxKeyboard(pane, env);
  const terminal = await windows.findTerminal(pid);
  return terminal && (await readsTerminal(pid, terminal.pid)) ? windowKeyboard(terminal.type, session) : undefined;
}

/** Types into a prompt that is known to be empty, and waits until the transcript has the text. */
export async function typeReply(
  keyboard: Keyboard,
  session: TerminalSession,
  text: string,
  mayWork: boolean,
): Promise<void> {
  const { configDir, pid } = session;
  await requireIdle(session, { mayWork });
  await keyboard.paste(piecesOf(text));
  const newlySubmitted = followSubmitted(transcriptToCome(session));
  const before = await (mayWork ? currentEntry(session) : requireIdle(session)).catch((error: unknown) => {
    throw new HailtreeError(
      'reply-unconfirmed',
      `The reply is in the prompt, but was not sent. ${errorMessage(error)}`,
    );
  });
  const hasMoved = async (): Promise<boolean> => !isSameState(before, await readRegistryEntry(configDir, pid));
  // A command may open a dialog, start a new session or exit, none of which this transcript shows.
  const hasArrived = async (): Promise<boolean> =>
    (await newlySubmitted()).some((submitted) => confirms(submitted, text)) || (isCommand(text) && (await hasMoved()));

  for (let pressed = 0; pressed < ENTERS && (mayWork || !(await hasMoved())); pressed++) {
    const wasInPrompt = await keyboard.pressEnter();
    // A busy session's entry does not tell of a command, which is known only by having left the prompt.
    if (!wasInPrompt && pressed > 0 && isCommand(text)) return;
    if (await poll(ENTER_MS, hasArrived)) return;
  }
  if (await poll(CONFIRM_MS, hasArrived)) return;
  throw new HailtreeError(
    'reply-unconfirmed',
    "The reply was typed, but the session's transcript does not show it. Look at its terminal before you send it again.",
  );
}

/** False for another terminal. */
async function readsTerminal(pid: number, terminalPid: number): Promise<boolean> {
  const standing = await poll(CHILD_MS, async () => {
    const now = await standingOf(pid, terminalPid);
    return now !== 'behind' && now;
  });
  if (standing) return standing === 'front';
  throw notInFront();
}

export function notInFront(): HailtreeError {
  return new HailtreeError(
    'terminal-not-in-front',
    'Nothing was sent: the session is suspended, or another program has its terminal. Bring it back there first.',
  );
}

function isSameState(a: RegistryEntry, b: RegistryEntry | undefined): boolean {
  return a.sessionId === b?.sessionId && a.status === b?.status && a.statusUpdatedAt === b?.statusUpdatedAt;
}
