import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { promisify } from 'node:util';

/**
 * Who gets what is typed into a terminal. `elsewhere`: the process is on another terminal, as inside ssh, screen or an
 * editor's own. `behind`: it is suspended, in the background, or has lent the keyboard to a program that it started.
 */
export type Standing = 'front' | 'behind' | 'elsewhere';

interface Job {
  tty: string;
  /** Its group is the terminal's foreground, and it has lent the keyboard to no program that it started. */
  hasKeyboard: boolean;
  isStopped: boolean;
}

/** Where a process stands on the terminal that started `terminalPid`. */
export async function standingOf(pid: number, terminalPid: number): Promise<Standing> {
  // Windows has no job control: a console program that runs is the one that reads.
  if (process.platform === 'win32') return 'front';
  const [job, terminal] = await jobsOf([pid, terminalPid]);
  if (!job || job.tty !== terminal?.tty) return 'elsewhere';
  return job.hasKeyboard && !job.isStopped ? 'front' : 'behind';
}

/** Undefined for a process with no terminal. */
export async function jobsOf(pids: number[]): Promise<(Job | undefined)[]> {
  return process.platform === 'linux' ? pids.map(linuxJob) : listedJobs(pids);
}

function linuxJob(pid: number): Job | undefined {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, 'utf8');
    const [state = '', , group, , tty = '0', frontGroup] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    if (tty === '0') return undefined;
    return { tty, hasKeyboard: group === frontGroup && !sharesInputWithChild(pid), isStopped: /[TtZ]/.test(state) };
  } catch {
    return undefined;
  }
}

/** The editor that Ctrl+G opens is in Claude Code's own process group, and the registry goes on saying idle. */
function sharesInputWithChild(pid: number): boolean {
  const orNothing = (read: () => string): string => {
    try {
      return read();
    } catch {
      return '';
    }
  };
  const inputOf = (each: number | string): string => orNothing(() => fs.readlinkSync(`/proc/${each}/fd/0`));
  const input = inputOf(pid);
  return fs
    .readdirSync(`/proc/${pid}/task`)
    .flatMap((task) => orNothing(() => fs.readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8')).split(' '))
    .some((child) => input && child && inputOf(child) === input);
}

async function listedJobs(pids: number[]): Promise<(Job | undefined)[]> {
  const args = ['-axww', '-o', 'pid=,ppid=,tty=,stat=,command='];
  const { stdout } = await promisify(execFile)('/bin/ps', args, { maxBuffer: 64 * 1024 * 1024 });
  return pids.map((pid) => jobIn(stdout, pid));
}

/** Reads BSD's `ps`, where `+` marks the foreground group. Claude Code's editor is known by the file that it edits. */
export function jobIn(listing: string, pid: number): Job | undefined {
  const rows = listing.split('\n').map((line) => line.trim().split(/\s+/));
  const [, , tty, state = ''] = rows.find(([each]) => each === String(pid)) ?? [];
  if (!tty || tty.startsWith('?')) return undefined;
  const isEditing = rows.some((row) => row[1] === String(pid) && row.some((word) => word.includes('claude-prompt-')));
  return { tty, hasKeyboard: state.includes('+') && !isEditing, isStopped: /^[TZ]/.test(state) };
}
