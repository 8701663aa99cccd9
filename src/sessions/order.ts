import { isBlocked } from '../conversation/state';
import type { LiveSession } from './session';

/** Whether a session is held up and should draw attention. Other programs' runs and snoozed sessions never do. */
export function callsForAttention({ reason, origin, snoozed }: LiveSession): boolean {
  return isBlocked(reason) && origin !== 'headless' && !snoozed;
}

/** Blocked sessions first, the longest wait on top; then open dialogs, unread, finished, working and idle ones. */
export function byUrgency(a: LiveSession, b: LiveSession): number {
  return rank(a) - rank(b) || age(a) - age(b) || a.pid - b.pid;
}

function rank(session: LiveSession): number {
  if (session.origin === 'headless') return 7;
  if (session.snoozed) return 6;
  if (isBlocked(session.reason)) return 0;
  if (session.reason === 'dialog') return 1;
  if (session.state === 'working') return 4;
  if (session.unread) return 2;
  return session.reason === 'finished' ? 3 : 5;
}

function age({ state, since }: LiveSession): number {
  // Working sessions keep their order, since their time moves with every step. Of idle ones the latest comes first.
  if (state === 'working' || since === null) return 0;
  return state === 'idle' ? -Date.parse(since) : Date.parse(since);
}
