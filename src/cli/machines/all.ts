// For the commands that look beyond this machine.
import type { RunnerClient } from '../../api/client';
import { errorCode, errorMessage, HailtreeError } from '../../base/errors';
import { outageDetail } from '../../client/machine-labels';
import { bareId, machineOf } from '../../conversation/machines';
import { readConfig } from '../../sessions/config';
import { withRunner } from '../connection';
import { chooseMachine, chosenMachine } from '../machine';
import { warn } from '../output';

/** How long a link that is being opened is waited for. */
const OPENING_MS = 10_000;
const UNKNOWN_ID = ['ask-not-found', 'session-not-found', 'reply-not-found'];

/** Does `work` on a connection to all machines, or to the chosen one, and names those that are missing from it. */
export function withMachines<T>(work: (runner: RunnerClient) => Promise<T>): Promise<T> {
  return withRunner(
    async (runner) => {
      const machines = chosenMachine() ? [] : await runner.call('machine/list', { waitMs: OPENING_MS });
      for (const machine of machines) if (!machine.reachable) warn(outageDetail(machine));
      return work(runner);
    },
    { allMachines: !chosenMachine() },
  );
}

/** Does `work` with an id. If this machine does not know it, it chooses the one that does, and does it again. */
export async function whereverItIs<T>(id: string, work: (id: string) => Promise<T>): Promise<T> {
  const named = machineOf(id);
  const chosen = chosenMachine();
  if (named && chosen && named !== chosen)
    throw new HailtreeError('usage', `That id is on ${named}, but --machine names ${chosen}. Leave --machine out.`);
  if (named) chooseMachine(named);
  try {
    return await work(bareId(id));
  } catch (error) {
    const code = errorCode(error) ?? '';
    if (chosenMachine() || !UNKNOWN_ID.includes(code) || !hasMachines()) throw error;
    const found = await withRunner((runner) => runner.call('machine/find', { id }), { allMachines: true });
    if (found.machine) chooseMachine(found.machine);
    else if (found.unreachable.length === 0) throw error;
    else
      throw new HailtreeError(
        code,
        `${errorMessage(error)} It may be on ${found.unreachable.join(' or ')}, which cannot be reached.`,
      );
    return work(id);
  }
}

function hasMachines(): boolean {
  try {
    return readConfig(process.env).machines.length > 0;
  } catch {
    // The user has been told what is wrong with the file.
    return false;
  }
}
