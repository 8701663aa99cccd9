import type { Machine } from '../../api/machines';
import { lastSeen } from '../../client/machine-labels';
import { withRunner } from '../connection';
import { type OutputOptions, print, printJson } from '../output';

export interface AddOptions extends OutputOptions {
  ssh?: string;
  command?: string;
}

/** Longer than a try takes. */
const ANSWER_MS = 30_000;

export async function add(name: string, { json, ...how }: AddOptions): Promise<void> {
  const machine = await withRunner((runner) => runner.call('machine/add', { name, ...how }));
  if (json) return printJson(machine);
  print(
    `Added ${machine.name}, which has Hailtree ${machine.version}. \`hailtree list --all\` shows its sessions too.`,
  );
  if (!machine.hasHook)
    print(`\`hailtree --machine ${machine.name} hook install\` lets their prompts be answered from here.`);
}

export async function list({ json }: OutputOptions): Promise<void> {
  const machines = await withRunner((runner) => runner.call('machine/list', { waitMs: ANSWER_MS, retry: true }), {
    allMachines: true,
  });
  if (json) return printJson(machines);
  if (machines.length === 0) return print('No machine has been added. `hailtree machine add NAME` adds one.');
  (await import('../table')).printTable(
    [{ title: 'NAME' }, { title: 'STATE' }, { title: 'VERSION' }, { title: 'SSH', minWidth: 12 }],
    machines.map((machine) => [
      machine.name,
      { text: stateOf(machine), style: machine.reachable ? 'green' : 'red' },
      machine.version,
      machine.ssh,
    ]),
  );
  for (const { problem } of machines) if (problem) print(`\n${problem}`);
}

export async function remove(name: string, { json }: OutputOptions): Promise<void> {
  const machines = await withRunner((runner) => runner.call('machine/remove', { name }));
  if (json) printJson(machines);
  else print(`${name} is off the list. Nothing on it was changed, and its agents work on.`);
}

function stateOf(machine: Machine): string {
  return machine.reachable ? 'reachable' : `unreachable, ${lastSeen(machine)}`;
}
