import assert from 'node:assert/strict';
import fs from 'node:fs';
import { open } from 'node:fs/promises';
import path from 'node:path';
import { parseRegistryEntry } from '../../../src/claude/registry';
import { readTail } from '../../../src/claude/tail';
import { decideState, DEFAULT_QUIET_MS, unsettledMs } from '../../../src/sessions/state';
import { sharedFolder } from '../../support/project';
import { jsonLines, memoryFile, record } from '../../support/staged-session';

const { prompt, answer, text, thinking, call, result, error, interrupt, command } = record;
const NOW = Date.parse('2026-01-01T12:00:00Z');
const MINUTE = 60_000;
const BASH = call('Bash', { command: 'make' }, 'bash', { id: 'one-message' });
const QUESTION = call('AskUserQuestion', { questions: [{ question: 'Which?' }] }, 'ask', { id: 'one-message' });
const PLAN = call('ExitPlanMode', { plan: 'Do it' });
const TURN = [prompt('go'), answer('Done'), { type: 'system', subtype: 'turn_duration' }, { type: 'last-prompt' }];
const [IDLE, BUSY, SHELL] = ['idle', 'busy', 'shell'].map((status) => ({ status }));
const waiting = (waitingFor) => ({ status: 'waiting', waitingFor });

async function evidence(entry, records, minutesAgo = 1) {
  const at = NOW - minutesAgo * MINUTE;
  const file = memoryFile(jsonLines(records.map((one) => ({ timestamp: new Date(at).toISOString(), ...one }))));
  const tail = await readTail(file, file.size);
  const fields = entry && JSON.stringify({ statusUpdatedAt: at, ...entry });
  return { startedAt: 0, entry: fields ? parseRegistryEntry(fields, 1) : undefined, tail, openCalls: tail.openCalls };
}

const decide = async (...args) => decideState(await evidence(...args), NOW, DEFAULT_QUIET_MS);
const word = ({ state, reason }) => reason ?? state;

function check(name, entry, records, expected, minutesAgo = 1) {
  it(`${name}: ${expected}`, async () => {
    const verdict = await decide(entry, records, minutesAgo);
    assert.equal(word(verdict), expected);
    assert.equal(verdict.state === 'needs-input', verdict.reason !== null);
  });
}

describe("a session's state", () => {
  describe('with a status in the registry', () => {
    check('fresh', IDLE, [], 'idle');
    check('turn finished', IDLE, TURN, 'finished');
    check('streaming, or retrying the API', BUSY, [prompt('go'), { type: 'api-request' }], 'working');
    check('Esc before the first token', IDLE, [...TURN, prompt('go')], 'idle');
    check('tool running', BUSY, [BASH], 'working');
    check('permission prompt', waiting('permission prompt'), [BASH], 'permission');
    check('question', waiting('input needed'), [QUESTION], 'question');
    check('plan approval', waiting('permission prompt'), [PLAN], 'plan');
    check('a prompt ahead of a parallel question', waiting('permission prompt'), [BASH, QUESTION], 'permission');
    check('a question beside a running tool', waiting('input needed'), [BASH, QUESTION], 'question');
    check('Esc while streaming', IDLE, [text('Half', null), interrupt()], 'idle');
    check('Esc in a tool or at a prompt', IDLE, [BASH, result('bash'), interrupt()], 'idle');
    check('API error', IDLE, [prompt('go'), error('Overloaded')], 'error');
    const local = { type: 'system', subtype: 'local_command', content: '<command-name>/cost</command-name>' };
    check('local command', IDLE, [...TURN, local, prompt('Caveat', { isMeta: true })], 'idle');
    check('a picker is open', waiting('dialog open'), TURN, 'dialog');
    check('a new kind of wait', waiting('tea'), [BASH], 'dialog');
    check('a sandboxed command wants the network', waiting('sandbox request'), [BASH], 'permission');
    check('a worker asks', waiting('worker request'), TURN, 'permission');
    check(
      'an MCP server asks',
      waiting('input needed'),
      [BASH, call('mcp__a__b', {}, 'mcp', { id: 'one-message' })],
      'form',
    );
    check('shell command running', BUSY, TURN, 'working');
    check('background shell', SHELL, TURN, 'finished');
    check('subagent running', BUSY, [call('Agent', {}), result(), answer('Started')], 'working');
    check('subagent asks permission', waiting('permission prompt'), TURN, 'permission');
    check(
      'after /compact',
      IDLE,
      [...TURN, prompt('Summary', { isCompactSummary: true }), command('/compact')],
      'idle',
    );
    check('after /clear', IDLE, [command('/clear')], 'idle');
  });

  for (const [name, entry] of Object.entries({ 'no entry': null, 'no status': {}, 'a new status': { status: 'x' } })) {
    describe(`with ${name}`, () => {
      const progress = (data) => ({ type: 'progress', data });
      check('nothing yet', entry, [], 'idle');
      check('prompt', entry, [prompt('go')], 'working');
      check('tool call', entry, [BASH], 'working');
      check('tool result', entry, [BASH, result('bash')], 'working');
      check('mid-turn text', entry, [text('Next', 'tool_use')], 'working');
      check('thinking', entry, [thinking(null)], 'working');
      check('progress', entry, [BASH, progress({ type: 'bash_progress' })], 'working');
      check('SessionStart progress', entry, [progress({ type: 'hook_progress', hookEvent: 'SessionStart' })], 'idle');
      check('Stop hook progress', entry, [...TURN, progress({ type: 'hook_progress', hookEvent: 'Stop' })], 'finished');
      check('text with no stop reason', entry, [text('Done', null)], 'finished');
      check('question', entry, [QUESTION], 'question');
      check('answered question', entry, [QUESTION, result('ask')], 'working');
      check('plan', entry, [PLAN], 'plan');
      check('interrupt', entry, [QUESTION, interrupt()], 'idle');
      check('API error', entry, [error('No')], 'error');
      check("a subagent's inline records", entry, [...TURN, prompt('sub', { isSidechain: true })], 'finished');
    });
  }

  describe('after the quiet time', () => {
    check('finished', IDLE, TURN, 'idle', 11);
    check('inferred work', null, [BASH], 'idle', 11);
    check('reported work', BUSY, [BASH], 'working', 600);
    check('permission', waiting('permission prompt'), [BASH], 'permission', 600);
    check('inferred question', null, [QUESTION], 'question', 600);
    check('API error', IDLE, [error('No')], 'error', 600);
    check('the registry changed lately', { ...IDLE, statusUpdatedAt: NOW }, TURN, 'finished', 11);
    check('just resumed', { ...IDLE, statusUpdatedAt: NOW, startedAt: NOW }, TURN, 'idle', 11);
    const late = { type: 'system', subtype: 'away_summary', timestamp: new Date(NOW).toISOString() };
    check('late bookkeeping', IDLE, [...TURN, late], 'idle', 11);
  });

  it('is held up by every dialog but a picker', async () => {
    const waits = ['dialog open', 'input needed', 'goal proposal', undefined];
    const verdicts = await Promise.all(waits.map((wait) => decide(waiting(wait), TURN)));
    assert.deepEqual(
      verdicts.map(({ reason, isHeldUp }) => [reason, isHeldUp]),
      [false, true, true, true].map((isHeldUp) => ['dialog', isHeldUp]),
    );
  });

  it('is suspended whatever the entry says, and keeps an answer that is news', async () => {
    for (const entry of [BUSY, waiting('permission prompt'), IDLE, null]) {
      const verdict = decideState({ ...(await evidence(entry, TURN)), isSuspended: true }, NOW, DEFAULT_QUIET_MS);
      assert.deepEqual(
        [verdict.state, verdict.reason, verdict.isNews],
        ['idle', 'suspended', entry?.waitingFor || entry === BUSY ? undefined : true],
      );
    }
  });

  it('is limited only while the promise to go on can still be kept', () => {
    const tail = { step: 'error', at: NOW - 60 * MINUTE, limitedUntil: NOW };
    const after = (minutes, startedAt = 0) =>
      decideState({ entry: IDLE, tail, openCalls: [], startedAt }, NOW + minutes * MINUTE, DEFAULT_QUIET_MS);
    const limited = { state: 'idle', reason: 'limit', since: tail.at, limitedUntil: NOW };
    assert.deepEqual([after(-30), after(2)], [limited, limited]);
    assert.deepEqual(after(60), { state: 'needs-input', reason: 'error', since: NOW + 10 * MINUTE });
    assert.equal(after(-30, NOW - 40 * MINUTE).reason, 'error', 'in a later process');
  });

  it('takes its time from the registry only when busy or waiting', async () => {
    const since = async (entry) => (await decide({ ...entry, statusUpdatedAt: NOW }, TURN)).since;
    assert.deepEqual(await Promise.all([BUSY, waiting('x'), IDLE].map(since)), [NOW, NOW, NOW - MINUTE]);
  });

  it('is in doubt only while the transcript may lag behind the registry', async () => {
    const inDoubt = async (entry, records, ageMs) =>
      unsettledMs(await evidence({ ...entry, statusUpdatedAt: NOW - ageMs }, records), NOW) > 0;
    assert.equal(await inDoubt(waiting('input needed'), [prompt('go')], 90), true);
    assert.equal(await inDoubt(waiting('input needed'), [QUESTION], 0), false);
    assert.equal(await inDoubt(waiting('dialog open'), TURN, 0), false);
    assert.equal(await inDoubt(IDLE, [prompt('go')], 90), true);
    assert.equal(await inDoubt({ ...IDLE, promptedAt: NOW - 95 }, TURN, 90), true);
    assert.equal(await inDoubt(IDLE, TURN, 20), true);
    assert.equal(await inDoubt(IDLE, TURN, 90), false);
    assert.equal(await inDoubt(IDLE, [prompt('go')], 500), false);
    assert.equal(await inDoubt(IDLE, [prompt('go')], -MINUTE), false);
  });
});

async function tailOf(file, options = {}) {
  const handle = await open(file);
  return readTail(handle, fs.statSync(file).size, options).finally(() => handle.close());
}

describe('recorded sessions', () => {
  const STATES = {
    finished: ['01', '16', '17b'],
    working: ['02', '03', '04b', '10', '15', '17', '18'],
    permission: ['04', '24'],
    question: ['06'],
    plan: ['20'],
    error: ['11'],
    dialog: ['14'],
    idle: ['05', '07', '08', '09', '12', '13', '19', '21'],
  };

  it('of the current CLI have the states that were on screen', async function () {
    const folder = sharedFolder('captures/interactive') ?? this.skip();
    const find = (pattern) =>
      path.join(
        folder,
        fs.readdirSync(folder).find((name) => new RegExp(pattern).test(name)),
      );
    for (const [expected, numbers] of Object.entries(STATES)) {
      for (const number of numbers) {
        const entry = parseRegistryEntry(fs.readFileSync(find(`^${number}-.*registry`), 'utf8'), 1);
        const tail = await tailOf(find(`^${number}-.*transcript`));
        const verdict = decideState({ entry, tail, openCalls: tail.openCalls }, tail.at, DEFAULT_QUIET_MS);
        assert.equal(word(verdict), expected, number);
        assert.deepEqual([...tail.unknownTypes], [], number);
      }
    }
  });

  it('of older CLIs are inferred', async function () {
    const folder = sharedFolder('transcripts/projects') ?? this.skip();
    const files = fs.readdirSync(folder, { recursive: true });
    const expected = { cc03ba67: 'idle', f319cfc0: 'plan', f8814b3b: 'error', bc147b0a: 'working', '7864f562': 'idle' };
    for (const [id, state] of Object.entries(expected)) {
      const tail = await tailOf(
        path.join(
          folder,
          files.find((name) => path.basename(name).startsWith(id)),
        ),
      );
      assert.equal(word(decideState({ tail, openCalls: tail.openCalls }, tail.at, DEFAULT_QUIET_MS)), state, id);
    }
    for (const name of files.filter((file) => file.endsWith('.jsonl'))) {
      const { unknownTypes, damagedLines } = await tailOf(path.join(folder, name));
      assert.deepEqual([unknownTypes.size, damagedLines], [0, 0], name);
    }
  });
});
