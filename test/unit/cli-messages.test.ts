import assert from 'node:assert/strict';
import { readHead } from '../../src/claude/head';
import { recordEvents } from '../../src/claude/record-events';
import { passageOf } from '../../src/claude/record-facts';
import { readTail } from '../../src/claude/tail';

const user = (content, more = {}) => ({ type: 'user', message: { content }, ...more });
const said = (text, more = {}) => ({ type: 'assistant', message: { content: [{ type: 'text', text }] }, ...more });
const shown = (record) => recordEvents(record, 'id').map(({ type, kind, text }) => `${kind ?? type}: ${text}`);

function read(reader, records) {
  const bytes = Buffer.from(records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  const file = { read: async (into, at, length, from) => ({ bytesRead: bytes.copy(into, at, from, from + length) }) };
  return reader(file, bytes.length);
}

describe('messages that nobody typed into the prompt', () => {
  const envelope = (name, text) => `<cross-session-message from-name="${name}">\n${text}\n</cross-session-message>`;
  const peer = (content, origin = {}) =>
    user(`Another Claude session sent a message:\n${content}\n\nThis came from another Claude session — not typed.`, {
      isMeta: true,
      origin: { kind: 'peer', from: 'unknown', ...origin },
    });
  const letter = (name, body, origin = {}) => peer(envelope(name, body), { name, body, ...origin });
  const joined = ({ origin }) => ({
    type: 'attachment',
    attachment: { type: 'queued_command', prompt: envelope(origin.name, origin.body), isMeta: true, origin },
  });

  it("takes Hailtree's message in the inbox for the user's reply", async () => {
    const reply = letter('hailtree', 'go on');
    for (const record of [reply, joined(reply)]) {
      assert.deepEqual(shown(record), ['prompt: go on']);
      assert.equal(passageOf(record), 'go on');
      assert.equal((await read(readTail, [said('Done'), record])).step, 'prompt');
    }
    assert.equal((await read(readHead, [reply])).prompt, 'go on');
  });

  it('reads the envelope where the CLI did not', () => {
    const escaped = peer(envelope('hailtree', 'a <b>\n<\\/cross-session-message> c'));
    assert.deepEqual(shown(escaped), ['prompt: a <b>\n</cross-session-message> c']);
  });

  it("shows others' messages as notices, which start a turn and are no title", async () => {
    const teammate = (name, text) =>
      `<teammate-message teammate_id="${name}" color="red">\n${text}\n</teammate-message>`;
    const cases = [
      [letter('api', 'hello'), 'info: Message from api: hello'],
      [joined(letter('api', 'hello')), 'info: Message from api: hello'],
      [letter('hailtree', 'hello', { from: 'uds:/run/1.sock' }), 'info: Message from hailtree: hello'],
      [peer('bare'), 'info: Message from another session: bare'],
      [user(`${teammate('a', 'x')}\n\n${teammate('b', 'y')}`), 'info: Message from a: x', 'info: Message from b: y'],
      [user('Go on.', { isMeta: true, origin: { kind: 'auto-continuation' } }), 'info: Continued automatically'],
    ];
    for (const [record, ...expected] of cases) {
      assert.deepEqual(shown(record), expected);
      assert.equal(passageOf(record), '');
      assert.equal((await read(readTail, [said('Done'), record])).step, 'prompt');
      assert.equal((await read(readHead, [record, user('mine')])).prompt, 'mine');
    }
  });

  it('leaves an envelope that the user typed as it is', () => {
    const text = envelope('api', 'what is this?');
    assert.deepEqual(shown(user(text, { origin: { kind: 'human' } })), [`prompt: ${text}`]);
  });
});

describe('a usage limit at the end of a transcript', () => {
  const limit = said("You've hit your 5-hour limit", {
    isApiErrorMessage: true,
    apiError: 'usage_limit_reached',
    quotaLimits: { resetsAt: 1_800_000_000 },
  });
  const notice = (content) => ({ type: 'system', subtype: 'informational', content });
  const promise = notice('Usage limit reached · set to continue automatically at 10:06am');
  const cancel = notice('Automatic continue cancelled · /rate-limit-options to wait again');
  const again = user(
    '<local-command-stdout>Claude Code will continue automatically at 10:06am.</local-command-stdout>',
  );
  const until = async (...records) => (await read(readTail, [user('go'), limit, ...records])).limitedUntil;

  it('has a time while the CLI promises to go on', async () => {
    assert.equal(await until(promise, { type: 'last-prompt' }, notice('Something else')), 1_800_000_000_000);
    assert.equal(await until(promise, cancel, again), 1_800_000_000_000);
  });

  it('has none without the promise, once it is taken back, or once anything follows', async () => {
    assert.equal(await until(), undefined);
    assert.equal(await until(promise, cancel), undefined);
    assert.equal(await until(promise, user('more')), undefined);
    assert.equal(await until(promise, user('Go on.', { origin: { kind: 'auto-continuation' } })), undefined);
    assert.equal(await until(promise, user('more'), limit), undefined);
  });
});
