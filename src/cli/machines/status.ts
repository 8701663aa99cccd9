import { HailtreeError } from '../../base/errors';
import { outageDetail } from '../../client/machine-labels';
import { countSessions, countsLabel } from '../../sessions/labels';
import { withRunner } from '../connection';
import { chosenMachine } from '../machine';
import { type OutputOptions, print, printJson } from '../output';

/** A status bar asks again soon, and the links stay open meanwhile. */
const OPENING_MS = 3000;
const CHOSEN_MS = 30_000;

/** The line names the machines that its counts lack. */
export async function statusOfMachines({ json }: OutputOptions): Promise<void> {
  const allMachines = !chosenMachine();
  await withRunner(
    async (runner) => {
      const machines = await runner.call('machine/list', { waitMs: allMachines ? OPENING_MS : CHOSEN_MS });
      // Asking it would be one more login at each poll, for which a server may ban.
      const away = machines.find(({ name, reachable }) => name === chosenMachine() && !reachable);
      if (away) throw new HailtreeError('machine-unreachable', outageDetail(away));
      const unreachable = machines.flatMap(({ name, reachable }) => (reachable || !allMachines ? [] : name));
      const counts = countSessions(await runner.call('session/list'));
      if (json) return printJson(unreachable.length > 0 ? { ...counts, unreachable } : counts);
      const parts = [
        counts.blocked + counts.unread > 0 && countsLabel(counts),
        ...unreachable.map((name) => `${name} unreachable`),
      ];
      if (parts.some(Boolean)) print(parts.filter(Boolean).join(' · '));
    },
    { allMachines },
  );
}
