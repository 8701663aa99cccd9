import assert from 'node:assert/strict';
import { readHead } from '../../src/claude/head';
import { recordEvents } from '../../src/claude/record-events';
import { passageOf } from '../../src/claude/record-facts';
import { readSessionsIndex } from '../../src/claude/sessions-index';
import { readTail } from '../../src/claude/tail';
import { useSandbox } from '../support/sandbox';
import { jsonLines, memoryFile } from '../support/staged-session';

const user = (content, more = {}) => ({ type: 'user', message: { content }, ...more });
const said = (text, more = {}) => ({ type: 'assistant', message: { content: [{ type: 'text', text }] }, ...more });
const shown = (record) => recordEvents(record, 'id').map(({ type, kind, text }) => `${kind ?? type}: ${text}`);

function read(reader, records) {
  const file = memoryFile(jsonLines(records));
  return reader(file, file.size);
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
      [
        user(
          `Another Claude session sent a message:\n${teammate('a', '{"type":"idle_notification","from":"a"}')}\n\nThis`,
        ),
        'info: Message from a: (idle notification)',
      ],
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

describe("the CLI's filler", () => {
  const box = useSandbox();
  const answer = (text, model) => ({ type: 'assistant', message: { model, content: [{ type: 'text', text }] } });
  const filler = answer('No response requested.', '<synthetic>');

  it('is no answer, and ends the turn that it stands in for', async () => {
    assert.deepEqual([shown(filler), passageOf(filler)], [[], '']);
    const { step, text } = await read(readTail, [said('Earlier'), user('go'), filler]);
    assert.deepEqual({ step, text }, { step: 'interrupt', text: 'Earlier' });
  });

  it('is told from the same words of the model, and from an interrupted answer', () => {
    assert.equal(passageOf(answer('No response requested.', 'claude-test')), 'No response requested.');
    assert.equal(passageOf(answer('1. One is', '<synthetic>')), '1. One is');
  });

  it('is no title in an index of sessions', () => {
    const prompts = [
      'No prompt',
      '<teammate-message teammate_id="a">\ncut sh…',
      '<ide_opened_file>cut',
      '<div> is off',
    ];
    const entries = prompts.map((firstPrompt) => ({ sessionId: firstPrompt, firstPrompt }));
    const titles = readSessionsIndex(box.write('index.json', JSON.stringify({ entries })));
    assert.deepEqual(
      [...titles.values()].flatMap(({ firstPrompt }) => firstPrompt ?? []),
      ['<div> is off'],
    );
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
    const second = notice('Usage limit reached again · set to continue automatically at 10:06am');
    assert.equal(await until(promise, user('more'), second, limit), 1_800_000_000_000);
    assert.equal(await until(promise, user('<command-name>/rename</command-name>')), 1_800_000_000_000);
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
