import type { Agent, AgentOptions, NewAgent, Run } from '../../api/agents';
import type { RunnerClient } from '../../api/client';
import { keptDigest } from '../../api/deletion';
import { HailtreeError } from '../../base/errors';
import { abbreviateHome } from '../../base/paths';
import { agentFacts, deletionText } from '../../client/agent-labels';
import { oneLine } from '../../conversation/safe-text';
import { folderOf } from '../arguments';
import { withRunner } from '../connection';
import { hint } from '../machine';
import { type OutputOptions, print, printJson, warn } from '../output';
import { checkSetup, followSetup } from '../work/setup';
import { withConsent } from './consent';
import { getAgreement } from './questions';

export interface CreateOptions extends OutputOptions, Omit<NewAgent, 'name'> {}

export interface DeleteOptions extends OutputOptions {
  yes?: boolean;
  keepMemory?: boolean;
  dryRun?: boolean;
}

export async function create(name: string, { json, folder, ...options }: CreateOptions): Promise<void> {
  if (folder?.trim() === '') throw new HailtreeError('usage', '--folder is empty. Give a path, or . for this folder.');
  if (options.worktree && !folder) {
    throw new HailtreeError('usage', '--worktree needs --folder, which names the repository: --folder . --worktree');
  }
  if (!options.worktree && (options.base ?? options.setup) !== undefined) {
    throw new HailtreeError('usage', `${options.base === undefined ? '--setup' : '--base'} needs --worktree.`);
  }
  if (options.fork && !options.fromSession) {
    throw new HailtreeError('usage', '--fork needs --from-session. To copy an agent, use `hailtree agent fork`.');
  }
  const wanted: NewAgent = { ...options, name, folder: folder && folderOf(folder) };
  await withRunner(async (runner) => {
    await welcome(runner, await withConsent(wanted, (agreed) => runner.call('agent/create', agreed)), json);
  });
}

export async function fork(name: string, newName: string, { json }: OutputOptions): Promise<void> {
  await withRunner(async (runner) => welcome(runner, await runner.call('agent/fork', { name, newName }), json));
}

/** Only a person at a terminal is kept waiting for the set-up. */
async function welcome(runner: RunnerClient, agent: Agent, json = false): Promise<void> {
  if (json) return printJson(agent);
  const branch = agent.place === 'worktree' ? `, on the branch ${agent.branch}` : '';
  print(`Created ${agent.name} in ${abbreviateHome(agent.cwd, process.env)}${branch}.`);
  print(`Its instructions are in ${abbreviateHome(agent.instructionsFile, process.env)}.`);
  if (agent.setup && process.stdout.isTTY) checkSetup(await followSetup(runner, agent, process.stdout));
  else if (agent.setup) print(hint(`Its set-up has started. \`hailtree agent setup ${agent.name}\` follows it.`));
  print(hint(`Send it a message: hailtree run ${agent.name} "…"`));
}

export async function show(name: string, { json }: OutputOptions): Promise<void> {
  printAgent(await withRunner((runner) => runner.call('agent/get', { name })), json);
}

export async function update(name: string, changes: Partial<AgentOptions>, json = false): Promise<void> {
  printAgent(await withRunner((runner) => runner.call('agent/update', { name, ...changes })), json);
}

function printAgent(agent: Agent, json = false): void {
  if (json) return printJson(agent);
  print(agent.name);
  for (const [label, value] of agentFacts(agent, process.env)) print(`  ${label.padEnd(13)} ${oneLine(value, 4000)}`);
}

export async function clear(name: string, { json }: OutputOptions): Promise<void> {
  const agent = await withRunner((runner) => runner.call('agent/clear', { name }));
  if (json) printJson(agent);
  else print(`The next message to ${agent.name} starts a new conversation.`);
}

export async function stop(name: string, { json }: OutputOptions): Promise<void> {
  const ended = await withRunner((runner) => runner.call('agent/stop', { name }));
  if (json) return printJson(ended);
  print(ended.length > 0 ? ended.map(stoppedLine).join('\n') : `${name} has nothing to stop.`);
  if (ended.some(({ startedAt }) => !startedAt))
    warn(hint(`\`hailtree agent runs ${name} --json\` has the whole messages.`));
}

function stoppedLine({ startedAt, prompt }: Run): string {
  return `${startedAt ? 'Stopped' : 'Withdrew'}: ${oneLine(prompt, 70) || 'work in the background'}`;
}

export async function remove(name: string, { yes, keepMemory, dryRun, json }: DeleteOptions): Promise<void> {
  const deletion = await withRunner(async (runner) => {
    const plan = yes || dryRun ? undefined : await runner.call('agent/delete', { name, keepMemory, dryRun: true });
    if (plan) {
      warn(deletionText(plan, true));
      await getAgreement(`Delete ${name}?`, 'Nothing was deleted.');
    }
    return runner.call('agent/delete', { name, keepMemory, dryRun, confirmed: plan && keptDigest(plan) });
  });
  if (json) printJson(deletion);
  else print(deletionText(deletion, dryRun));
}
