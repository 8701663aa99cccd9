import { oneLine } from '../conversation/safe-text';
import { isBlocked } from '../conversation/state';
import { folderName, sessionName } from './labels';
import type { LiveSession } from './session';

/** What a notification can be about. Each has a setting of its own. */
export type AlertKind = 'permission' | 'question' | 'plan' | 'error' | 'finished';

const PREDICATES: Record<AlertKind, string> = {
  permission: 'needs permission',
  question: 'has a question',
  plan: 'has a plan to review',
  error: 'stopped on an error',
  finished: 'has finished',
};
const NAMED_IN_GROUP = 3;

/** For a session that `waitingSessions` gives. */
export function alertKind({ reason }: LiveSession): AlertKind {
  return isBlocked(reason) ? (reason as AlertKind) : 'finished';
}

/** It holds nothing that varies between two waits, so that VS Code replaces a session's earlier notification. */
export function alertText(sessions: LiveSession[]): string {
  const [only] = sessions;
  if (only && sessions.length === 1) return `${quotedName(only)} ${PREDICATES[alertKind(only)]}.`;
  const named = sessions
    .slice(0, NAMED_IN_GROUP)
    .map((each) => `“${oneLine(sessionName(each), 30)}” (${alertKind(each)})`);
  const more = sessions.length > NAMED_IN_GROUP ? ` and ${sessions.length - NAMED_IN_GROUP} more` : '';
  return `${sessions.length} sessions need you: ${named.join(', ')}${more}.`;
}

/** `“Fix the login” in api` */
export function quotedName(session: LiveSession): string {
  const folder = session.agent ? null : (session.repo ?? session.cwd);
  return `“${oneLine(sessionName(session), 50)}”${folder ? ` in ${folderName(folder)}` : ''}`;
}
