import type { Due } from '../../api/attention';
import { Cell } from '../../base/cell';
import { Disposables } from '../../base/disposable';
import { followSessions } from '../../client/sessions';
import type { Session } from '../../sessions/session';
import type { Login } from '../bot';
import { mayShow } from '../bridge';
import { persist } from '../persist';

/** Keeps up with the runner's sessions, and with what it wants announced. */
export function followAttention(login: Login): { sessions: Cell<Session[] | undefined>; due: Cell<Due> } {
  const { runner, config, log } = login;
  const sessions = new Cell<Session[] | undefined>(undefined);
  const due = new Cell<Due>({ isAway: false, waits: [], asks: [] });
  let watch = new Disposables();

  const follow = persist('Following the sessions', log, async () => {
    const { settings, context } = config.value;
    const { awayAfterSeconds, alertAfterSeconds } = settings;
    const showsTerminalAsks = mayShow(login, 'transcript');
    due.set(await runner.call('attention/away', { awayAfterSeconds, alertAfterSeconds, showsTerminalAsks }));
    watch.dispose();
    watch = new Disposables();
    await followSessions(runner, { configDirs: context.configDirs }, (latest) => sessions.set(latest), watch);
  });
  runner.on('attention/due', (latest) => due.set(latest));
  config.onDidChange(() => void follow());
  void follow();
  return { sessions, due };
}
