import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { alertText } from '../../sessions/alerts';
import type { Session } from '../../sessions/session';
import { waitingSessions, waitKey } from '../../sessions/waiting';
import type { Host } from '../host';
import { inert } from '../inert';
import { hookStatusOf } from '../machines/hook';
import { latest } from '../pick-session';
import { waitsInTerminal } from '../terminal/hook';
import { showTranscript } from './go-to';
import type { InView } from './in-view';

const HOOK_WAIT_MS = 4000;
/** Somebody who does watch the terminal has mostly answered by then. */
const WATCHER_WAIT_MS = 5000;
const POLL_MS = 200;

/** The runner decides which window notifies of what. */
export function registerNotifications(host: Host, inView: InView): void {
  host.runner.on('attention/notify', ({ keys }) => host.background('Notifying', notify(host, inView, keys)));
}

async function notify(host: Host, inView: InView, keys: string[]): Promise<void> {
  // Some may have been answered in the meantime, and only this window knows what it has in view.
  const stillWaiting = (): Session[] =>
    waitingSessions(host.sessions.value).filter((session) => keys.includes(waitKey(session)));
  const deadline = Date.now() + HOOK_WAIT_MS;
  while (awaitsItsAsk(host, stillWaiting()) && Date.now() < deadline) await sleep(POLL_MS);
  const [first, ...others] = stillWaiting();
  if (first?.blocked && others.length === 0 && (await inView.mayHave(first))) await sleep(WATCHER_WAIT_MS);
  const waiting = stillWaiting();
  const seen = await Promise.all(waiting.map((session) => inView.has(session)));
  const sessions = waiting.filter((_, index) => !seen[index]);
  if (sessions.length === 0) return;
  const buttons = buttonsFor(host, sessions);
  const choice = await vscode.window.showInformationMessage(inert(alertText(sessions)), ...buttons.keys());
  if (choice) await buttons.get(choice)?.();
}

/** VS Code cannot take a notification back, so its words and buttons have to hold after the wait is over. */
function buttonsFor(host: Host, sessions: Session[]): Map<string, () => unknown> {
  const { executeCommand } = vscode.commands;
  const buttons = new Map<string, () => unknown>();
  const [session] = sessions;
  if (session && sessions.length === 1) {
    if (hasAsk(host, session)) buttons.set('Show Request', () => showRequest(host, session));
    buttons.set('Go to Session', () => executeCommand('hailtree.goToSession', { session }));
  } else {
    buttons.set('Go to First', () => {
      const [first = session] = waitingSessions(sessions.flatMap((each) => latest(host, each) ?? []));
      return executeCommand('hailtree.goToSession', { session: first });
    });
    buttons.set('Show All', () => executeCommand('hailtree.needsYou.focus'));
  }
  return buttons.set('Silence…', () => executeCommand('workbench.action.openSettings', 'hailtree.notifications'));
}

/** One that is still open can be answered there. One that is over is in the conversation. */
async function showRequest(host: Host, session: Session): Promise<void> {
  const { executeCommand } = vscode.commands;
  if (hasAsk(host, session)) await executeCommand('hailtree.answerSession', { session });
  else if (session.origin === 'agent') await executeCommand('hailtree.goToSession', { session });
  else await showTranscript(latest(host, session) ?? session);
}

/** Buttons cannot be added later, and a hook takes a moment to start. */
function awaitsItsAsk(host: Host, [session, ...others]: Session[]): boolean {
  if (!session?.configDir || others.length > 0 || !waitsInTerminal(session) || hasAsk(host, session)) return false;
  return !hookStatusOf(host, session)?.missing;
}

function hasAsk(host: Host, { sessionId }: Session): boolean {
  return sessionId !== null && host.asks.value.some((ask) => ask.sessionId === sessionId);
}
