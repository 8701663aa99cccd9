import type { ATTENTION_METHODS } from '../../api/attention';
import { writeConfig } from '../../sessions/config';
import type { Machines } from '../machines/machines';
import type { RunnerContext, Service } from '../service';
import type { SessionWatcher } from '../sessions/watcher';
import { Alerts } from './alerts';
import { Presence } from './presence';
import { TerminalActivity } from './terminal-activity';
import type { Windows } from './windows';

export interface AttentionService extends Service<typeof ATTENTION_METHODS> {
  alerts: Alerts;
  presence: Presence;
  terminals: TerminalActivity;
}

/** Where the user is, and what they are told there. */
export function attentionService(
  context: RunnerContext,
  windows: Windows,
  sessions: SessionWatcher,
  machines: Machines,
): AttentionService {
  const { asks, env } = context;
  const terminals = new TerminalActivity(context);
  const presence = new Presence(windows, terminals, Number(env.HAILTREE_TEST_PULSE_MS) || undefined);
  const alerts = new Alerts({ sessions, asks, windows, presence, machines });
  const changes = [
    sessions.onDidChange,
    windows.onDidChange,
    presence.mode.onDidChange,
    asks.onDidOpen,
    asks.onDidSettle,
  ];
  for (const onDidChange of changes) onDidChange(() => alerts.review());
  machines.onNews(({ news }) => /^(session|ask|follow)\//.test(news.event) && alerts.review());
  context.onDidDisconnect((peer) => {
    alerts.remove(peer);
    presence.awayTimes.delete(peer);
  });
  windows.inactiveSince.onDidChange((inactiveSince) => context.broadcast('attention/presence', { inactiveSince }));
  context.on('config/changed', ({ away }) => presence.mode.set(away));

  return {
    alerts,
    presence,
    terminals,
    handlers: {
      'attention/presence': () => ({ inactiveSince: windows.inactiveSince.value }),
      'attention/window': (report, peer) => windows.update(peer, report),
      'attention/away': (rules, peer) => {
        presence.awayTimes.set(peer, rules.awayAfterSeconds * 1000);
        return alerts.followAway(peer, rules);
      },
      'attention/override': async ({ away }) => {
        if (away) {
          writeConfig(env, 'away', away);
          presence.mode.set(away);
        }
        return { away: presence.mode.value, isAway: await presence.isAway() };
      },
      'attention/reveal': ({ pids, sessionId }) => {
        const window = windows.holding(pids);
        if (!window) return null;
        window.peer.notify('attention/reveal', { pid: window.pid, sessionId });
        return { window: window.name };
      },
    },
    dispose: () => alerts.dispose(),
  };
}
