import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

const HAS_PROC = process.platform === 'linux';

/** The fields of /proc/<pid>/stat from the state on, if the process exists. */
function stat(pid: number) {
  try {
    const text = fs.readFileSync(`/proc/${pid}/stat`, 'utf8');
    return text.slice(text.lastIndexOf(')') + 2).split(' ');
  } catch {
    return undefined;
  }
}

/** A zombie counts as ended: in a container, nothing may ever collect it. */
export function isAlive(pid: number) {
  if (HAS_PROC) return !['Z', 'X', undefined].includes(stat(pid)?.[0]);
  return signal(pid, 0);
}

/** What tells a process from a later one with its pid, where the system has it. */
export function startTime(pid: number) {
  return stat(pid)?.[19];
}

export function signal(pid: number, name: string | number) {
  // These would name a whole process group, every process, or init.
  if (!(pid > 1)) return false;
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

export function childrenOf(pid: number): number[] {
  try {
    const text = HAS_PROC
      ? fs
          .readdirSync(`/proc/${pid}/task`)
          .map((task) => fs.readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8'))
          .join(' ')
      : execFileSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' });
    return text.split(/\s+/).filter(Boolean).map(Number);
  } catch {
    return [];
  }
}

export function descendantsOf(pid: number): number[] {
  return childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);
}

/** Kills a process that the tests started, with all that it started. Returns their pids. */
export function killTree(pid: number) {
  if (process.platform === 'win32') {
    if (isAlive(pid)) execFileSync('taskkill', ['/pid', String(pid), '/t', '/f'], { stdio: 'ignore' });
    return [pid];
  }
  // Stopped, it cannot start another while its children are listed.
  signal(pid, 'SIGSTOP');
  const pids: number[] = [pid, ...childrenOf(pid).flatMap(killTree)];
  signal(pid, 'SIGKILL');
  return pids;
}
