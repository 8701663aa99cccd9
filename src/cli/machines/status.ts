import { countSessions, countsLabel } from '../../sessions/labels';
import { withRunner } from '../connection';
import { chosenMachine } from '../machine';
import { type OutputOptions, print, printJson } from '../output';

/** A status bar asks again soon, and the links stay open meanwhile. */
const OPENING_MS = 3000;

/** The line names the machines that its counts lack. */
export async function statusOfMachines({ json }: OutputOptions): Promise<void> {
  const allMachines = !chosenMachine();
  await withRunner(
    async (runner) => {
      const machines = allMachines ? await runner.call('machine/list', { waitMs: OPENING_MS }) : [];
      const unreachable = machines.flatMap(({ name, reachable }) => (reachable ? [] : name));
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
