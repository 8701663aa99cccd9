import assert from 'node:assert/strict';
import { mock } from 'node:test';
import fc from 'fast-check';
import { Emitter } from '../../src/base/emitter';
import { isBlocked } from '../../src/conversation/state';
import { Alerts } from '../../src/runner/attention/alerts';
import { Presence } from '../../src/runner/attention/presence';
import { Windows } from '../../src/runner/attention/windows';

const IN_USE = { focused: true, active: true };
const BEHIND = { focused: false, active: false };
const GATHER_MS = 1200;

const now = () => new Date().toISOString();
const waiting = (pid, reason, more = {}) => ({
  pid,
  key: `local/${pid}`,
  sessionId: `s${pid}`,
  origin: 'terminal',
  agent: null,
  reason,
  blocked: isBlocked(reason),
  since: now(),
  unread: reason === 'finished',
  snoozed: false,
  ...more,
});

/** Two windows and a phone, which all watch the same sessions. */
function setUp() {
  const disconnected = new Emitter();
  const windows = new Windows({ onDidConnect() {}, onDidDisconnect: disconnected.event });
  const state = { sessions: [], asks: [], due: undefined };
  const devbox = { usedAt: 0, aheadMs: 0, mirror: { standing: { hasBridge: false } } };
  const alerts = new Alerts({
    machines: { gather: () => [], find: (name) => (name ? devbox : undefined) },
    windows,
    presence: new Presence(windows, { lastAt: () => Promise.resolve(0) }),
    sessions: { sessionsOf: () => state.sessions },
    asks: { list: () => state.asks },
  });
  windows.onDidChange(() => alerts.review());
  const sent = [];
  const pids = (keys) => keys.map((key) => key.split('@')[0]);
  const [a, b] = ['a', 'b'].map((name) => ({ notify: (_, { keys }) => sent.push(`${name}:${pids(keys)}`) }));
  const phone = { notify: (_, due) => (state.due = due) };
  const opened = now();
  const set = (window, report, reasons = ['permission', 'question']) =>
    windows.update(window, { name: '', pids: [], ...report, alerts: { reasons, since: opened } });
  for (const window of [a, b]) set(window, BEHIND);
  return {
    devbox,
    alerts,
    a,
    b,
    set,
    close: (window) => disconnected.fire(window),
    change: (changes) => (Object.assign(state, changes), alerts.review()),
    delivered: () => (mock.timers.tick(GATHER_MS), sent.splice(0)),
    away: (rules = {}) =>
      (state.due = alerts.followAway(phone, {
        awayAfterSeconds: 120,
        alertAfterSeconds: 60,
        showsTerminalAsks: true,
        ...rules,
      })),
    dueAfter: (seconds) => (mock.timers.tick(seconds * 1000), [...pids(state.due.waits), ...state.due.asks]),
  };
}

describe('the alert engine', () => {
  beforeEach(() => mock.timers.enable({ apis: ['setTimeout', 'setInterval', 'Date'], now: 1e12 }));
  afterEach(() => mock.timers.reset());

  describe('at the desk', () => {
    it('notifies the window that was used last, of all that came together', () => {
      const { a, b, set, change, delivered } = setUp();
      set(a, IN_USE);
      set(a, BEHIND);
      set(b, BEHIND);
      const first = waiting(1, 'permission');
      change({ sessions: [first] });
      mock.timers.tick(500);
      change({ sessions: [first, waiting(2, 'question')] });
      assert.deepEqual([delivered(), delivered()], [['a:1,2'], []]);
    });

    it('prefers the window in use, whichever met the wait first', () => {
      const { b, set, change, delivered } = setUp();
      change({ sessions: [waiting(1, 'permission')] });
      set(b, IN_USE);
      assert.deepEqual(delivered(), ['b:1']);
    });

    it('passes over a window that has the kind silenced, and one that has closed', () => {
      const { a, set, close, change, delivered } = setUp();
      set(a, IN_USE, ['question']);
      change({ sessions: [waiting(1, 'permission')] });
      assert.deepEqual(delivered(), ['b:1']);
      change({ sessions: [waiting(2, 'question')] });
      close(a);
      assert.deepEqual(delivered(), ['b:2']);
    });

    it('keeps a wait for a window that was only reloading', () => {
      const { a, b, set, close, change, delivered } = setUp();
      change({ sessions: [waiting(1, 'permission')] });
      [a, b].forEach(close);
      assert.deepEqual(delivered(), []);
      set({ ...a }, IN_USE);
      assert.deepEqual(delivered(), ['a:1']);
    });

    it('takes for no news what is old, headless, or was snoozed or silenced when it came', () => {
      const { a, set, change, delivered } = setUp();
      const sessions = [
        waiting(1, 'permission', { since: new Date(Date.now() - 1).toISOString() }),
        waiting(2, 'permission', { origin: 'headless' }),
        waiting(3, 'permission', { snoozed: true }),
        waiting(4, 'finished'),
      ];
      change({ sessions });
      change({ sessions: sessions.map((session) => ({ ...session, snoozed: false })) });
      set(a, IN_USE, ['permission', 'finished']);
      assert.deepEqual(delivered(), []);
    });

    it('sends no key twice, and none that a window of version 0.1.0 has in view', () => {
      fc.assert(
        fc.property(fc.array(fc.tuple(fc.boolean(), fc.constantFrom('x', 'y', 'z'), fc.boolean())), (reports) => {
          const { alerts, a, b, delivered } = setUp();
          const keysOfRound = (last) => {
            for (const [first, key, inView] of reports) {
              if (inView) alerts.settle(key);
              else alerts.offer(first ? a : b, key);
            }
            for (const key of [...reports.map(([, key]) => key), last]) alerts.offer(b, key);
            return delivered()
              .flatMap((line) => line.slice(2).split(','))
              .sort();
          };
          const isUnseen = (key) => !reports.some(([, other, inView]) => other === key && inView);
          assert.deepEqual(keysOfRound('1'), ['1', ...new Set(reports.map(([, key]) => key).filter(isUnseen))].sort());
          assert.deepEqual(keysOfRound('2'), ['2']);
        }),
        { seed: 1, numRuns: 50 },
      );
    });
  });

  describe('away from it', () => {
    const ask = (id, pid, agent = null) => ({ id, sessionId: `s${pid}`, agent, createdAt: now() });

    it('has a wait due once the user has been gone and it has waited, each for long enough', () => {
      const { a, set, away, change, dueAfter } = setUp();
      set(a, IN_USE);
      away();
      const first = waiting(1, 'finished');
      change({ sessions: [first] });
      assert.deepEqual(dueAfter(600), []);
      set(a, BEHIND);
      assert.deepEqual([dueAfter(119), dueAfter(1)], [[], ['1']]);
      change({ sessions: [first, waiting(2, 'error', { since: null }), waiting(3, 'error', { snoozed: true })] });
      assert.deepEqual([dueAfter(59), dueAfter(1)], [['1'], ['2', '1']]);
      set(a, IN_USE);
      assert.deepEqual(dueAfter(0), []);
    });

    it("has another machine's wait due only once nobody types there either, and never if that has a bridge", () => {
      const { devbox, away, change, dueAfter } = setUp();
      away({ alertAfterSeconds: 0 });
      change({ sessions: [waiting(1, 'error', { machine: 'devbox', key: 'devbox/s1' })] });
      devbox.usedAt = Date.now() + 100_000;
      assert.deepEqual([dueAfter(219), dueAfter(1)], [[], ['devbox/s1']]);
      devbox.mirror.standing.hasBridge = true;
      assert.deepEqual(dueAfter(1), []);
    });

    it("counts a wait's time by this machine's clock, whatever the other's says", () => {
      for (const aheadMs of [-3_600_000, 3_600_000]) {
        const { devbox, away, change, dueAfter } = setUp();
        devbox.aheadMs = aheadMs;
        away({ awayAfterSeconds: 0, alertAfterSeconds: 30 });
        const since = new Date(Date.now() + aheadMs).toISOString();
        change({ sessions: [waiting(1, 'error', { machine: 'devbox', key: 'devbox/s1', since })] });
        assert.deepEqual([dueAfter(29), dueAfter(1)], [[], ['devbox/s1']]);
      }
    });

    it('lets an ask speak for its session, also when it comes late or has just been settled', () => {
      const { away, change, dueAfter } = setUp();
      away({ awayAfterSeconds: 0, alertAfterSeconds: 0 });
      change({ sessions: [waiting(1, 'permission'), waiting(2, 'permission')] });
      assert.deepEqual(dueAfter(0.5), []);
      change({ asks: [ask('first', 1)] });
      assert.deepEqual(dueAfter(1), ['2', 'first']);
      change({ asks: [] });
      assert.deepEqual(dueAfter(1), ['2']);
    });

    it("announces the session in place of an ask that may not be shown, and an agent's only by its ask", () => {
      const { away, change, dueAfter } = setUp();
      away({ awayAfterSeconds: 0, showsTerminalAsks: false });
      change({ sessions: [waiting(1, 'plan'), waiting(2, 'plan', { origin: 'agent' })], asks: [ask('private', 1)] });
      assert.deepEqual(dueAfter(60), ['1']);
      change({ asks: [ask('private', 1), ask('shared', 2, 'bot')] });
      assert.deepEqual([dueAfter(59), dueAfter(1)], [['1'], ['1', 'shared']]);
    });
  });
});
