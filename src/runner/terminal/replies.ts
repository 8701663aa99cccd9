import { errorMessage, HailtreeError } from '../../base/errors';
import { checkCli } from '../../claude/check-cli';
import { expectedTranscript } from '../../claude/config-dir';
import { readRegistryEntry, type RegistryEntry } from '../../claude/registry';
import { followSubmitted, type Submitted } from '../../claude/typed-input';
import { endProcess } from '../../sessions/end';
import { standingOf } from '../../sessions/foreground';
import { findTerminalSession, requireIdle, type TerminalSession } from '../../sessions/terminal-session';
import { findPane } from '../../sessions/tmux';
import type { Windows } from '../attention/windows';
import type { Peer, RunnerContext } from '../service';
import type { Keyboard } from './keyboard';
import { poll } from './poll';
import { holdsReply, isCommand, piecesOf, replyText } from './reply-text';
import { tmuxKeyboard } from './tmux-keyboard';
import { windowKeyboard } from './window-keyboard';

/** Claude Code ignores an Enter just after a paste, and wants a second one when it has tidied the text. */
const ENTERS = 3;
const ENTER_MS = 1500;
/** The user's own hooks run before a prompt is recorded. */
const CONFIRM_MS = 20_000;
/** Every program that Claude Code starts holds its terminal for a moment. */
const CHILD_MS = 500;

/** Types replies into idle terminal sessions, or ends a session that cannot be reached. */
export class Replies {
  /** By the session's pid. */
  private readonly inProgress = new Map<number, Promise<void>>();

  constructor(
    private readonly context: RunnerContext,
    private readonly windows: Windows,
  ) {}

  async send(reply: { sessionId: string; text: string }, peer: Peer): Promise<{ sessionId: string }> {
    const text = replyText(reply.text, peer.surface);
    return this.withIdleSession(reply.sessionId, peer, async (session) => {
      const keyboard = await this.findKeyboard(session, peer);
      await keyboard.requireEmptyPrompt();
      await requireIdle(session);
      await keyboard.paste(piecesOf(text));
      await submit(keyboard, session, text);
      this.context.log.info(`Replied to process ${session.pid} from ${peer.surface}`);
    });
  }

  async end(sessionId: string, peer: Peer): Promise<void> {
    // The session is ended so that an agent can carry on, which none can without a CLI.
    await checkCli(peer.env);
    await this.withIdleSession(sessionId, peer, async (session) => {
      this.context.log.info(`Ending process ${session.pid} for ${peer.surface}`);
      if ((await endProcess(session, 'SIGTERM')) !== 'running') return;
      throw new HailtreeError('end-failed', `Process ${session.pid} has not ended. End it in its terminal.`);
    });
  }

  find(id: string, { env }: Peer): Promise<TerminalSession> {
    const configDirs = [...new Set([...this.context.peers].flatMap((peer) => peer.configDirs))];
    return findTerminalSession(id, { env: { ...this.context.env, ...env }, configDirs });
  }

  /** A reply that was cut short would stay in the prompt, or leave a draft cleared. */
  async dispose(): Promise<void> {
    await Promise.allSettled(this.inProgress.values());
  }

  private async withIdleSession(
    id: string,
    peer: Peer,
    work: (session: TerminalSession) => Promise<void>,
  ): Promise<{ sessionId: string }> {
    const session = await this.find(id, peer);
    if (this.inProgress.has(session.pid)) {
      throw new HailtreeError(
        'session-busy',
        'Another reply is on its way to this session. Wait until it has finished.',
      );
    }
    const done = requireIdle(session).then(() => work(session));
    this.inProgress.set(session.pid, done);
    await done.finally(() => this.inProgress.delete(session.pid));
    return { sessionId: session.sessionId };
  }

  private async findKeyboard({ pid, configDir }: TerminalSession, peer: Peer): Promise<Keyboard> {
    const env = { ...this.context.env, ...peer.env };
    const pane = await findPane(pid, env);
    if (pane && (await readsTerminal(pid, pane.pid))) return tmuxKeyboard(pane, env);
    const terminal = await this.windows.findTerminal(pid);
    if (terminal && (await readsTerminal(pid, terminal.pid))) return windowKeyboard(terminal.type, configDir);
    throw new HailtreeError(
      'terminal-unreachable',
      'Hailtree cannot type into this session: it runs neither in tmux nor in a terminal of an open VS Code window.',
    );
  }
}

/** False for another terminal. On the right one, it refuses if some other program would get the keys. */
async function readsTerminal(pid: number, terminalPid: number): Promise<boolean> {
  const standing = await poll(CHILD_MS, async () => {
    const now = await standingOf(pid, terminalPid);
    return now !== 'behind' && now;
  });
  if (standing) return standing === 'front';
  throw new HailtreeError(
    'terminal-not-in-front',
    'Nothing was sent: the session is suspended, or another program has its terminal. Bring it back there first.',
  );
}

/** Presses Enter on the pasted text, and waits until the transcript has it. */
async function submit(keyboard: Keyboard, session: TerminalSession, text: string): Promise<void> {
  const { configDir, pid, sessionId, cwd } = session;
  // There is no transcript before the first prompt.
  const newlySubmitted = followSubmitted(session.transcript ?? expectedTranscript(configDir, cwd ?? '', sessionId));
  const idle = await requireIdle(session).catch((error: unknown) => {
    throw new HailtreeError(
      'reply-unconfirmed',
      `The reply is in the prompt, but was not sent. ${errorMessage(error)}`,
    );
  });
  const hasMoved = async (): Promise<boolean> => !isSameState(idle, await readRegistryEntry(configDir, pid));
  // A command may open a dialog, start a new session or exit, none of which this transcript shows.
  const hasArrived = async (): Promise<boolean> =>
    (await newlySubmitted()).some((submitted) => confirms(submitted, text)) || (isCommand(text) && (await hasMoved()));

  for (let pressed = 0; pressed < ENTERS && !(await hasMoved()); pressed++) {
    await keyboard.pressEnter();
    if (await poll(ENTER_MS, hasArrived)) return;
  }
  if (await poll(CONFIRM_MS, hasArrived)) return;
  throw new HailtreeError(
    'reply-unconfirmed',
    "The reply was typed, but the session's transcript does not show it. Look at its terminal before you send it again.",
  );
}

function isSameState(a: RegistryEntry, b: RegistryEntry | undefined): boolean {
  return a.sessionId === b?.sessionId && a.status === b?.status && a.statusUpdatedAt === b?.statusUpdatedAt;
}

function confirms(submitted: Submitted, text: string): boolean {
  return (submitted.isCommand && isCommand(text)) || holdsReply(submitted.text, text);
}
