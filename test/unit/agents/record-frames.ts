// Records test/fixtures/frames from the pinned Claude Code: `npx tsx test/unit/agents/record-frames.ts`.
//
// Each file is what the CLI printed until it waited for something. `ask.jsonl` begins a turn, and `ask-allowed.jsonl`
// or `ask-interrupted.jsonl` goes on from there. Ids become placeholders, which replayed-cli.ts fills in.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { STREAM_ARGS } from '../../../src/claude/stream-client';
import { tool } from '../../support/mock-api';
import { CLAUDE, PROJECT } from '../../support/project';
import { createSandbox } from '../../support/sandbox';
import { waitFor } from '../../support/wait';

const FOLDER = path.join(PROJECT, 'test', 'fixtures', 'frames');
const NO_RETRIES = { CLAUDE_CODE_MAX_RETRIES: '0' };
const SUBSCRIPTION = { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token-for-the-scripted-model' };
/** Long lists that Hailtree does not read. */
const LEFT_OUT = /^(tools|slash_commands|skills|agents|models|capabilities|available_output_styles|applied)$/;
const END = /"type":"result"[^]*"state":"(completed|cancelled)"/;
const RESULT = /"type":"result"/;
const ASK = /"can_use_tool"/;
const RESPONSE = /"control_response"/;

class Recorder {
  private readonly child;
  private taken = 0;
  private message = '';
  private ids = [];
  private askId;

  constructor(
    private readonly box,
    { env = {}, args = [], settings = {} } = {},
  ) {
    const file = box.write('settings.json', JSON.stringify(settings));
    const all = [...STREAM_ARGS, '--setting-sources=', `--settings=${file}`, '--permission-mode=default', ...args];
    this.child = box.spawn(CLAUDE, all, { env, cwd: box.folder('work') });
  }

  send(content) {
    this.message = randomUUID();
    this.ids = [];
    return this.write({ type: 'user', uuid: this.message, message: { role: 'user', content } });
  }

  request(subtype, fields = {}) {
    return this.write({ type: 'control_request', request_id: '$REQUEST', request: { subtype, ...fields } });
  }

  interrupt() {
    return this.request('interrupt', { cancel_queued: true });
  }

  answer(response) {
    return this.write({ type: 'control_response', response: { subtype: 'success', request_id: this.askId, response } });
  }

  /** Waits until the whole lines since the last call match `until`, and saves them if there is a `name`. */
  async take(name, until) {
    const lines = () => this.child.output.stdout.slice(this.taken).replace(/[^\n]*$/, '');
    const text = await waitFor(`the frames of ${name}`, () => until.test(lines()) && lines());
    this.taken += text.length;
    const frames = text.trimEnd().split('\n');
    const scrubbed = frames.map((line) => `${this.scrub(JSON.parse(line))}\n`).join('');
    if (name) fs.writeFileSync(path.join(FOLDER, `${name}.jsonl`), scrubbed);
    return this;
  }

  private write(frame) {
    this.child.stdin.write(`${JSON.stringify(frame)}\n`);
    return this;
  }

  private scrub(frame) {
    if (frame.type === 'control_request') this.askId = frame.request_id;
    const shorten = (key, value) => {
      if (key === 'commands') return value.filter(({ name }) => name === 'compact');
      if (key === 'session_id') return '$SESSION';
      return LEFT_OUT.test(key) || /socket/.test(key) ? undefined : value;
    };
    const numbered = (id, kind) => {
      if (!this.ids.includes(id)) this.ids.push(id);
      return `${kind}_$TURN_${this.ids.indexOf(id)}`;
    };
    return JSON.stringify(frame, shorten)
      .replaceAll(path.join(this.box.root, 'settings.json'), '$SETTINGS')
      .replaceAll(path.basename(this.box.root), 'sandbox')
      .replace(/claude-\d+\//g, 'claude/')
      .replace(/127\.0\.0\.1:\d+/g, '127.0.0.1')
      .replace(/\b(msg|toolu)_[0-9a-f]{24}/g, numbered)
      .replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, (id) =>
        id === this.message ? '$MESSAGE' : id === this.askId ? 'ask_$TURN' : '$UUID',
      );
  }
}

async function record(box) {
  const start = (options?) => new Recorder(box, options);
  const untilFile = (name) => `until [ -e ${name} ]; do sleep 0.1; done`;
  const allowBash = { permissions: { allow: ['Bash'] } };

  const cli = await start().request('initialize').take('greeting', RESPONSE);
  await cli.request('get_settings').take('settings', RESPONSE);
  await cli.send('<<usage 1000 200 30 4000>>').take('answer', END);
  await cli.send('<<slow 2 1500>>').take('stream', /word0/);
  await cli.take('stream-finished', END);
  await cli.send('<<slow 2 60000>>').take(undefined, /word0/);
  await cli.interrupt().take('stream-interrupted', END);
  await cli.send('<<wait 60000>>').take('silence', /"requesting"/);
  await cli.interrupt().take('silence-interrupted', END);
  const asking = `<<usage 100000 1000>>${tool('Bash', { command: 'touch asked' })}`;
  await cli.send(asking).take('ask', ASK);
  await cli.answer({ behavior: 'allow', updatedInput: { command: 'touch asked' } }).take('ask-allowed', END);
  await cli.send(asking).take(undefined, ASK);
  await cli.interrupt().take('ask-interrupted', END);
  const prompt = `<<wait 1500>>${tool('Bash', { command: 'touch by-subagent' })}`;
  await cli.send(tool('Agent', { description: 'Look', prompt, run_in_background: true })).take('subagent', ASK);
  await cli.answer({ behavior: 'allow', updatedInput: { command: 'true' } }).take('subagent-allowed', RESULT);
  await cli.send('<<error 401 1>><<say renewed>>').take('refused-once', END);
  await cli.send('<<error 529 1>><<say at last>>').take('overloaded-once', END);
  await cli.send('<<error 401>>').take('401', /"attempt":2/);
  await cli.interrupt().take('401-interrupted', END);
  await cli.send('/compact').take('compact', END);
  await cli.send('/clear').take('clear', END);

  const busy = await start({ settings: allowBash })
    .send('<<wait 60000>>')
    .take(undefined, /"requesting"/);
  await busy.send('behind another').take('queued', /"queued"/);
  busy.interrupt();
  await busy.take('queued-interrupted', /"cancelled"/);
  // The rest is about the turn that was in the way.
  const file = path.join(FOLDER, 'queued-interrupted.jsonl');
  fs.writeFileSync(
    file,
    fs
      .readFileSync(file, 'utf8')
      .match(/^.*(\$MESSAGE.*"cancelled"|"control_response").*\n/gm)
      .join(''),
  );

  const shell = start({ settings: allowBash });
  await shell.send(tool('Bash', { command: untilFile('never') })).take('tool', /"message_stop"/);
  await shell.interrupt().take('tool-interrupted', END);
  await shell.send(tool('Bash', { command: untilFile('released'), run_in_background: true })).take('task', END);
  box.write('work/released', '');
  await shell.take('task-finished', RESULT);

  const failing = start({ env: NO_RETRIES });
  for (const status of [403, 429, 500, 529]) await failing.send(`<<error ${status}>>`).take(`${status}`, END);
  await start({ args: ['--max-budget-usd=0.01'], settings: allowBash })
    .send(asking)
    .take('over-budget', END);

  const subscriber = start({ env: { ...SUBSCRIPTION, ...NO_RETRIES } });
  await subscriber.request('initialize').take('greeting-subscription', RESPONSE);
  await subscriber.send(`<<limit ${Math.ceil(Date.now() / 1000) + 3600}>>`).take('limit', END);
  await start({ env: { ANTHROPIC_API_KEY: undefined } })
    .request('initialize')
    .take('greeting-signed-out', RESPONSE);
  await start({ settings: { env: 5 } })
    .request('get_settings')
    .take('settings-bad-env', RESPONSE);
  const badRule = { permissions: { allow: ['WebFetch(https://example.invalid)'] } };
  await start({ settings: badRule }).request('get_settings').take('settings-bad-rule', RESPONSE);
}

void createSandbox().then((box) => {
  fs.mkdirSync(FOLDER, { recursive: true });
  return record(box).finally(() => box.dispose());
});
