import type { Params, RunnerApi } from '../api/methods';
import type { Disposables } from '../base/disposable';
import { isBlocked } from '../conversation/state';
import { byUrgency } from '../sessions/order';
import type { Session } from '../sessions/session';

/** Calls `listener` with the runner's sessions, most urgent first: before it returns, and then until `watch` ends. */
export async function followSessions(
  runner: RunnerApi,
  wish: Params<'session/watch'>,
  listener: (sessions: Session[]) => void,
  watch: Disposables,
): Promise<void> {
  const snapshot = (await runner.call('session/watch', wish)).map(completeRow);
  if (watch.isDisposed) return;
  const sessions = new Map(snapshot.map((session) => [session.key, session]));
  watch.add(
    runner.on('session/changed', ({ changed, gone }) => {
      for (const key of gone) sessions.delete(key);
      for (const session of changed) sessions.set(session.key, completeRow(session));
      listener([...sessions.values()].sort(byUrgency));
    }),
  );
  listener(snapshot);
}

type Later = 'machine' | 'blocked' | 'limitedUntil' | 'hint' | 'jobId' | 'formerId' | 'queuedReplies';

/** Gives a row the fields that an older runner does not send. */
export function completeRow(row: Omit<Session, Later> & Partial<Session>): Session {
  return {
    machine: null,
    blocked: isBlocked(row.reason),
    limitedUntil: null,
    hint: null,
    jobId: null,
    formerId: null,
    queuedReplies: 0,
    ...row,
  };
}
