import assert from 'node:assert/strict';
import fc from 'fast-check';
import { toolCallEvent, toolResultEvent } from '../../src/claude/block-events';
import { askFields } from '../../src/claude/permission';
import { reportIn } from '../../src/claude/subagent-report';
import { toolDetail } from '../../src/claude/tools';
import { withDetail } from '../../src/claude/with-detail';
import { askText } from '../../src/conversation/ask-text';
import { askSchema, toolDetailSchema } from '../../src/conversation/event-schema';

const LONG = 'x'.repeat(100_000);
const CALLS = [
  ['Read', { file_path: '/a', offset: 3 }, 'read', ['/a']],
  ['Write', { file_path: '/a', content: LONG }, 'edit', ['/a']],
  ['Edit', { file_path: '/a', old_string: LONG, new_string: LONG }, 'edit', ['/a']],
  ['MultiEdit', { file_path: '/a', edits: [{ old_string: 'a', new_string: LONG }] }, 'edit', ['/a']],
  ['NotebookEdit', { notebook_path: '/a.ipynb', new_source: LONG }, 'edit', ['/a.ipynb']],
  ['Bash', { command: LONG }, 'command', []],
  ['PowerShell', { command: LONG }, 'command', []],
  ['Grep', { pattern: 'a', path: 'src' }, 'search', []],
  ['WebFetch', { url: 'https://example.com' }, 'fetch', []],
  ['Agent', { prompt: LONG, subagent_type: 'Explore' }, 'subagent', []],
  ['AskUserQuestion', { questions: [{ question: 'Which?', options: [{ label: 'A' }] }] }, 'question', []],
  ['ExitPlanMode', { plan: LONG }, 'plan', []],
  ['TodoWrite', { todos: [{ content: 'Test' }] }, 'todo-list', []],
  ['TaskCreate', { subject: 'Test' }, 'todo-add', []],
  ['TaskUpdate', { taskId: '1', status: 'deleted' }, 'todo-change', []],
  ['mcp__files__copy', { file_path: '/a' }, 'other', ['/a']],
];

const origin = { id: 'a1', agent: null, sessionId: null, runId: null, cwd: null, createdAt: '' };
const askOf = (tool_name, input) => ({ ...origin, ...askFields({ tool_name, input }) });
const without = (object, field) => Object.fromEntries(Object.entries(object).filter(([name]) => name !== field));

describe("a tool call's detail", () => {
  for (const [name, input, kind, files] of CALLS) {
    it(`gives ${name} its kind and files, and repeats no long text`, () => {
      const detail = toolDetail(name, input);
      assert.deepEqual([detail.kind, detail.files], [kind, files]);
      assert.ok(JSON.stringify(detail).length < 1000);
    });
  }

  it('fits the schema, whatever the model wrote', () => {
    const fields = CALLS.flatMap(([, input]) => Object.keys(input));
    const inputs = fc.dictionary(fc.constantFrom(...fields), fc.oneof(fc.string(), fc.jsonValue({ maxDepth: 2 })));
    fc.assert(
      fc.property(fc.constantFrom(...CALLS), inputs, ([name, usual], odd) => {
        toolDetailSchema.parse(toolDetail(name, { ...usual, ...odd }));
      }),
      { seed: 2, numRuns: 500 },
    );
  });

  it("leaves what is meant for the model out of a call's result", () => {
    const text = '<tool_use_error>No such file</tool_use_error><system-reminder>\nBe good\n</system-reminder>';
    assert.equal(toolResultEvent('a', text, true).output, 'No such file');
  });

  it("leaves the wrapping out of a subagent's report, and keeps the notes beside it", () => {
    const frame = '[Subagent hand-back] The report follows:\n  One\n  \n    two\n  agentId: quoted';
    const usage = '<usage>subagent_tokens: 1\ntool_uses: 0</usage>';
    for (const [result, report] of [
      ["Done\nagentId: a2271d1 (for resuming to continue this agent's work if needed)", 'Done'],
      [
        `  A warning\n  <tools-used-before-summary>Bash</tools-used-before-summary>\n  \n${frame}\nagentId: a1\n${usage}`,
        'A warning\n\nOne\n\n  two\nagentId: quoted',
      ],
      [`Done\nagentId: a1 (use it)\nworktreePath: /w\n${usage}`, 'Done\nworktreePath: /w'],
      ['agentId: a1\nis a field', 'agentId: a1\nis a field'],
    ]) {
      assert.equal(reportIn(result), report);
    }
  });
});

describe('what a runner of another version sends', () => {
  it('gets the detail that version 0.1.0 leaves out', () => {
    for (const [name, input] of CALLS) {
      const [ask, call] = [askOf(name, input), toolCallEvent({ name, input }, 'c')];
      const expected = { ...ask, ...(name === 'Write' && { replaced: { unseen: 'unknown' } }) };
      assert.deepEqual(withDetail(without(ask, 'detail')), expected);
      assert.deepEqual(withDetail({ type: 'ask', ask: without(ask, 'detail') }), { type: 'ask', ask: expected });
      assert.deepEqual(withDetail(without(call, 'detail')), call);
    }
    const result = toolResultEvent('c', 'Task #4 created successfully: Test', false);
    assert.equal(withDetail(without(result, 'todoId')).todoId, '4');
  });

  it('is shown whole if it is of an unknown kind, also on the page', () => {
    const ask = { ...askOf('Poll', { a: 'one', b: 'two' }), kind: 'poll', detail: { kind: 'poll', covers: ['a'] } };
    for (const known of [withDetail(ask), askSchema.parse(ask)]) {
      assert.deepEqual(askText(known), { title: 'Use Poll', text: 'a: one\nb: two', language: 'text' });
    }
  });
});
