import type { ATTENTION_METHODS } from '../../api/attention';
import type { RunnerContext, Service } from '../service';
import type { SessionWatcher } from '../sessions/watcher';
import { Alerts } from './alerts';
import type { Windows } from './windows';

export interface AttentionService extends Service<typeof ATTENTION_METHODS> {
  alerts: Alerts;
}

/** Where the user is, and what they are told there. */
export function attentionService(context: RunnerContext, windows: Windows, sessions: SessionWatcher): AttentionService {
  const { asks } = context;
  const alerts = new Alerts({ sessions, asks, windows });
  for (const onDidChange of [sessions.onDidChange, windows.onDidChange, asks.onDidOpen, asks.onDidSettle]) {
    onDidChange(() => alerts.review());
  }
  context.onDidDisconnect((peer) => alerts.remove(peer));
  windows.inactiveSince.onDidChange((inactiveSince) => context.broadcast('attention/presence', { inactiveSince }));

  return {
    alerts,
    handlers: {
      'attention/presence': () => ({ inactiveSince: windows.inactiveSince.value }),
      'attention/window': (report, peer) => windows.update(peer, report),
      'attention/away': (rules, peer) => alerts.followAway(peer, rules),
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
