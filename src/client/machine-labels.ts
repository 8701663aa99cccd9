// The words for other machines, which all surfaces share.
import type { Machine } from '../api/machines';
import { coarseAge } from '../conversation/labels';

/** `last seen 5m ago` */
export function lastSeen({ seenAt }: Machine): string {
  return seenAt ? `last seen ${coarseAge(Date.now() - Date.parse(seenAt))} ago` : 'never seen';
}

/** A sentence on one that is not reachable. `problem` says why. */
export function outageText(machine: Machine): string {
  return machine.problem
    ? `${machine.name} cannot be reached (${lastSeen(machine)}).`
    : `${machine.name} has not answered yet.`;
}

/** The same with the cause and the fix. */
export function outageDetail(machine: Machine): string {
  return machine.problem ? `${machine.problem} It was ${lastSeen(machine)}.` : outageText(machine);
}
