import type { RunnerApi } from '../api/methods';
import type { LostSession } from '../api/restore';
import { HailtreeError } from '../base/errors';
import { statOf } from '../base/small-files';

export interface Restoration {
  restored: LostSession[];
  /** These stay on the list. */
  failed: { session: LostSession; error: unknown }[];
}

/** Has `start` open a terminal for each, the oldest first. One that was resumed since it was listed is passed over. */
export async function restoreWith(
  runner: RunnerApi,
  chosen: LostSession[],
  start: (session: LostSession & { cwd: string }) => unknown,
): Promise<Restoration> {
  const left = (await runner.call('restore/list')).filter(({ sessionId }) =>
    chosen.some((each) => each.sessionId === sessionId),
  );
  // They go off the list first, since a session is not seen as live until a moment after its start.
  await settleLost(runner, left);
  const result: Restoration = { restored: [], failed: [] };
  for (const session of left.toReversed()) {
    try {
      if (!hasFolder(session)) {
        throw new HailtreeError(
          'folder-gone',
          'Its folder is gone. Put that back, or choose another with "Hailtree: Resume Session".',
        );
      }
      await start(session);
      result.restored.unshift(session);
    } catch (error) {
      result.failed.unshift({ session, error });
      await settleLost(runner, [session], true);
    }
  }
  return result;
}

export function settleLost(runner: RunnerApi, sessions: { sessionId: string }[], undo?: boolean): Promise<void> {
  return runner.call('restore/settle', { sessionIds: sessions.map(({ sessionId }) => sessionId), undo });
}

export function hasFolder(session: LostSession): session is LostSession & { cwd: string } {
  return session.cwd !== null && statOf(session.cwd)?.isDirectory() === true;
}
