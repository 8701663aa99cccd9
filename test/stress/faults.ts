import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { childrenOf, commandLine, signal } from '../support/processes';
import { waitFor } from '../support/wait';

export const FAULTS_THAT_SPARE_THE_RUNNER = {
  'faults: an agent process killed': [3, killAgentProcess],
  'faults: the bridge killed': [2, killBridge],
  'faults: the gateway cut': [2, cutGateway],
  'faults: run/ removed': [1, removeRunFolder],
  'faults: the CLI away for a second': [1, takeCliAway],
  'faults: the link cut': [2, (world) => cutLink(world, 0)],
  'faults: the link cut after it lost answers': [2, (world) => cutLink(world, world.between(200, 1500))],
  "faults: the other machine's runner killed": [1, (world) => killRunner(world, world.devbox.box)],
};
export const FAULTS = { ...FAULTS_THAT_SPARE_THE_RUNNER, 'faults: the runner killed': [4, killRunner] };

async function killRunner(world, box = world.box) {
  const pid = box.runnerPid();
  if (!pid) return false;
  // Stopped, it starts no process that would escape the record.
  signal(pid, 'SIGSTOP');
  world.noteProcesses();
  signal(pid, 'SIGKILL');
  await waitFor('the runner to end', () => box.runnerPid() !== pid);
}

async function killAgentProcess(world) {
  const bridge = (await world.editor.call('bridge/status')).pid;
  const isAgent = (child) => child !== bridge && !commandLine(child).includes('BatchMode');
  const pid = world.oneOf(childrenOf(world.box.runnerPid()).filter(isAgent));
  return pid !== undefined && signal(pid, 'SIGKILL');
}

async function killBridge(world) {
  const { pid } = await world.editor.call('bridge/status');
  return childrenOf(world.box.runnerPid()).includes(pid) && signal(pid, 'SIGKILL');
}

/** What is sent during `muteMs` arrives, and its sender is never told. */
async function cutLink({ devbox, editor }, muteMs: number) {
  devbox.mute();
  await sleep(muteMs);
  devbox.down();
  await waitFor('the link to be lost', async () => !(await editor.call('machine/list'))[0].reachable);
  devbox.up();
}

function cutGateway(world) {
  if (world.discord.connections() === 0) return false;
  world.discord.dropGateway({ resumable: world.random() < 0.5 });
}

async function removeRunFolder({ box, problems }) {
  const pid = box.runnerPid();
  if (!pid) return false;
  // In one step, since the runner would write into a half-removed folder.
  fs.renameSync(box.paths.run, `${box.root}/removed-run`);
  fs.rmSync(`${box.root}/removed-run`, { recursive: true });
  // A command that finds no address starts a runner.
  await box.json(['agent', 'list']);
  if (box.runnerPid() !== pid) problems.push(`Doubled: a runner started beside process ${pid}`);
}

/** As during an update. */
async function takeCliAway({ box }) {
  const link = box.env.CLAUDE_PATH;
  fs.renameSync(link, `${link}.away`);
  await sleep(1000);
  fs.renameSync(`${link}.away`, link);
}
