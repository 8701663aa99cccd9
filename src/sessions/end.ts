import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, errorMessage, HailtreeError } from '../base/errors';
import type { Environment } from '../base/paths';
import { stopJob } from './background';
import { isSameProcess } from './processes';
import type { LiveSession } from './session';

const PATIENCE_MS = 8000;
const POLL_MS = 100;

type Endable = Pick<LiveSession, 'pid' | 'procStart' | 'origin'>;
export type Outcome = 'ended' | 'gone' | 'running';

/** What End Session does. A suspended process cannot exit by itself: it needs its terminal for that, and is stopped again. */
export async function endSession(session: LiveSession, env: Environment, { kill = false } = {}): Promise<Outcome> {
  if (session.origin === 'background') return stopJob(session, env).then(() => 'ended');
  return kill || session.reason === 'suspended' ? endProcess(session, 'SIGKILL') : askToExit(session);
}

/** In a terminal Claude Code exits in good order on either signal, but only on SIGINT with a code that is no failure. */
export async function askToExit(session: Endable): Promise<Outcome> {
  if (session.origin !== 'terminal') return endProcess(session, 'SIGTERM');
  const first = await endProcess(session, 'SIGINT', PATIENCE_MS / 2);
  if (first !== 'running') return first;
  return (await endProcess(session, 'SIGTERM', PATIENCE_MS / 2)) === 'running' ? 'running' : 'ended';
}

/** Signals a session's process and waits for it. `gone`: the pid was no longer that process, so nothing was sent. */
export async function endProcess(
  { pid, procStart, origin }: Endable,
  signal: 'SIGINT' | 'SIGTERM' | 'SIGKILL',
  patienceMs = PATIENCE_MS,
): Promise<Outcome> {
  if (origin === 'background') {
    throw new HailtreeError(
      'session-background',
      "This session runs in the background, where Claude Code would start it again. Stop it with End Session in the editor, or in Claude Code's agent view.",
    );
  }
  if (procStart === null) {
    throw new HailtreeError(
      'end-failed',
      `Hailtree cannot tell that process ${pid} is still this session. End it in its terminal.`,
    );
  }
  if (!(await isSameProcess(pid, procStart))) return 'gone';
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (errorCode(error) === 'ESRCH') return 'gone';
    throw new HailtreeError(
      'end-failed',
      `Process ${pid} cannot be ended (${errorMessage(error)}). End it in its terminal.`,
    );
  }
  const deadline = Date.now() + patienceMs;
  while (await isSameProcess(pid, procStart)) {
    if (Date.now() > deadline) return 'running';
    await sleep(POLL_MS);
  }
  return 'ended';
}
