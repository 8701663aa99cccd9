import type { Due } from '../../api/attention';
import type { Machine } from '../../api/machines';
import { Cell } from '../../base/cell';
import { Disposables } from '../../base/disposable';
import { followSessions } from '../../client/sessions';
import type { Session } from '../../sessions/session';
import type { Login } from '../bot';
import { type Bridge, mayShow } from '../bridge';
import { persist } from '../persist';

/** Keeps up with the runner's sessions, and with what it wants announced. */
export function followAttention(login: Login): Pick<Bridge, 'sessions' | 'due' | 'machines'> {
  const { runner, config, log } = login;
  const sessions = new Cell<Session[] | undefined>(undefined);
  const due = new Cell<Due>({ isAway: false, waits: [], asks: [] });
  const machines = new Cell<Machine[]>([]);
  let watch = new Disposables();

  const follow = persist('Following the sessions', log, async () => {
    const { settings, context } = config.value;
    const { awayAfterSeconds, alertAfterSeconds } = settings;
    const showsTerminalAsks = mayShow(login, 'transcript');
    machines.set(await runner.call('machine/list'));
    due.set(await runner.call('attention/away', { awayAfterSeconds, alertAfterSeconds, showsTerminalAsks }));
    watch.dispose();
    watch = new Disposables();
    await followSessions(runner, { configDirs: context.configDirs }, (latest) => sessions.set(latest), watch);
  });
  runner.on('attention/due', (latest) => due.set(latest));
  runner.on('machine/changed', (changed) => machines.set(changed.machines));
  config.onDidChange(() => void follow());
  void follow();
  return { sessions, due, machines };
}
