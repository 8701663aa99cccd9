import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { coalesce } from '../../base/coalesce';
import { type AlertKind, alertKind, alertText } from '../../sessions/alerts';
import type { LiveSession } from '../../sessions/session';
import { waitingSessions, waitKey } from '../../sessions/waiting';
import { installationStatus } from '../../setup/hook/status';
import type { Host } from '../host';
import { inert } from '../inert';
import { latest } from '../pick-session';
import { setting } from '../settings';
import { waitsInTerminal } from '../terminal/hook';
import type { InView } from './in-view';

/** What began to wait earlier than this before the window opened is no news. The margin covers a reload. */
const RELOAD_MS = 30_000;
const HOOK_WAIT_MS = 4000;
const POLL_MS = 200;

/** Each window reports the waits that it finds, and the runner has one of them notify. */
export function registerNotifications(host: Host, inView: InView): void {
  const oldestNews = Date.now() - RELOAD_MS;
  let reported = new Set<string>();

  const report = coalesce(async () => {
    const client = host.runner.current;
    if (!client) return;
    const waiting = waitingSessions(host.sessions.value);
    const fresh = waiting.filter(
      (session) =>
        !reported.has(waitKey(session)) &&
        isWanted(alertKind(session)) &&
        Date.parse(session.since ?? '') >= oldestNews,
    );
    // A wait that is snoozed or silenced now is no news later either.
    reported = new Set(host.sessions.value.filter((each) => each.snoozed || waiting.includes(each)).map(waitKey));
    if (fresh.length === 0) return;
    const alerts = await Promise.all(
      fresh.map(async (each) => ({ key: waitKey(each), inView: await inView.has(each) })),
    );
    host.background('Reporting a waiting session', client.call('attention/alert', { alerts }));
  });
  const review = (): void => host.background('Looking for waiting sessions', report());
  host.sessions.onDidChange(review);
  host.runner.onDidConnect(review);
  host.runner.on('attention/notify', ({ keys }) => host.background('Notifying', notify(host, inView, keys)));
}

async function notify(host: Host, inView: InView, keys: string[]): Promise<void> {
  // Some may have been answered or opened in the meantime.
  const stillWaiting = (): LiveSession[] =>
    waitingSessions(host.sessions.value).filter((session) => keys.includes(waitKey(session)));
  const deadline = Date.now() + HOOK_WAIT_MS;
  while (awaitsItsAsk(host, stillWaiting()) && Date.now() < deadline) await sleep(POLL_MS);
  const waiting = stillWaiting();
  const seen = await Promise.all(waiting.map((session) => inView.has(session)));
  const sessions = waiting.filter((_, index) => !seen[index]);
  if (sessions.length === 0) return;
  const buttons = buttonsFor(host, sessions);
  const choice = await vscode.window.showInformationMessage(inert(alertText(sessions)), ...buttons.keys());
  if (choice) await buttons.get(choice)?.();
}

function buttonsFor(host: Host, sessions: LiveSession[]): Map<string, () => unknown> {
  const { executeCommand } = vscode.commands;
  const buttons = new Map<string, () => unknown>();
  const [session] = sessions;
  if (session && sessions.length === 1) {
    if (hasAsk(host, session)) {
      // A notification can lie there for long, so its session may have moved on.
      buttons.set('Answer', () =>
        executeCommand(hasAsk(host, session) ? 'hailtree.answerSession' : 'hailtree.goToSession', { session }),
      );
    }
    buttons.set('Go to Session', () => executeCommand('hailtree.goToSession', { session }));
  } else {
    buttons.set('Go to First', () => {
      const [first = session] = waitingSessions(sessions.flatMap((each) => latest(host, each) ?? []));
      return executeCommand('hailtree.goToSession', { session: first });
    });
    buttons.set('Show All', () => executeCommand('hailtree.sessions.focus'));
  }
  return buttons.set('Silence…', () => executeCommand('workbench.action.openSettings', 'hailtree.notifications'));
}

/** Buttons cannot be added later, and a hook takes a moment to start. */
function awaitsItsAsk(host: Host, [session, ...others]: LiveSession[]): boolean {
  if (!session?.configDir || others.length > 0 || !waitsInTerminal(session) || hasAsk(host, session)) return false;
  return !installationStatus(process.env, session.configDir).missing;
}

function hasAsk(host: Host, { sessionId }: LiveSession): boolean {
  return sessionId !== null && host.asks.value.some((ask) => ask.sessionId === sessionId);
}

function isWanted(kind: AlertKind): boolean {
  return setting(`notifications.${kind}`, kind !== 'finished');
}
