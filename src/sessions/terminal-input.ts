// When a person last typed into a terminal, which the system notes as the time at which its device was last read.
import { execFile } from 'node:child_process';
import fs from 'node:fs/promises';
import { promisify } from 'node:util';
import type { Environment } from '../base/paths';
import { tmux } from './tmux';

/** Linux notes only the first input of every eight seconds, so that nobody can time a password's keys. */
const LINUX_STEP_MS = 8000;

/** The device of the terminal that a process reads from. Windows has none. */
export async function terminalDevice(pid: number): Promise<string | undefined> {
  if (process.platform === 'win32') return undefined;
  const found =
    process.platform === 'linux'
      ? fs.readlink(`/proc/${pid}/fd/0`)
      : promisify(execFile)('/bin/ps', ['-o', 'tty=', '-p', String(pid)]).then(({ stdout }) => `/dev/${stdout.trim()}`);
  return /^\/dev\/(pts\/|ttys?)\d+$/.exec(await found.catch(() => ''))?.[0];
}

/** The input that the system last noted on a device, and the latest time that this may stand for. */
export async function lastInput(device: string): Promise<{ notedAt: number; latest: number } | undefined> {
  const notedAt = (await fs.stat(device).catch(() => undefined))?.atimeMs;
  if (!notedAt) return undefined;
  const stepEnd = (Math.floor(notedAt / LINUX_STEP_MS) + 1) * LINUX_STEP_MS;
  return { notedAt, latest: process.platform === 'linux' ? stepEnd : notedAt };
}

/** When a client of this tmux server last sent a key, to whichever pane. 0 if it has no client. */
export async function lastTmuxActivity(socket: string, env: Environment): Promise<number> {
  const seconds = await tmux(socket, ['list-clients', '-F', '#{client_activity}'], env).catch(() => '');
  return Math.max(0, ...seconds.split('\n').map((line) => Number(line) * 1000 || 0));
}
