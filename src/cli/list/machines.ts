// `list` with other machines, whose rows only the runner has.
import type { RunnerApi } from '../../api/methods';
import { sessionSchema } from '../../api/sessions';
import { Disposables } from '../../base/disposable';
import { errorMessage } from '../../base/errors';
import { followSessions } from '../../client/sessions';
import { AS_THERE, translate } from '../../conversation/handles';
import type { Session } from '../../sessions/session';
import { lastingLink } from '../connection';
import { chosenMachine } from '../machine';
import { withMachines } from '../machines/all';
import { printJson, warn } from '../output';
import type { ListOptions } from './options';
import { printSessions } from './table';
import { watch } from './watch';

export async function listMachines(options: ListOptions): Promise<void> {
  const sessions = asListed(await withMachines((runner) => runner.call('session/list')));
  if (options.watch) watch(options, follow);
  else if (options.json) printJson(sessions);
  else printSessions(sessions, options);
}

function follow(show: (sessions: Session[]) => void): void {
  const link = lastingLink({ allMachines: !chosenMachine() });
  const complain = (error: unknown): void => warn(`hailtree: ${errorMessage(error)}`);
  link.onDidFail(complain);
  let watching = new Disposables();
  const start = (runner: RunnerApi): void => {
    watching.dispose();
    watching = new Disposables();
    followSessions(runner, {}, (sessions) => show(asListed(sessions)), watching).catch(complain);
  };
  link.onDidConnect(start);
  // A runner that has never reached the chosen machine has refused the watch.
  link.on('machine/reached', () => chosenMachine() && link.current && start(link.current));
  link.open();
}

/** Only those that a process holds, as without `--all`. Ids and paths are as on the row's `machine`. */
function asListed(sessions: Session[]): Session[] {
  const live = sessions.filter(({ pid }) => pid !== null);
  return live.map((row) => (row.machine && translate(sessionSchema, row, AS_THERE).data) || row);
}
