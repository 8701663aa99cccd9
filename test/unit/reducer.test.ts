import assert from 'node:assert/strict';
import fc from 'fast-check';
import { toolCallEvent, toolResultEvent } from '../../src/claude/block-events';
import { EMPTY_CONVERSATION, prepend, reduce } from '../../src/conversation/reducer';
import { currentTodos } from '../../src/conversation/todos';

const entriesOf = (...events) => reduce(EMPTY_CONVERSATION, events).entries;
const prompt = (id) => ({ type: 'prompt', id, text: 'go' });
const delta = (id, text) => ({ type: 'delta', block: 'text', id, text });
const call = (id, name = 'Bash', input = {}) => toolCallEvent({ name, input }, id);
const result = (id, more = {}) => ({ type: 'tool-result', id, output: 'out', isError: false, ...more });
const runEnd = (runId) => ({ type: 'run-end', run: { runId, status: 'stopped' } });

describe('the reducer', () => {
  it('joins deltas, and replaces them with the whole block', () => {
    const deltas = [delta('a', 'Hel'), delta('a', 'lo')];
    assert.deepEqual(entriesOf(...deltas), [{ type: 'text', id: 'a', text: 'Hello', streaming: true }]);
    assert.deepEqual(entriesOf(...deltas, { type: 'text', id: 'a', text: 'Hello!' }), [
      { type: 'text', id: 'a', text: 'Hello!', streaming: false },
    ]);
  });

  it('gives each call its own result, and keeps it when the call is repeated', () => {
    const calls = ['a', 'b', 'c', 'd'].map((id) => call(id));
    const results = [result('c', { background: true }), result('b', { isError: true }), result('a')];
    const states = entriesOf(...calls, ...results, call('a')).map(({ state }) => state);
    assert.deepEqual(states, ['done', 'failed', 'background', 'running']);
  });

  it("nests a subagent's events, and those of its own subagent", () => {
    const [outer, ...others] = entriesOf(
      call('outer', 'Agent'),
      { ...call('inner', 'Agent'), parent: 'outer' },
      { ...delta('t', 'deep'), parent: 'inner' },
    );
    assert.deepEqual(others, []);
    assert.equal(outer.children[0].children[0].text, 'deep');
  });

  it('closes what a turn left open, but not work in the background', () => {
    const open = [delta('t', 'half'), call('a'), call('b'), result('b', { background: true })];
    for (const end of [runEnd('r'), prompt('p'), { type: 'notice', id: 'n', kind: 'interrupt', text: '' }]) {
      const [text, a, b] = entriesOf(...open, end);
      assert.deepEqual([text.streaming, a.state, b.state], [false, 'stopped', 'background']);
    }
  });

  it('settles an ask in its place, however much came after it', () => {
    const later = Array.from({ length: 500 }, (_, index) => delta(`t${index}`, 'x'));
    const settlement = { outcome: 'allow', by: 'cli' };
    const entries = entriesOf({ type: 'ask', ask: { id: 'a' } }, ...later, {
      type: 'ask-settled',
      id: 'a',
      settlement,
    });
    assert.deepEqual([entries.length, entries[0].settlement], [501, settlement]);
  });

  it('keeps the identity of entries that did not change, and never changes its input', () => {
    const before = reduce(EMPTY_CONVERSATION, [prompt('p'), delta('a', 'x')]);
    const after = reduce(before, [delta('a', 'y')]);
    assert.equal(after.entries[0], before.entries[0]);
    assert.deepEqual([before.entries[1].text, after.entries[1].text], ['x', 'xy']);
  });

  it('keeps the fields that a context event leaves out, and skips unknown events', () => {
    const events = [{ type: 'context', model: 'm', window: 9 }, { type: 'new' }, { type: 'context', tokens: 3 }];
    const { context, entries } = reduce(EMPTY_CONVERSATION, events);
    assert.deepEqual([context, entries], [{ model: 'm', tokens: 3, window: 9 }, []]);
  });

  it('gives the same result wherever a conversation is cut into pages', () => {
    const step = fc.tuple(fc.constantFrom('prompt', 'text', 'call', 'result', 'child', 'end', 'context'), fc.nat());
    fc.assert(
      fc.property(fc.array(step, { maxLength: 40, size: 'max' }), fc.array(fc.nat(40)), (steps, cuts) => {
        const calls = [];
        const events = steps.map(([kind, pick], index) => {
          const [id, earlier] = [`e${index}`, calls[pick % calls.length]];
          if (kind === 'call') calls.push(id);
          return {
            prompt: prompt(id),
            text: { type: 'text', id, text: id },
            call: call(id),
            result: result(earlier ?? 'none', { output: id }),
            child: { type: 'text', id, text: id, parent: earlier },
            end: runEnd(id),
            context: { type: 'context', tokens: index },
          }[kind];
        });
        const starts = [...new Set([0, ...cuts])].sort((a, b) => b - a);
        const pages = starts.map((start, index) => events.slice(start, starts[index - 1]));
        const paged = pages.reduce(prepend, EMPTY_CONVERSATION);
        const whole = reduce(EMPTY_CONVERSATION, events);
        assert.deepEqual([paged.entries, paged.context.tokens], [whole.entries, whole.context.tokens]);
      }),
      { seed: 4, numRuns: 300 },
    );
  });
});

describe('the to-do list', () => {
  it('is the last one that was written whole', () => {
    const write = (id, status) => call(id, 'TodoWrite', { todos: [{ content: 'Test', status }, null, {}] });
    const entries = entriesOf(
      write('a', 'pending'),
      write('b', 'in_progress'),
      write('c', 'completed'),
      result('c', { isError: true }),
    );
    assert.deepEqual(currentTodos(entries), [{ text: 'Test', status: 'in_progress' }]);
  });

  it('follows tasks that are created and updated one by one', () => {
    const create = (n) => [
      call(`c${n}`, 'TaskCreate', { subject: `Task ${n}` }),
      toolResultEvent(`c${n}`, `Task #${n} created successfully: Task ${n}`, false),
    ];
    const update = (n, status) => [call(`u${n}`, 'TaskUpdate', { taskId: `${n}`, status }), result(`u${n}`)];
    const entries = entriesOf(...[1, 2, 3].flatMap(create), ...update(1, 'completed'), ...update(2, 'deleted'));
    assert.deepEqual(currentTodos(entries), [
      { text: 'Task 1', status: 'completed' },
      { text: 'Task 3', status: 'pending' },
    ]);
  });
});
