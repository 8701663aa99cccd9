import { oneLine } from '../conversation/safe-text';
import { type Reason, wordsFor } from '../conversation/state';
import { folderName, sessionName } from './labels';
import type { Session } from './session';

const NAMED_IN_GROUP = 3;

/** Each has a setting under `hailtree.notifications`. */
export const ALERT_KINDS: Reason[] = ['permission', 'question', 'plan', 'form', 'dialog', 'error', 'finished'];

/** What a notification is about, for a session that `waitingSessions` gives. */
export function alertKind({ reason, blocked }: Session): Reason {
  return reason && blocked ? reason : 'finished';
}

/** It holds nothing that varies between two waits, so that VS Code replaces a session's earlier notification. */
export function alertText(sessions: Session[]): string {
  const [only] = sessions;
  if (only && sessions.length === 1) {
    const { status, news = status } = wordsFor(alertKind(only));
    return `${quotedName(only)} ${news}.`;
  }
  const named = sessions
    .slice(0, NAMED_IN_GROUP)
    .map((each) => `“${oneLine(sessionName(each), 30)}”${onMachine(each)} (${alertKind(each)})`);
  const more = sessions.length > NAMED_IN_GROUP ? ` and ${sessions.length - NAMED_IN_GROUP} more` : '';
  return `${sessions.length} sessions asked for you: ${named.join(', ')}${more}.`;
}

/** `“Fix the login” in api on devbox` */
export function quotedName(session: Session): string {
  const folder = session.agent ? null : (session.repo ?? session.cwd);
  return `“${oneLine(sessionName(session), 50)}”${folder ? ` in ${folderName(folder)}` : ''}${onMachine(session)}`;
}

export function onMachine({ machine }: Pick<Session, 'machine'>): string {
  return machine ? ` on ${machine}` : '';
}
