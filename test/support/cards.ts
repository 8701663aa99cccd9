// Rows and asks for the tests of Needs You, which need no process behind them.
import { cardOf } from '../../src/editor/needs-you/cards';
import { waitsOf } from '../../src/editor/needs-you/waits';
import { askEvent } from './page';
import { ago } from './staged-session';

/** A terminal session that has finished `minutes` ago, and is unread. */
export function rowOf(title: string, minutes: number, fields = {}) {
  return {
    ...{ key: `local/${title}`, sessionId: title, pid: minutes + 1, procStart: '1', title, since: ago(minutes) },
    ...{ state: 'needs-input', reason: 'finished', blocked: false, unread: true, snoozed: false, origin: 'terminal' },
    ...{ cwd: '/shop', repo: '/shop', branch: 'main', transcript: '/t.jsonl', preview: 'Done.', agent: null },
    ...{ openTool: null, hint: null },
    ...fields,
  };
}

export const BLOCKED = { reason: 'permission', blocked: true, unread: false };

/** A session with the ask that its hook has brought. */
export function asking(title: string, minutes: number, tool = 'Bash', input = { command: `make ${title}` }, more = {}) {
  const { ask } = askEvent(tool, input, more);
  const session = rowOf(title, minutes, { ...BLOCKED, reason: ask.kind });
  return { session, ask: { ...ask, agent: null, sessionId: title, createdAt: session.since } };
}

/** The cards for rows, and for what `asking` gives. */
export function cardsOf(waiting, findings = {}) {
  const [sessions, asks] = [waiting.map((each) => each.session ?? each), waiting.flatMap(({ ask }) => ask ?? [])];
  return waitsOf(sessions, asks).map((wait) => cardOf(wait, findings, Date.now()));
}
