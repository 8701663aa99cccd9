import * as vscode from 'vscode';
import type { Wait } from '../../api/sessions';
import { coalesce } from '../../base/coalesce';
import { markId } from '../../sessions/marks';
import type { Session } from '../../sessions/session';
import { waitingSessions, waitKey } from '../../sessions/waiting';
import type { Host } from '../host';
import { pickSession, type SessionChoice, type SessionTarget } from '../pick-session';
import type { InView } from './in-view';

const TO_READ: SessionChoice = {
  placeHolder: 'Mark which session as read?',
  none: 'No session is unread.',
  fits: ({ unread }) => unread,
};
const TO_SNOOZE: SessionChoice = {
  placeHolder: 'Snooze which session until its state changes?',
  none: 'No session is waiting for you.',
  fits: (session) => waitingSessions([session]).length > 0,
};
const TO_WAKE: SessionChoice = {
  placeHolder: 'Unsnooze which session?',
  none: 'No session is snoozed.',
  fits: ({ snoozed }) => snoozed,
};

export function registerMarks(host: Host, inView: InView): void {
  host.command('hailtree.markAllRead', () => markRead(host, host.sessions.value));
  host.command('hailtree.markRead', async (target?: SessionTarget) =>
    markRead(host, [await pickSession(host, target, TO_READ)]),
  );
  host.command('hailtree.snoozeSession', async (target?: SessionTarget) =>
    snooze(host, await pickSession(host, target, TO_SNOOZE), true),
  );
  host.command('hailtree.unsnoozeSession', async (target?: SessionTarget) =>
    snooze(host, await pickSession(host, target, TO_WAKE), false),
  );
  readWhatIsInView(host, inView);
}

export async function markRead(host: Host, sessions: Session[]): Promise<void> {
  const waits = sessions.filter(({ unread }) => unread).flatMap(waitOf);
  if (waits.length > 0) await host.runner.call('attention/read', { waits });
}

async function snooze(host: Host, session: Session, snoozed: boolean): Promise<void> {
  for (const wait of waitOf(session)) await host.runner.call('attention/snooze', { ...wait, snoozed });
}

function readWhatIsInView(host: Host, inView: InView): void {
  const unread = (): Session[] => host.sessions.value.filter((session) => session.unread);
  const read = coalesce(async () => {
    // An answer that arrives while the user is away from the desk has not been read.
    if (!vscode.window.state.active || !host.runner.current) return;
    const sessions = unread();
    const seen = await Promise.all(sessions.map((session) => inView.has(session)));
    await markRead(
      host,
      sessions.filter((_, index) => seen[index]),
    );
  });
  const review = (): void => host.background('Marking a session as read', read());

  let reviewed = '';
  host.sessions.onDidChange(() => {
    const keys = unread().map(waitKey).join();
    if (keys !== reviewed) review();
    reviewed = keys;
  });
  inView.onDidChange(review);
  host.runner.onDidConnect(review);
}

function waitOf(session: Session): Wait[] {
  return session.since ? [{ sessionId: markId(session), since: session.since }] : [];
}
