// Sessions that Claude Code's daemon runs. A terminal only views one, and may come and go.
import { execFile } from 'node:child_process';
import { HailtreeError } from '../base/errors';
import { type Environment, userHome } from '../base/paths';
import { attachedJob, stopArguments } from '../claude/command-line';
import { withConfigDir } from '../claude/config-dir';
import { cliEnvironment } from '../claude/environment';
import { findCli } from '../claude/find-cli';
import { readRegistry } from '../claude/registry';
import { oneLine } from '../conversation/safe-text';
import { processTable, wroteEntry } from './processes';
import type { Session } from './session';

const STOP_TIMEOUT_MS = 20_000;

type Job = Pick<Session, 'pid' | 'jobId' | 'configDir'>;

/** The processes whose terminals show a background session: the one that sent it there, and those that attached. */
export async function viewersOf({ pid, jobId, configDir }: Job, env: Environment): Promise<number[]> {
  const entries = jobId && configDir ? await readRegistry(configDir) : [];
  const own = entries.find((entry) => entry.pid === pid);
  // A viewer can turn to the list of all jobs, which only the job's own entry tells.
  if (!own || own.isUnwatched) return [];
  const table = processTable(env);
  const viewers = (await table.commandLines()).flatMap((each) => (attachedJob(each.argv) === jobId ? each.pid : []));
  for (const entry of entries.filter(({ parkedJobId }) => parkedJobId === jobId)) {
    const parked = await table.get(entry.pid);
    if (parked && wroteEntry(parked, entry)) viewers.push(parked.pid);
  }
  return viewers;
}

/** Has the daemon stop it, which is the only way for it to stay stopped. */
export async function stopJob({ jobId, configDir }: Job, env: Environment): Promise<void> {
  const failure = (reason: string): HailtreeError =>
    new HailtreeError('session-background', `This background session was not stopped: ${reason}`);
  if (!jobId || !configDir) throw failure("Claude Code does not name its job. Stop it in Claude Code's agent view.");
  const cli = findCli(env);
  const options = {
    cwd: userHome(env),
    env: withConfigDir(cliEnvironment(env, cli), configDir),
    timeout: STOP_TIMEOUT_MS,
    windowsHide: true,
  };
  await new Promise<void>((resolve, reject) => {
    execFile(cli, stopArguments(jobId), options, (error, _, stderr) => {
      if (!error) return resolve();
      reject(failure(oneLine(stderr) || (error.killed ? 'Claude Code did not answer.' : oneLine(error.message))));
    }).stdin?.end();
  });
}
