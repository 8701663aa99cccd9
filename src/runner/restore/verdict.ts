// The table in docs/restoring.md.
import type { Ending } from '../../sessions/endings';
import type { Sighting } from '../sessions/seen';

/** The hook runs within this time of the transcript's last record. An older note is of an earlier process. */
const HOOK_MS = 5000;
/** One signal reaches all sessions within this time, and nobody leaves two by hand. */
const TOGETHER_MS = 400;
/** How long a system takes to shut down, or to restart. */
const SHUTDOWN_MS = 180_000;

/** What is known of a session that no process holds. Times are in milliseconds. */
export interface Remains {
  /** The transcript's last write, and whether that was the record of an exit. */
  writtenAt: number;
  isOrderly: boolean;
  /** The last sign of life of a process that has left its entry in the registry. Resuming touches the transcript before that. */
  killedSeenAt?: number;
  ending?: Ending;
  sighting?: Sighting;
  typedExit: boolean;
}

/** When the session was lost, as nearly as is known. Undefined if the user ended it, or may well have. */
export function timeOfLoss(remains: Remains, all: Remains[], bootedAt: number): number | undefined {
  const { writtenAt, isOrderly, killedSeenAt, ending, sighting, typedExit } = remains;
  // The entry also outlasts a later process that resumed the session and left in good order.
  if (killedSeenAt && !(isOrderly && writtenAt > killedSeenAt)) return Math.max(killedSeenAt, writtenAt);
  if (ending && ending.at > writtenAt - HOOK_MS) return ending.wasSignalled ? ending.at : undefined;
  if (!sighting || typedExit) return undefined;

  const endedWithRunner =
    sighting.watch === 'on' || (sighting.watch === 'signal' && writtenAt < Date.parse(sighting.seenAt) + SHUTDOWN_MS);
  const endedWithAnother = all.some(
    (other) =>
      other !== remains &&
      isOrderly &&
      other.isOrderly &&
      !other.typedExit &&
      Math.abs(other.writtenAt - writtenAt) <= TOGETHER_MS,
  );
  const endedWithSystem = !sighting.endedAt && writtenAt < bootedAt && writtenAt > bootedAt - SHUTDOWN_MS;
  return endedWithRunner || endedWithAnother || endedWithSystem ? writtenAt : undefined;
}
