import fs from 'node:fs';
import path from 'node:path';
import { childrenOf, signal } from '../support/processes';
import { waitFor } from '../support/wait';

const MB = 1024 * 1024;
/** A leak shows in the first two. The third can rise by 20 MB while they stand still. */
export const MAX_GROWTH = { 'MB in use': 3, 'open files': 10, 'MB resident': 40 };

/** Call it before the first runner starts. */
export function probeMemory(box) {
  box.env.NODE_OPTIONS = `--require ${JSON.stringify(path.join(__dirname, 'memory-probe.js'))}`;
  box.env.STRESS_MEMORY_FILE = path.join(box.root, 'memory.json');
}

/** Each agent's process has three pipes, which are not counted: how many agents are warm is a matter of chance. */
export async function footprint(box) {
  const [pid, file] = [box.runnerPid(), box.env.STRESS_MEMORY_FILE];
  fs.rmSync(file, { force: true });
  signal(pid, 'SIGUSR2');
  const { heapUsed, external, rss } = await waitFor('its memory', () => JSON.parse(fs.readFileSync(file, 'utf8')));
  return {
    'MB in use': (heapUsed + external) / MB,
    'open files': fs.readdirSync(`/proc/${pid}/fd`).length - 3 * childrenOf(pid).length,
    'MB resident': rss / MB,
  };
}
