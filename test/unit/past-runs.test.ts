import assert from 'node:assert/strict';
import fc from 'fast-check';
import { newRun } from '../../src/agents/records';
import { AgentStore } from '../../src/agents/store';
import { openDatabase } from '../../src/base/sqlite';
import { cursorAt } from '../../src/history/cursor';
import { cursorBefore, withRuns } from '../../src/runner/conversations/past-runs';
import { MIGRATIONS } from '../../src/runner/database';

/** Puts `runs` among `pages`, which come newest first, and gives each page's order. Any file will do for the cursors. */
function annotated(runs, pages, { sessionId = 's', streamed = [] } = {}) {
  const database = openDatabase(':memory:');
  database.exec(`${MIGRATIONS.join(';')}; PRAGMA foreign_keys = OFF`);
  const store = new AgentStore(database, console);
  for (const run of runs)
    store.saveRun(newRun('bot', 'cli', { status: 'completed', startedAt: '0', sessionId, ...run }));

  const agent = { name: 'bot', sessionId, transcript: __filename };
  const events = streamed.map((runId) => ({ type: 'run-end', run: { runId } }));
  const orders = [];
  let before = cursorBefore({ agent, events, transcript: pages.length > 0 ? { end: pages.length } : null }, store);
  for (let index = 0; before; index++) {
    const offset = pages.length - index - 1;
    const earlier = offset > 0 ? cursorAt(__filename, { offset }) : null;
    const page = withRuns({ events: pages[index] ?? [], earlier }, before, agent, store);
    orders.push(page.events.map((event) => event.id ?? `end ${event.run.runId}`));
    before = page.earlier;
  }
  database.close();
  return orders;
}

const prompt = (id, at) => ({ type: 'prompt', id, at, text: id });
const text = (id, at) => ({ type: 'text', id, at });
const failed = (runId, time) => ({ runId, prompt: runId, status: 'failed', startedAt: time, endedAt: time });

describe("earlier runs' ends", () => {
  it('follow their own events, across pages and within one millisecond', () => {
    const runs = [
      { runId: 'a', endedAt: '3' },
      { runId: 'withdrawn', startedAt: null, endedAt: '4' },
      { runId: 'b', endedAt: '6' },
    ];
    const pages = [
      [prompt('b', '3'), text('B', '6')],
      [prompt('a', '1'), text('A', '3')],
    ];
    assert.deepEqual(annotated(runs, pages), [
      ['b', 'B', 'end b'],
      ['a', 'A', 'end a'],
    ]);
  });

  it('come with the message of a run that never reached the transcript', () => {
    const runs = [failed('first', '1'), { ...failed('written', '2'), endedAt: '4' }, failed('last', '5')];
    assert.deepEqual(annotated(runs, [[prompt('written', '3')]]), [
      ['first', 'end first', 'written', 'end written', 'last', 'end last'],
    ]);
  });

  it('are those since the last conversation, with or without a session', () => {
    const runs = [null, 'old', null, 'new', null].map((sessionId, n) => ({
      sessionId,
      runId: `${n}`,
      endedAt: `${n}`,
    }));
    assert.deepEqual(annotated(runs, [], { sessionId: 'new' }), [['end 2', 'end 3', 'end 4']]);
    assert.deepEqual(annotated(runs, [], { sessionId: null }), [['end 4']]);
  });

  it('leave out those that the snapshot has', () => {
    assert.deepEqual(annotated([failed('a', '1'), failed('b', '2')], [], { streamed: ['b'] }), [['a', 'end a']]);
    assert.deepEqual(annotated([failed('a', '1')], [], { streamed: ['a'] }), []);
  });

  it('bring long messages a few to a page', () => {
    const runs = ['1', '2', '3', '4', '5'].map((time) => ({ ...failed(time, time), prompt: 'x'.repeat(2_000_000) }));
    assert.deepEqual(
      annotated(runs, []).map((order) => order.length / 2),
      [2, 2, 1],
    );
  });

  it('come once each and in order, however many end at one time or share a page', () => {
    const time = fc.integer({ min: 100, max: 130 }).map(String);
    const times = (maxLength) => fc.array(time, { maxLength, size: 'max' }).map((each) => each.sort());
    fc.assert(
      fc.property(times(400), times(5), (ends, said) => {
        const runs = ends.map((endedAt, n) => ({ runId: `${n}`, endedAt }));
        const orders = annotated(runs, said.map((at) => [text('said', at)]).reverse());
        assert.deepEqual(
          orders.reverse().flatMap((order) => order.filter((id) => id !== 'said')),
          runs.map(({ runId }) => `end ${runId}`),
        );
      }),
      { seed: 12, numRuns: 20 },
    );
  });
});
