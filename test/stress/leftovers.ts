// What is left at the end. Each audit returns what it found wrong, as lines.
import fs from 'node:fs';
import path from 'node:path';
import { isAlive, startTime } from '../support/processes';
import { waitFor } from '../support/wait';

/** Stops the runner as a user would, and looks for what it and its predecessors left behind. */
export async function auditLeftovers(world) {
  const { box } = world;
  world.noteProcesses();
  world.editor.dispose();
  world.there.dispose();
  for (const each of [box, world.devbox.box]) await each.json(['runner', 'stop']);
  const processes = await survivors(world.processes);

  const files = fs.readdirSync(box.paths.home, { recursive: true });
  const isLeft = (file) => {
    const owner = /\bagent-\d+\b/.exec(file)?.[0];
    if (/(environments|schedules)\/./.test(file)) return true;
    return owner ? !world.agents.has(owner) : /\.(tmp|sock)$|^versions\/\.|^run\/.*\.json$/.test(file);
  };
  const logs = ['runner.log', 'bridge.log'].map((name) => fs.readFileSync(path.join(box.paths.logs, name), 'utf8'));
  return [
    ...processes,
    ...files.filter(isLeft).map((file) => `Left: ${file}`),
    ...(logs.join('').match(/^.*\b(TypeError|RangeError|ReferenceError)\b.*$/gm) ?? []).map(
      (line) => `Logged: ${line}`,
    ),
  ];
}

/** Nothing of the run could be audited after this, so it comes last: the home is removed under a runner at work. */
export async function auditRemovedHome(world) {
  const { box } = world;
  await box.json(['agent', 'create', 'evicted']);
  await box.json(['run', 'evicted', '<<slow 6000 50>>', '--detach']);
  await waitFor('its run', async () => (await box.json(['agent', 'runs', 'evicted']))[0].status === 'running');
  world.noteProcesses();
  const before = new Map(world.processes);
  // In one step, since the runner would write into a half-removed home.
  fs.renameSync(box.paths.home, path.join(box.root, 'removed'));
  await box.json(['agent', 'create', 'later']);
  const next = box.runnerPid();
  const left = await survivors(before);
  const isServed = (await box.json(['runner', 'status'])).pid === next;
  return isServed ? left : [...left, 'Lost: the address of the runner in the new home'];
}

async function survivors(processes) {
  const living = () => [...processes].filter(([pid, start]) => isAlive(pid) && startTime(pid) === start);
  await waitFor('the processes to end', () => living().length === 0, 15_000).catch(() => undefined);
  return living().map(([pid]) => `Left: the process ${pid}, ${fs.readFileSync(`/proc/${pid}/comm`, 'utf8').trim()}`);
}
