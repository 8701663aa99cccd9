import fs from 'node:fs';
import path from 'node:path';
import { descendantsOf } from './processes';
import type { Sandbox } from './sandbox';
import { waitFor } from './wait';

/** Starts a real `claude --bg` session. The sandbox ends it, with its daemon. */
export async function startBackground(box: Sandbox, prompt: string, { cwd = box.folder('project'), args = [] } = {}) {
  box.trust(cwd);
  const mode = args.includes('--permission-mode') ? [] : ['--permission-mode', 'default'];
  const command = ['--bg', ...mode, ...args, '--', prompt];
  const { stdout, stderr } = await box.spawn(box.env.CLAUDE_PATH, command, { cwd, input: '' }).done;
  const jobId = /claude attach (\w+)/.exec(stdout)?.[1];
  if (!jobId) throw new Error(`No background session was started: ${stderr}${stdout}`);
  return backgroundJob(box, jobId);
}

/** Waits for a job's process, and shows it and the daemon's other processes under HAILTREE_PROC_ROOT. */
export async function backgroundJob(box: Sandbox, jobId: string) {
  const registry = () => registryEntries(box).find((entry) => entry.jobId === jobId);
  const { pid, sessionId } = await waitFor('the background session to register', registry);
  const daemon = JSON.parse(fs.readFileSync(path.join(box.configDir, 'daemon.lock'), 'utf8')).pid;
  const exposed = fs.readdirSync(box.procRoot).map(Number);
  for (const each of [daemon, ...descendantsOf(daemon)]) if (!exposed.includes(each)) box.expose(each);
  const waitForStatus = (status: string) =>
    waitFor(`the status ${status}`, () => {
      const entry = registry();
      return entry?.status === status && entry;
    });
  return { pid, sessionId, jobId, daemon, registry, waitForStatus };
}

/** The entries in the sandbox's registry that are whole just now. */
export function registryEntries(box: Sandbox) {
  const folder = box.folder(path.join(box.configDir, 'sessions'));
  return fs.readdirSync(folder).flatMap((name) => {
    try {
      return name.endsWith('.json') ? JSON.parse(fs.readFileSync(path.join(folder, name), 'utf8')) : [];
    } catch {
      return [];
    }
  });
}
