import assert from 'node:assert/strict';
import { hasResult, withAgents } from '../../../src/runner/sessions/agent-rows';
import { countSessions } from '../../../src/sessions/labels';
import { waitKey } from '../../../src/sessions/waiting';
import { ago } from '../../support/staged-session';

const [BEFORE, STARTED, SAID, ENDED] = [4, 3, 2, 1].map(ago);
const AGENT = { name: 'bot', sessionId: 's', state: 'idle', cwd: '/nowhere', createdAt: BEFORE };
const DONE = {
  sessionId: 's',
  status: 'completed',
  error: null,
  textStart: 'Done',
  startedAt: STARTED,
  endedAt: ENDED,
};
const FAILED = { ...DONE, status: 'failed', error: 'Over budget' };
const LIVE = {
  key: 'local/s',
  pid: 7,
  origin: 'agent',
  agent: 'bot',
  state: 'needs-input',
  reason: 'finished',
  since: SAID,
  unread: true,
};

function rowOf({
  live = undefined,
  agent = {},
  run = DONE,
  isOutdated = false,
  read = undefined,
  snoozed = undefined,
  quietMs = undefined,
}) {
  const marks = { read: { s: read }, snoozed: { s: snoozed } };
  const rows = withAgents(
    live ? [{ ...LIVE, ...live }] : [],
    [{ agent: { ...AGENT, ...agent }, result: hasResult(run) ? run : undefined, isOutdated }],
    marks,
    quietMs,
  );
  assert.ok(rows.length <= 1);
  return rows[0];
}

describe("an agent's row among the sessions", () => {
  const cases = {
    'stays unread without a process': [{}, 'finished unread'],
    'stays unread past a run without an answer': [{ isOutdated: true }, 'finished unread'],
    'stays unread once it has gone quiet': [{ quietMs: 1 }, 'idle unread'],
    'is unread despite a mark for an earlier run': [{ read: BEFORE }, 'finished unread'],
    'goes when it is read': [{ read: ENDED }, undefined],
    'goes when it was read under the time that `hailtree list` gives': [{ read: SAID }, undefined],
    'stays after it is read while its process lives': [{ live: {}, read: ENDED }, 'finished'],
    'can be snoozed': [{ snoozed: ENDED }, 'finished unread snoozed'],
    'is not snoozed by a mark for an ask of its run': [{ snoozed: SAID }, 'finished unread'],
    'shows a failure that the transcript lacks': [{ live: {}, run: FAILED }, 'error unread'],
    'shows a failure for as long as it is unread': [{ run: FAILED, quietMs: 1 }, 'error unread'],
    'shows a failure that came before any session': [
      { agent: { sessionId: null }, run: { ...FAILED, sessionId: null } },
      'error unread',
    ],
    'shows the last result while the next message is held': [{ agent: { state: 'held' } }, 'finished unread'],
    'is missing after Stop': [{ run: { ...DONE, status: 'stopped' } }, undefined],
    'is missing after a run with no answer': [{ run: { ...DONE, textStart: '' } }, undefined],
    'is missing once the conversation is cleared': [{ agent: { sessionId: null } }, undefined],
    'is missing while the next run starts': [{ agent: { state: 'working' } }, undefined],
    'works until its run has ended': [{ live: {}, agent: { state: 'working' } }, 'working'],
    'works on in the background': [{ live: { state: 'working', reason: null, unread: false } }, 'working'],
    'shows its ask': [{ live: { reason: 'plan', unread: false }, agent: { state: 'waiting' } }, 'plan'],
    'is left to the terminal that has the conversation': [
      { live: { origin: 'terminal' }, run: FAILED },
      'finished unread',
    ],
  };
  for (const [name, [given, expected]] of Object.entries(cases)) {
    it(name, () => {
      const row = rowOf(given);
      const words = row && [row.reason ?? row.state, row.unread && 'unread', row.snoozed && 'snoozed'];
      assert.equal(words?.filter(Boolean).join(' '), expected);
    });
  }

  it('is one and the same wait with and without its process', () => {
    assert.equal(waitKey(rowOf({})), waitKey(rowOf({ live: {} })));
  });

  it('counts once when it has failed', () => {
    assert.deepEqual(countSessions([rowOf({ run: FAILED })]), { blocked: 1, unread: 0, working: 0 });
  });
});
