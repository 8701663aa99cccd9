import * as vscode from 'vscode';
import { errorCode, errorMessage } from '../../base/errors';
import { Serial } from '../../base/serial';
import { sessionName } from '../../sessions/labels';
import type { Session } from '../../sessions/session';
import { openPanel } from '../agents/conversation';
import { askName, withConsent } from '../agents/new-agent';
import type { Host } from '../host';
import { inert } from '../inert';
import { pickSession, type SessionTarget } from '../pick-session';
import { findTerminal, terminalsByPid } from '../terminals';

const NOTICE_MS = 4000;

/** Replies that were refused, by session id, so that nobody has to type one twice. */
const unsent = new Map<string, string>();

export async function replyToSession(host: Host, target: SessionTarget | undefined): Promise<void> {
  const session = await pickSession(host, target, {
    placeHolder: 'Session to reply to',
    fits: takesReply,
    none: 'No terminal session is waiting for a prompt.',
  });
  const sessionId = session.sessionId ?? '';
  const text = await vscode.window.showInputBox({
    title: inert(`Reply to ${sessionName(session)}`),
    prompt: session.preview ? inert(`It said: ${session.preview}`) : 'The reply is typed into its terminal',
    placeHolder: 'Your reply',
    value: unsent.get(sessionId),
    ignoreFocusOut: true,
  });
  if (!text?.trim()) return;

  unsent.set(sessionId, text);
  try {
    const inView = { location: { viewId: 'hailtree.sessions' } };
    await vscode.window.withProgress(inView, () => host.runner.call('terminal/reply', { sessionId, text }));
    vscode.window.setStatusBarMessage('The session has your reply', NOTICE_MS);
  } catch (error) {
    if (errorCode(error) !== 'terminal-unreachable') return showRefusal(session, error);
    if (!(await continueAsAgent(host, sessionId, text, errorMessage(error)))) return;
  }
  unsent.delete(sessionId);
}

/** Lets the runner type into this window's terminals, whichever surface the reply came from. */
export function lendTerminals(host: Host): void {
  const { runner } = host;
  const find = async (pid: number): Promise<number | null> => (await (await findTerminal(pid))?.processId) ?? null;
  runner.events.answer('window/terminal', ({ pid }) => find(pid));
  // This is how a runner before 0.3.0 asks.
  runner.on('terminal/find', ({ searchId, pid }) => {
    const answered = find(pid).then((terminalPid) => runner.current?.call('terminal/found', { searchId, terminalPid }));
    host.background('Finding a terminal', answered);
  });
  const typing = new Serial();
  runner.on('terminal/type', ({ terminalPid, keys }) => {
    // One after another, since keys have to keep their order.
    const type = async (): Promise<void> => (await terminalsByPid()).get(terminalPid)?.sendText(keys, false);
    host.background('Typing into a terminal', typing.run(type));
  });
}

function takesReply({ origin, sessionId, state, reason }: Session): boolean {
  return (
    origin === 'terminal' && sessionId !== null && (state === 'idle' || reason === 'finished' || reason === 'error')
  );
}

/** Most refusals are settled in the session's terminal. */
async function showRefusal(session: Session, error: unknown): Promise<void> {
  if (!/^(terminal-|reply-unconfirmed|session-waiting)/.test(errorCode(error) ?? '')) throw error;
  if (await vscode.window.showWarningMessage(inert(errorMessage(error)), 'Go to Session')) {
    await vscode.commands.executeCommand('hailtree.goToSession', { session });
  }
}

/** Returns whether an agent has taken the reply. */
async function continueAsAgent(host: Host, sessionId: string, prompt: string, why: string): Promise<boolean> {
  const detail = `${why}\n\nYou can reply in its own terminal. Or Hailtree ends it there, and an agent carries on with the whole conversation and your reply. Anything half typed in that terminal is lost.`;
  const button = 'End and Continue as Agent';
  if (
    !(await vscode.window.showWarningMessage('Continue this session as an agent?', { modal: true, detail }, button))
  ) {
    return false;
  }
  host.requireTrust();
  const name = await askName(host, 'New Agent');
  if (!name) return false;
  const created = await withConsent(({ trust }) =>
    host.runner.call('terminal/continue', { sessionId, name, prompt, trust }),
  );
  if (created) await openPanel(created.agent);
  return created !== undefined;
}
