import * as z from 'zod/mini';
import { coalesce } from '../../base/coalesce';
import { errorMessage } from '../../base/errors';
import { checked, type RunnerContext, type Service } from '../service';
import { Alerts } from './alerts';
import { MarksFile } from './marks-file';
import { Windows } from './windows';

const KEY = z.string().check(z.minLength(1), z.maxLength(200));
const WAIT = z.object({ sessionId: KEY, since: z.iso.datetime({ precision: 3 }) });
const READ = z.object({ waits: z.array(WAIT) });
const SNOOZE = z.extend(WAIT, { snoozed: z.boolean() });
const WINDOW = z.object({ name: z.string(), focused: z.boolean(), active: z.boolean(), pids: z.array(z.number()) });
const ALERTS = z.object({ alerts: z.array(z.object({ key: KEY, inView: z.boolean() })) });
const REVEAL = z.object({ pids: z.array(z.number()), sessionId: z.nullable(z.string()) });

/** What windows have to agree on. It watches no session itself: each window does, and says what it found. */
export function attentionService(context: RunnerContext): Service {
  const marks = new MarksFile(context.paths.marks);
  const windows = new Windows();
  const alerts = new Alerts(windows);
  context.onDidDisconnect((peer) => windows.remove(peer));
  windows.inactiveSince.onDidChange((inactiveSince) => context.broadcast('attention/presence', { inactiveSince }));

  const publishAgents = coalesce(async () => {
    try {
      const agents = await context.call('agent/list');
      marks.setAgents(
        Object.fromEntries(agents.flatMap(({ sessionId, name }) => (sessionId ? [[sessionId, name]] : []))),
      );
    } catch (error) {
      context.log.warn(`The agents' sessions were not published: ${errorMessage(error)}`);
    }
  });
  context.on('agent/changed', () => void publishAgents());
  context.on('agent/deleted', () => void publishAgents());

  return {
    start: publishAgents,
    handlers: {
      'attention/presence': () => ({ inactiveSince: windows.inactiveSince.value }),
      'attention/window': (params, peer) => windows.update(peer, checked(WINDOW, params)),
      'attention/read': (params) => marks.markRead(checked(READ, params).waits),
      'attention/snooze': (params) => {
        const { snoozed, ...wait } = checked(SNOOZE, params);
        if (snoozed) marks.snooze(wait);
        else marks.wake(wait.sessionId);
      },
      'attention/alert': (params, peer) => {
        for (const { key, inView } of checked(ALERTS, params).alerts) alerts.report(peer, key, inView);
      },
      'attention/reveal': (params) => {
        const { pids, sessionId } = checked(REVEAL, params);
        const window = windows.holding(pids);
        if (!window) return null;
        window.peer.notify('attention/reveal', { pid: window.pid, sessionId });
        return { window: window.name };
      },
    },
    dispose: () => alerts.dispose(),
  };
}
