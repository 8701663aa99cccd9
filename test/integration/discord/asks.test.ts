import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openDatabase } from '../../../src/base/sqlite';
import { installHook } from '../../../src/setup/hook/install';
import { setPresent, useBridge } from '../../support/bridge';
import { elicit, elicitVisit, FORM_SERVERS, FORM_TOOL, lastFormAnswer, ORDER } from '../../support/forms';
import { tool } from '../../support/mock-api';
import { DIST } from '../../support/project';
import { useSandbox } from '../../support/sandbox';
import { needsTmux, startClaude } from '../../support/terminal';
import { waitFor } from '../../support/wait';

describe("agents' asks on Discord", () => {
  const box = useSandbox();
  const discord = useBridge(box, { awayAfterSeconds: 0, alertAfterSeconds: 0 });
  const seen = new Set();
  let workspace;
  before(async () => {
    await discord.command('new-agent', { name: 'asker' });
    ({ workspace } = await discord.runner().call('agent/get', { name: 'asker' }));
  });
  beforeEach(() => setPresent(discord.runner(), true));

  const touch = (name) => tool('Bash', { command: `touch ${name}` });
  const made = (name) => waitFor(name, () => fs.existsSync(path.join(workspace, name)));
  const pings = (message) => discord.pings.filter(({ messageId }) => messageId === message.id).map(({ text }) => text);
  const toldModel = (text) =>
    waitFor(`the model to be told ${text}`, () =>
      JSON.stringify(box.api.requests.at(-1).body.messages.slice(-2)).includes(text),
    );
  const send = (prompt, agent = 'asker') => discord.runner().call('run/send', { agent, prompt });
  async function nextAsk(where = 'asker') {
    const ask = await waitFor('an ask', () =>
      discord
        .posts(where)
        .find(
          (post) => discord.labels(post).length > 0 && !discord.labels(post).includes('Withdraw') && !seen.has(post.id),
        ),
    );
    seen.add(ask.id);
    return ask;
  }
  const submit = ({ modal }, fields, rest = {}) =>
    discord.outcome(
      discord.userSubmitsModal({ customId: modal.custom_id, fields, channelId: discord.channel('asker').id, ...rest }),
    );

  it('shows the command after its text, pings, obeys only the owner, and says who answered', async () => {
    discord.say('asker', `<<say First a file.>>${touch('one')}`);
    const ask = await nextAsk();
    assert.match(ask.content, /```bash\ntouch one\n```\n-# Always allow saves: `Bash\(touch one \*\)`/);
    assert.ok(BigInt((await discord.post('asker', 'First a file.')).id) < BigInt(ask.id));
    assert.deepEqual(discord.labels(ask), ['Allow', 'Always allow', 'Deny', 'Deny with a note…']);
    assert.match((await discord.press(ask, 'Allow', { userId: discord.ids.stranger })).content, /only its owner/);
    assert.equal((await discord.runner().call('ask/list')).length, 1);

    const settled = await discord.press(ask, 'Always allow');
    assert.match(settled.content, /touch one[^]*Always allowed on Discord by owner/);
    assert.deepEqual([discord.labels(settled), pings(ask)], [[], [`<@${discord.ids.owner}>`]]);
    await made('one');
  });

  it('pings for a run from the desk only once the user is away, and shows an answer given elsewhere', async () => {
    await send(touch('two'));
    const ask = await nextAsk();
    assert.deepEqual(pings(ask), []);
    await setPresent(discord.runner(), false);
    assert.equal(pings(await discord.post('asker', 'still waits')).length, 1);
    const [{ id }] = await box.json(['asks']);
    await box.hailtree(['answer', id, 'deny']);
    assert.deepEqual(discord.labels(await discord.post('asker', 'Denied in the shell')), []);
    assert.deepEqual(discord.posts('needs-you'), []);
  });

  it('shows the lines that a Write removes, but only counts those of a private file', async () => {
    for (const [name, shown] of [
      ['notes.txt', /\n one\n-OLD-LINE\n```/],
      ['.env', /removes 1 line @@\n\+one\n```/],
    ]) {
      const file_path = box.write(path.join(workspace, name), 'one\nOLD-LINE\n');
      await send(tool('Write', { file_path, content: 'one\n' }));
      const ask = await nextAsk();
      assert.match(ask.content, shown);
      assert.equal(JSON.stringify(ask).includes('OLD-LINE'), name === 'notes.txt');
      await discord.press(ask, 'Deny');
    }
  });

  it("shows Claude Code's warning, and takes two taps to allow what it warns of", async () => {
    // The sandbox's home is not empty, so this removes nothing.
    await send(tool('Bash', { command: 'rmdir ~' }));
    const ask = await nextAsk();
    assert.match(ask.content, /⚠️ `Dangerous rm/);
    assert.deepEqual(discord.labels(ask), ['Deny', 'Deny with a note…', 'Allow…']);
    const confirmation = await discord.press(ask, 'Allow…');
    seen.add(confirmation.id);
    assert.equal((await discord.runner().call('ask/list')).length, 1);
    assert.deepEqual(discord.labels(await discord.press(confirmation, 'Allow')), []);
    await discord.post('asker', /Dangerous rm[^]*Allowed on Discord/);
  });

  it('lists all that a deletion takes, in a file if need be', async () => {
    const { workspace } = await box.json(['agent', 'create', 'hoarder']);
    for (let n = 0; n < 200; n++) box.write(path.join(workspace, `finding-${n}.md`), '');
    const question = await discord.command('delete-agent', { name: 'hoarder' });
    assert.equal(String(await discord.download(question.attachments[0])).match(/finding-\d+\.md/g).length, 200);
  });

  it('gives a long diff as a file, and passes on the note with a denial', async () => {
    const content = Array.from({ length: 400 }, (_, index) => `line ${index}`).join('\n');
    await send(tool('Write', { file_path: path.join(workspace, 'long.txt'), content }));
    const ask = await nextAsk();
    assert.match(String(await discord.download(ask.attachments[0])), /\+line 0\n[^]*\+line 399/);
    const form = await discord.press(ask, 'Deny with a note…');
    assert.match((await submit(form, { note: 'no' }, { userId: discord.ids.stranger })).content, /only its owner/);
    await submit(form, { note: 'Make it shorter' });
    await toldModel('Make it shorter');
    assert.equal((await discord.post('asker', 'Denied on Discord by owner**: Make it shorter')).attachments.length, 1);
  });

  it('takes choices and written answers to questions, across a restart', async () => {
    const question = (text, multiSelect) => ({
      ...{ question: text, header: text.slice(0, 8), multiSelect },
      options: ['Red', 'Green', 'Blue'].map((label) => ({ label, description: `All ${label}` })),
    });
    await send(tool('AskUserQuestion', { questions: [question('Colours?', true), question('Accent?', false)] }));
    const ask = await nextAsk();
    await discord.choose(ask, 0, ['Red', 'Blue']);
    await discord.stop();
    await discord.start();
    await submit(await discord.press(ask, 'Write an answer…'), { 0: '', 1: 'Mauve' });
    await discord.post('asker', 'Answered on Discord by owner**: Red, Blue · Mauve');
    await toldModel('Mauve');
    assert.equal(discord.posts('asker').filter(({ content }) => content.includes('❓')).length, 1);
  });

  it('takes a Reply for the answer to one question but for no permission, and says why a message waits', async () => {
    const options = ['Postgres', 'MySQL'].map((label) => ({ label, description: label }));
    const questions = [{ question: 'Which database?', header: 'Database', multiSelect: false, options }];
    await send(`${tool('AskUserQuestion', { questions })}<<then>>${touch('schema')}`);
    const question = await nextAsk();
    discord.say('asker', '<<say Later>>');
    await discord.post('asker', 'waits until the open request is answered');
    discord.say('asker', 'SQLite please', { replyTo: question.id });
    await toldModel('SQLite please');

    const permission = await nextAsk();
    await discord.command('agents');
    discord.say('asker', 'yes', { replyTo: permission.id });
    await discord.post('asker', 'with its buttons');
    await discord.press(permission, 'Deny');
    await discord.post('asker', /^Later/);
  });

  it('takes a form in selects and a modal, and keeps what was entered when a value is refused', async () => {
    box.write(path.join(workspace, '.claude', 'mcp.json'), JSON.stringify(FORM_SERVERS));
    const short = { type: 'object', properties: { age: { type: 'integer' } } };
    const prompt = [elicit(ORDER), elicit(short), elicit(short)].join('<<then>>');
    await discord.runner().call('run/send', { agent: 'asker', prompt, allowedTools: [FORM_TOOL] });
    const ask = await nextAsk();
    assert.match(ask.content, /MCP server forms[^]*Your order, please[^]*For the receipt/);
    await discord.choose(ask, 0, ['Large']);
    await discord.choose(ask, 1, ['ham', 'egg']);
    assert.match((await submit(await discord.press(ask, 'Fill in…'), { 0: 'ada', 1: '2', 5: '' })).content, /Noted/);
    assert.match((await discord.press(ask, 'Send')).content, /"Your email" takes an email address/);

    const again = await discord.press(ask, 'Fill in…');
    assert.deepEqual(
      again.modal.components.map(({ components: [{ value }] }) => value),
      ['ada', '2', undefined],
    );
    await submit(again, { 0: 'ada@example.com', 1: '2', 5: '' });
    assert.match((await discord.press(ask, 'Send')).content, /Answered on Discord by owner\*\*$/);
    const second = await nextAsk();
    const content = { email: 'ada@example.com', count: 2, size: 'l', extras: ['ham', 'egg'], express: false };
    assert.deepEqual(lastFormAnswer(box.api), { action: 'accept', content });

    assert.equal((await submit(await discord.press(second, 'Fill in…'), { 0: '36' })).content, 'Sent.');
    const third = await nextAsk();
    assert.deepEqual(lastFormAnswer(box.api).content, { age: 36 });
    await discord.press(third, 'Deny');
    await waitFor('the form to be declined', () => lastFormAnswer(box.api).action === 'decline');
  });

  it('closes an ask that was answered while the bridge was off', async () => {
    await send(touch('three'));
    const ask = await nextAsk();
    const database = openDatabase(box.paths.database);
    const record = database.prepare("SELECT 1 FROM bridge_records WHERE kind = 'ask' AND instr(value, ?)");
    await waitFor('the bridge to note its message', () => record.get(ask.id)).finally(() => database.close());
    await discord.stop();
    const [{ id }] = await discord.runner().call('ask/list');
    await discord.runner().call('ask/answer', { id, decision: 'allow' });
    await discord.start();
    assert.equal((await discord.post('asker', 'Allowed in the editor')).id, ask.id);
  });

  it('obeys an allowed user, from the moment of the setting', async () => {
    await send(touch('four'));
    const ask = await nextAsk();
    await discord.start({ allowedUsers: [discord.ids.stranger] });
    await waitFor(
      'the setting',
      async () =>
        !/only its owner/.test((await discord.command('agents', {}, { userId: discord.ids.stranger })).content),
    );
    assert.match(
      (await discord.press(ask, 'Allow', { userId: discord.ids.stranger })).content,
      /Allowed on Discord by stranger/,
    );
    assert.match(
      (await discord.command('setup', {}, { userId: discord.ids.stranger })).content,
      /Only the bot's owner/,
    );
  });

  it('puts the ask of an agent with no channel in #needs-you, once', async () => {
    await box.json(['agent', 'create', 'loner']);
    await setPresent(discord.runner(), false);
    await send(touch('five'), 'loner');
    const ask = await nextAsk('needs-you');
    assert.match(ask.content, /^<@\d+> \*\*testbox\*\* · agent loner\n/);
    await discord.press(ask, 'Allow');
    await discord.post('needs-you', /finished[^]*done[^]*link-agent/);
    assert.equal(discord.posts('needs-you').length, 2);
  });
});

describe("a terminal's held asks on Discord", () => {
  needsTmux();
  const box = useSandbox();
  const discord = useBridge(box, { shareSessions: true, alertAfterSeconds: 0 });

  it('are answered while the user is away, and say when they went back', async () => {
    await installHook(box.env, box.configDir, DIST);
    const servers = box.write('mcp.json', JSON.stringify(FORM_SERVERS));
    const claude = await startClaude(box, { args: [`--mcp-config=${servers}`, `--allowedTools=${FORM_TOOL}`] });
    await box.json(['away', 'on']);
    box.api.script('Order', `${elicitVisit('https://example.invalid/in')}<<then>>${elicit(ORDER)}`);
    await claude.submit('Order');
    await discord.press(await discord.post('needs-you', 'https://example.invalid/in'), 'Go on');
    await discord.post('needs-you', 'Your order, please');
    assert.deepEqual(lastFormAnswer(box.api), { action: 'accept' });

    await box.json(['away', 'off']);
    assert.deepEqual(discord.labels(await discord.post('needs-you', 'Went back to its terminal')), []);
    await claude.waitForText('requests your input');
  });
});
