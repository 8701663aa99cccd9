import type { Params, RunnerApi } from '../api/methods';
import type { Disposables } from '../base/disposable';
import { byUrgency } from '../sessions/order';
import type { Session } from '../sessions/session';

/** Calls `listener` with the runner's sessions, most urgent first: before it returns, and then until `watch` ends. */
export async function followSessions(
  runner: RunnerApi,
  wish: Params<'session/watch'>,
  listener: (sessions: Session[]) => void,
  watch: Disposables,
): Promise<void> {
  const snapshot = await runner.call('session/watch', wish);
  if (watch.isDisposed) return;
  const sessions = new Map(snapshot.map((session) => [session.key, session]));
  watch.add(
    runner.on('session/changed', ({ changed, gone }) => {
      for (const key of gone) sessions.delete(key);
      for (const session of changed) sessions.set(session.key, session);
      listener([...sessions.values()].sort(byUrgency));
    }),
  );
  listener(snapshot);
}
