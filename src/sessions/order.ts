import { drivingAgent, type Session } from './session';

/** Whether a session is held up and should draw attention. Other programs' runs and snoozed sessions never do. */
export function callsForAttention({ blocked, origin, snoozed }: Session): boolean {
  return blocked && origin !== 'headless' && !snoozed;
}

/** Blocked sessions first, the longest wait on top; then open dialogs, unread, finished, working, stalled and idle ones. */
export function byUrgency(a: Session, b: Session): number {
  return rank(a) - rank(b) || age(a) - age(b) || byStart(a, b);
}

/** An order that no change of state alters. Agents come last, by name, since their processes come and go. */
export function byStart(a: Session, b: Session): number {
  const [one = '', other = ''] = [a, b].map((session) => drivingAgent(session) ?? '');
  if (one !== other) return one < other ? -1 : 1;
  return Number(a.procStart) - Number(b.procStart) || Number(a.pid) - Number(b.pid);
}

function rank(session: Session): number {
  if (session.origin === 'headless') return 8;
  if (session.snoozed) return 7;
  if (session.blocked) return 0;
  if (session.reason === 'dialog') return 1;
  if (session.state === 'working') return 4;
  if (session.unread) return 2;
  return session.reason === 'finished' ? 3 : session.reason ? 5 : 6;
}

function age({ state, since }: Session): number {
  // Working sessions keep their order, since their time moves with every step. Of idle ones the latest comes first.
  if (state === 'working' || since === null) return 0;
  return state === 'idle' ? -Date.parse(since) : Date.parse(since);
}
