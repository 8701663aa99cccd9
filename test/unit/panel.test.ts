import assert from 'node:assert/strict';
import { runEndsFor, runsOfConversation } from '../../src/editor/panel/past-runs';
import { rank } from '../../src/editor/panel/rank';
import { complete, mentionAt } from '../../src/webview/composer/mention';
import { fromPageSchema, toPageSchema } from '../../src/webview/messages';

describe("the panel's completion", () => {
  const at = (text) => mentionAt(text.replace('|', ''), text.indexOf('|'));

  it('takes a file after a space, and a command only at the start', () => {
    assert.deepEqual(at('see @src/a| now'), { trigger: '@', query: 'src/a', start: 4 });
    assert.deepEqual(at('/com|'), { trigger: '/', query: 'com', start: 0 });
    for (const text of ['me@example|', 'a /com|', '/etc/hosts|', '@done |']) assert.equal(at(text), undefined);
  });

  it('replaces the whole word, and quotes a path with spaces', () => {
    assert.deepEqual(complete('see @sr now', at('see @s|r now'), 'src/a.ts'), ['see @src/a.ts now', 14]);
    assert.deepEqual(complete('@a', at('@a|'), 'a b.txt'), ['@"a b.txt" ', 11]);
  });

  it('ranks by name, then by folder, then by scattered letters', () => {
    const files = ['a/u/t/h.ts', 'auth/index.ts', 'src/oauth.ts', 'src/deep/Auth.ts', 'src/auth.ts', 'other.ts'];
    assert.deepEqual(rank(files, 'auth'), files.slice(0, 5).reverse());
  });
});

describe("the panel's messages", () => {
  it('are refused when malformed', () => {
    for (const message of [
      null,
      { type: 'run' },
      { type: 'action', action: 'workbench.action.quit' },
      { type: 'open-file', path: 'a', line: -1 },
    ]) {
      assert.equal(fromPageSchema.safeParse(message).success, false);
    }
  });

  it('lose only the events that this version does not know', () => {
    const known = { type: 'text', id: 'a', text: 'kept' };
    const events = [{ type: 'future' }, known, { type: 'text', id: 'b', text: 5 }];
    assert.deepEqual(toPageSchema.parse({ type: 'events', events }).events, [known]);
  });
});

describe("earlier runs' ends", () => {
  it('follow their own events, across pages and within one millisecond', () => {
    const run = (runId, endedAt) => ({ runId, startedAt: '0', endedAt });
    const annotate = runEndsFor([run('a', '3'), { runId: 'withdrawn', startedAt: null, endedAt: '4' }, run('b', '6')]);
    const order = (...events) => annotate({ events }).map((event) => event.id ?? `end ${event.run.runId}`);
    assert.deepEqual(order({ type: 'prompt', id: 'b', at: '3' }, { type: 'text', id: 'B', at: '6' }), [
      'b',
      'B',
      'end b',
    ]);
    assert.deepEqual(order({ type: 'prompt', id: 'a', at: '1' }, { type: 'text', id: 'A', at: '3' }), [
      'a',
      'A',
      'end a',
    ]);
  });

  it('come with the message of a run that never reached the transcript', () => {
    const failed = (runId, time) => ({ runId, prompt: runId, status: 'failed', startedAt: time, endedAt: time });
    const runs = [failed('first', '1'), { ...failed('written', '2'), endedAt: '4' }, failed('last', '5')];
    const events = runEndsFor(runs)({ events: [{ type: 'prompt', id: 'written', at: '3' }], start: 0 });
    const order = events.map((event) => event.id ?? `end ${event.run.runId}`);
    assert.deepEqual(order, ['first', 'end first', 'written', 'end written', 'last', 'end last']);
  });

  it('are those since the last conversation, with or without a session', () => {
    const runs = [null, 'old', null, 'new', null].map((sessionId, index) => ({ sessionId, index }));
    const indices = (sessionId) => runsOfConversation(runs, sessionId).map(({ index }) => index);
    assert.deepEqual([indices('new'), indices(null)], [[2, 3, 4], [4]]);
  });
});
