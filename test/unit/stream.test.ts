import assert from 'node:assert/strict';
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { askFields, decisionFor } from '../../src/claude/permission';
import { SpendMeter } from '../../src/claude/spend-meter';
import { StreamClient } from '../../src/claude/stream-client';
import { StreamReader } from '../../src/claude/stream-reader';
import { askText } from '../../src/conversation/ask-text';
import { EMPTY_CONVERSATION, reduce } from '../../src/conversation/reducer';

const streamed = (event) => ({ type: 'stream_event', event });
const modelUsage = (calls) => ({ m: { inputTokens: 10 * calls, outputTokens: calls, costUSD: 0.1 * calls } });
const FRAMES = [
  { type: 'system', subtype: 'init', session_id: '0b5c1f3e-7a42-4d8e-9c61-2f0a8d7b3e55', model: 'm' },
  streamed({ type: 'message_start', message: { id: 'a', model: 'm', usage: { input_tokens: 10 } } }),
  streamed({ type: 'content_block_start', index: 0 }),
  streamed({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'Grüße 語 😀' } }),
  { type: 'assistant', message: { id: 'a', content: [{ type: 'tool_use', id: 't', name: 'Bash', input: {} }] } },
  {
    type: 'control_request',
    request_id: 'r',
    request: {
      ...{ subtype: 'can_use_tool', tool_name: 'Edit', input: { file_path: 'a', old_string: 'b', new_string: 'c' } },
      permission_suggestions: [
        { type: 'addRules', behavior: 'allow', rules: [{ toolName: 'Edit', ruleContent: 'a' }] },
      ],
    },
  },
  { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: 't', content: 'ok' }] } },
  { type: 'system', subtype: 'api_retry', error_status: 529, attempt: 1, retry_delay_ms: 500 },
  { type: 'system', subtype: 'compact_boundary', compact_metadata: { pre_tokens: 5, post_tokens: 1 } },
  { type: 'system', subtype: 'background_tasks_changed', tasks: [{ ambient: false }] },
  { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: 1_800_000_000 } },
  { type: 'assistant', error: 'rate_limit' },
  { type: 'result', subtype: 'success', is_error: true, result: 'No', errors: ['x'], modelUsage: modelUsage(1) },
];

function pathsIn(value, path = []) {
  const children = value && typeof value === 'object' ? Object.entries(value) : [];
  return children.flatMap(([key, child]) => [[...path, key], ...pathsIn(child, [...path, key])]);
}

describe("the CLI's stream", () => {
  it('arrives whole wherever it is cut, also inside a character', () => {
    const bytes = Buffer.from(FRAMES.map((frame) => `${JSON.stringify(frame)}\n`).join(''));
    for (const size of [1, 2, 3, 7, 64]) {
      const [output, frames] = [new PassThrough(), []];
      new StreamClient(new PassThrough(), output, (frame) => frames.push(frame));
      for (let at = 0; at < bytes.length; at += size) output.emit('data', bytes.subarray(at, at + size));
      assert.deepEqual(frames, FRAMES);
    }
  });

  it('gives sound signals whatever a field holds', () => {
    const places = pathsIn(FRAMES).filter((path) => path.length > 1);
    const check = (path, value) => {
      const frames = structuredClone(FRAMES);
      path.slice(0, -1).reduce((parent, key) => parent[key], frames)[path.at(-1)] = value;
      const reader = new StreamReader('scope');
      const signals = frames.flatMap((frame) => reader.read(frame));
      const events = signals.flatMap((signal) => signal.events ?? []);
      for (const entry of reduce(EMPTY_CONVERSATION, events).entries) assert.equal(typeof entry.id, 'string');
      for (const signal of signals) {
        if (signal.type === 'permission') assert.equal(typeof askText(askFields(signal.request)).text, 'string');
        if (signal.type === 'result') assert.ok([signal.costUsd, ...Object.values(signal.tokens)].every((n) => n >= 0));
      }
    };
    fc.assert(fc.property(fc.constantFrom(...places), fc.jsonValue({ maxDepth: 2 }), check), {
      seed: 8,
      numRuns: 2000,
    });
  });

  it('takes back a block that broke off, also where an older CLI does not say so', () => {
    const anew = streamed({ type: 'message_start', message: { id: 'b' } });
    const whole = { type: 'assistant', message: { id: 'b', content: [{ type: 'text', text: 'Whole' }] } };
    for (const rest of [[anew, whole], [whole]]) {
      const reader = new StreamReader('scope');
      const signals = [...FRAMES.slice(0, 4), ...rest].flatMap((frame) => reader.read(frame));
      const { entries } = reduce(
        EMPTY_CONVERSATION,
        signals.flatMap((signal) => signal.events ?? []),
      );
      assert.deepEqual(
        entries.map(({ text }) => text),
        ['Whole'],
      );
    }
  });

  it('names what it does not know, and goes on', () => {
    const reader = new StreamReader('scope');
    const kinds = [{ type: 'hologram' }, { type: 'system', subtype: 'weather' }, {}].flatMap((one) => reader.read(one));
    assert.deepEqual(
      kinds.map(({ kind }) => kind),
      ['hologram', 'system/weather', 'unreadable'],
    );
    assert.equal(reader.read(FRAMES[0])[0].type, 'turn');
  });

  it('gives up on a key at the second refusal in a row, since the CLI may renew its token', () => {
    const refusal = { type: 'system', subtype: 'api_retry', error_status: 401, error: 'authentication_failed' };
    const reader = new StreamReader('scope');
    const givesUp = (frame) => reader.read(frame).some(({ type }) => type === 'key-refused');
    const frames = [refusal, FRAMES[1], refusal, FRAMES.at(-1), refusal, refusal];
    assert.deepEqual(frames.map(givesUp), [false, false, false, false, false, true]);
  });

  it("keeps what the CLI says of a request's danger", () => {
    const { request } = FRAMES[5];
    const check = (flags, expected) => {
      const { warning, defaultToNo, rules } = askFields({ ...request, ...flags });
      assert.deepEqual([warning?.slice(0, 21) ?? null, defaultToNo, rules.length], expected);
    };
    check({}, [null, false, 1]);
    check({ decision_reason: '\x1b[31mOutside the folder\x1b[0m' }, ['Outside the folder', false, 1]);
    check({ decision_reason: 'Dangerous rm', classifier_approvable: false }, ['Dangerous rm', true, 1]);
    check({ default_to_no: true }, [null, true, 1]);
    check({ suppress_always_allow_rule: true }, [null, false, 0]);
    check({ requires_user_interaction: true }, ['Claude Code wants a p', true, 0]);
    check({ requires_user_interaction: true, tool_name: 'AskUserQuestion' }, [null, false, 0]);
    const hook = { hook_event_name: 'PermissionRequest', tool_name: 'Bash' };
    check(hook, [null, false, 1]);
    check({ ...hook, permission_suggestions: [] }, ['Claude Code offers no', true, 0]);
    const decision = decisionFor({ ...request, suppress_always_allow_rule: true }, { outcome: 'always' });
    assert.equal(decision.updatedPermissions, undefined);
  });

  it('sees no usage limit while extra usage serves the requests', () => {
    const failureWith = (isUsingOverage) => {
      const info = { status: 'rejected', rateLimitType: 'seven_day', resetsAt: 1_800_000_000, isUsingOverage };
      const reader = new StreamReader('scope');
      const frames = [{ type: 'rate_limit_event', rate_limit_info: info }, ...FRAMES.slice(-2)];
      const { failure, usageLimit } = frames.flatMap((frame) => reader.read(frame)).at(-1);
      return [failure.code, usageLimit?.resetsAt];
    };
    assert.deepEqual(failureWith(true), ['rate-limit', undefined]);
    assert.deepEqual(failureWith(false), ['usage-limit', 1_800_000_000_000]);
  });

  it("gives each turn its own cost from an older CLI's running total, which a clear sets back", () => {
    const meter = new SpendMeter();
    const spends = [1, 3, 1].map((calls) => meter.settle({ modelUsage: modelUsage(calls) }));
    assert.deepEqual(
      spends.map(({ costUsd, tokens }) => [costUsd, tokens.input]),
      [
        [0.1, 10],
        [0.2, 20],
        [0.1, 10],
      ],
    );
  });
});
