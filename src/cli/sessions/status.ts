import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../api/client';
import { withAbsolutePaths } from '../../base/paths';
import { countSessions, countsLabel } from '../../sessions/labels';
import { listSessions } from '../../sessions/list';
import type { Session } from '../../sessions/session';
import { sessionOptions } from '../list/options';
import { chosenMachine } from '../machine';
import { type AllOptions, print, printJson } from '../output';

/** A status bar must not hang on a runner that has frozen. */
const PATIENCE_MS = 2000;

export async function status({ all, json }: AllOptions): Promise<void> {
  if (all || chosenMachine()) return (await import('../machines/status')).statusOfMachines({ json });
  const fromRunner = await Promise.race([
    askRunner().catch(() => undefined),
    sleep(PATIENCE_MS, undefined, { ref: false }),
  ]);
  const sessions = fromRunner ?? (await listSessions(sessionOptions()));
  const counts = countSessions(sessions);
  if (json) printJson(counts);
  else if (counts.blocked + counts.unread > 0) print(countsLabel(counts));
  if (!fromRunner) process.stdout.write('', () => process.exit());
}

/** Only a runner knows of agents' results whose process has gone. None is started for that. */
async function askRunner(): Promise<Session[] | undefined> {
  const { env, configDirs } = sessionOptions();
  const runner = await connect({ surface: 'cli', env: withAbsolutePaths(env), configDirs });
  return runner?.call('session/list').finally(() => runner.dispose());
}
