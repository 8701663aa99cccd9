import assert from 'node:assert/strict';
import { backlogOf } from '../../src/discord/agents/backlog';

describe('what a channel gets after the bridge was off', () => {
  it('has every file and alarm and the latest scheduled runs, and counts all the rest', async () => {
    const runs = Array.from({ length: 1000 }, (_, index) => ({
      runId: String(index),
      origin: 'schedule',
      endedAt: 'then',
      sent: index === 100 ? [{}] : [],
      errorCode: index === 200 ? 'schedule-paused' : null,
    }));
    const call = async (_, { limit, before = runs.length }) => runs.slice(0, Number(before)).slice(-limit);
    const bridge = { runner: { call }, records: { get: () => undefined } };
    const backlog = await backlogOf(bridge as never, 'agent', ({ runId }) => Number(runId) < 10);
    assert.deepEqual(backlog.runs, [runs[100], runs[200], ...runs.slice(-50)]);
    assert.match(backlog.note, /938 more .* 938 of them scheduled/);
  });
});
