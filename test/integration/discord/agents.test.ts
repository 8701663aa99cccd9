import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setPresent, useBridge } from '../../support/bridge';
import { streamAtOnce } from '../../support/discord/load';
import { tool } from '../../support/mock-api';
import { signal } from '../../support/processes';
import { useSandbox } from '../../support/sandbox';
import { waitFor } from '../../support/wait';

const SUPPRESS_EMBEDS = 1 << 2;
const DEFERRED = 5;
const EPHEMERAL = 1 << 6;
const SILENT = 1 << 12;

describe('agents on Discord', () => {
  const box = useSandbox();
  const discord = useBridge(box);
  const newAgent = (name) => discord.command('new-agent', { name });
  const runs = (agent) => discord.runner().call('run/list', { agent });
  const runOf = (message) =>
    waitFor('the run to end', async () =>
      (await runs(discord.channels().find(({ id }) => id === message.channel_id).name)).find(
        ({ key, endedAt }) => key?.endsWith(message.id) && endedAt,
      ),
    );
  const marks = (message) => discord.current(message).reactions?.map(({ emoji }) => emoji.name) ?? [];
  const answerTo = (message) =>
    waitFor('an answer', () =>
      discord.messages(message.channel_id).find((each) => each.message_reference?.message_id === message.id),
    );

  beforeEach(() => setPresent(discord.runner(), true));

  it('acknowledges a command before it does the work, which may take longer than Discord waits', async function () {
    if (process.platform === 'win32') this.skip();
    const runner = box.runnerPid();
    signal(runner, 'SIGSTOP');
    const interaction = discord.userRunsCommand({ name: 'agents', channelId: discord.channel('general').id });
    try {
      assert.equal((await interaction.ack).type, DEFERRED);
    } finally {
      signal(runner, 'SIGCONT');
    }
    assert.match((await discord.outcome(interaction)).content, /no agent yet/);
  });

  it('makes an agent and its private channel', async () => {
    const { content, flags } = await discord.command('new-agent', { name: 'Scout', instructions: 'Be brief.' });
    assert.ok(content.includes(`<#${discord.channel('scout').id}>`) && flags & EPHEMERAL);
    assert.deepEqual(
      discord.channel('scout').permission_overwrites,
      discord.channel('needs-you').permission_overwrites,
    );
    const { permissions, workspace } = await discord.runner().call('agent/get', { name: 'scout' });
    assert.equal(permissions, 'ask');
    assert.match(fs.readFileSync(`${workspace}/CLAUDE.md`, 'utf8'), /Be brief\./);
    assert.match((await discord.command('new-agent', { name: '../up' })).content, /⚠️/);
  });

  it('answers with no ping and no preview, one embed for its tools, and its figures', async () => {
    await newAgent('looker');
    const text = `@everyone <@${discord.ids.owner}> see https://example.test/leak`;
    const calls = [tool('Glob', { pattern: '*.md' }), tool('Read', { file_path: 'CLAUDE.md' })];
    box.api.script('look', `<<say Looking.>>${calls[0]}<<then>>${calls[1]}<<then>><<say ${text.replace('>', '> ')}>>`);
    discord.say('looker', 'look');
    const answer = await discord.post('looker', / tokens/);
    assert.match(answer.content, /<https:\/\/example\.test\/leak>\n-# [\d.]+s · .* tokens.* · \$/);
    assert.ok(answer.flags & SUPPRESS_EMBEDS);
    assert.deepEqual(discord.pings, []);
    const [, first, tools, last, ...more] = discord.posts('looker');
    assert.deepEqual([first.content, last.id, more], ['Looking.', answer.id, []]);
    assert.match(tools.embeds[0].description, /^. \*\*Glob\*\* `\*\.md`\n✅ \*\*Read\*\* `.*CLAUDE\.md`$/u);
  });

  it('removes text that Claude Code takes back', async () => {
    await newAgent('waverer');
    box.api.script('waver', '<<slow 20 60>><<cut drop>><<say The real answer>>');
    discord.say('waverer', 'waver');
    await discord.post('waverer', 'word0');
    await discord.post('waverer', /The real answer[^]* tokens/);
    await waitFor(
      'the first answer to go',
      () => !discord.posts('waverer').some(({ content }) => /word0/.test(content)),
    );
  });

  it('ignores strangers, bots and webhooks, and runs a message that arrives twice once', async () => {
    await newAgent('wary');
    discord.say('wary', 'stranger', { userId: discord.ids.stranger });
    discord.say('wary', 'webhook', { webhook_id: '1' });
    discord.say('wary', 'bot', { author: { id: discord.ids.owner, username: 'owner', bot: true } });
    const twice = discord.say('wary', '/clear');
    discord.redeliver(twice.id);
    await runOf(discord.say('wary', 'last'));
    assert.deepEqual(
      (await runs('wary')).map(({ prompt }) => prompt),
      ['/clear', 'last'],
    );
    assert.ok(
      box.api.requests.some(({ prompt }) => prompt === '/clear'),
      'the CLI ran it as a command',
    );
  });

  it('passes on files, long pastes, replies and forwards', async () => {
    await newAgent('reader');
    const file = await runOf(discord.say('reader', '', { attachments: [{ name: '../notes.csv', data: 'a,b' }] }));
    assert.equal(fs.readFileSync(file.attachments[0], 'utf8'), 'a,b');
    assert.match(file.attachments[0], /\.inbox.[^/\\]*notes\.csv$/);

    const paste = await runOf(
      discord.say('reader', 'Sum up:', { attachments: [{ name: 'message.txt', data: '\ufeffpasted' }] }),
    );
    assert.deepEqual([paste.prompt, paste.attachments], ['Sum up:\n\npasted', []]);

    await runOf(discord.say('reader', `<<say Looking.>>${tool('Glob', { pattern: '*.md' })}`));
    const replyTo = (await discord.post('reader', 'Looking.')).id;
    assert.equal((await runOf(discord.say('reader', 'why?', { replyTo }))).prompt, 'In reply to:\n> Looking.\n\nwhy?');

    const { attachments } = discord.say('general', '', { attachments: [{ name: 'log.txt', data: 'x' }] });
    const message_snapshots = [{ message: { content: 'it broke', embeds: [], attachments } }];
    const forward = await runOf(discord.say('reader', '', { message_snapshots }));
    assert.deepEqual([forward.prompt, forward.attachments.length], ['Forwarded message:\n> it broke', 1]);
  });

  it('says what it cannot pass on', async () => {
    await newAgent('picky');
    const foreign = `${box.api.url}/file`;
    const cases = [
      [{ flags: 1 << 13, attachments: [{ name: 'voice.ogg', data: 'x' }] }, /voice messages/],
      [{ sticker_items: [{ id: '1', name: 'wave', format_type: 1 }] }, /Stickers/],
      [{ attachments: [{ name: 'big.bin', data: 'x', size: 26 << 20 }] }, /25 MB/],
      [{ attachments: [{ name: 'message.txt', data: Buffer.from('Größe', 'latin1') }] }, /message\.txt.*as UTF-8/],
      [{ attachments: [{ name: 'x.txt', data: 'x', url: foreign }] }, /not on Discord's servers/],
    ];
    for (const [fields, expected] of cases)
      assert.match((await answerTo(discord.say('picky', '', fields))).content, expected);
    const understated = discord.say('picky', '', {
      attachments: [{ name: 'a.bin', data: Buffer.alloc(26 << 20), size: 1 }],
    });
    assert.match((await answerTo(understated)).content, /25 MB/);
    assert.deepEqual([await runs('picky'), box.api.requests.filter(({ path }) => path === '/file')], [[], []]);

    const thread = discord.userStartsThread(discord.channel('picky').id);
    discord.userSays({ channelId: thread.id, content: 'hello?' });
    await discord.post('aside', 'does not read threads');
  });

  it('types while it works, marks what is queued, and stops on /stop', async () => {
    await newAgent('slow');
    const typing = () =>
      discord.requests.filter(({ path }) => path === `/channels/${discord.channel('slow').id}/typing`);
    discord.say('slow', '<<slow 2000 50>>');
    const queued = discord.say('slow', 'later');
    await waitFor('the mark', () => marks(queued).includes('⏳'));
    await waitFor('typing to be renewed', () => typing().length >= 2);
    assert.match((await discord.command('stop', {}, { where: 'slow' })).content, /withdrawn: 1/);
    await discord.post('slow', 'Stopped');
    await waitFor('the mark to change', () => marks(queued).join() === '🚫');
    assert.match((await discord.command('stop')).content, /in an agent's channel/);
  });

  it('links an existing agent with its conversation, and shows what is said elsewhere', async () => {
    await box.json(['agent', 'create', 'desk']);
    await box.json(['run', 'desk', '<<say earlier>>']);
    assert.deepEqual(await discord.command('link-agent', { name: 'de' }, { focused: 'name' }), [
      { name: 'desk', value: 'desk' },
    ]);
    const { url } = await discord.runner().call('bridge/link', { agent: 'desk' });
    assert.ok(url.endsWith(`/${discord.channel('desk').id}`));
    assert.ok((await discord.command('link-agent', { name: 'desk' })).content.includes(discord.channel('desk').id));
    assert.match(String(await discord.download(discord.posts('desk')[0].attachments[0])), /## desk\n\nearlier/);

    await box.json(['run', 'desk', '<<long 3000>>']);
    await discord.post('desk', / tokens/);
    const [, prompt, ...pieces] = discord.posts('desk');
    assert.equal(prompt.content, '-# From the shell\n>>> <<long 3000>>');
    assert.equal(
      pieces
        .map(({ content }) => content)
        .join(' ')
        .match(/lorem ipsum/g).length,
      250,
    );
    assert.deepEqual(
      pieces.map(({ flags }) => flags & SILENT),
      [SILENT, SILENT],
    );
  });

  it('sends a very long reply as a file, and a failure with its cause', async () => {
    await newAgent('wordy');
    discord.say('wordy', '<<long 30000>>');
    const { attachments } = await discord.post('wordy', / tokens/);
    assert.equal(String(await discord.download(attachments[0])).trim().length, 29_999);
    discord.say('wordy', '<<error 400>>');
    await discord.post('wordy', /Failed\.\*\*\n.*400/);
  });

  it('lists agents, their history and their usage, and clears and compacts', async () => {
    const where = 'clerk';
    await newAgent(where);
    for (const prompt of ['<<say earlier>>', 'later']) await box.json(['run', where, prompt]);
    assert.match((await discord.command('agents')).content, new RegExp(`<#${discord.channel(where).id}> · idle`));
    assert.match((await discord.command('agent-history', {}, { where })).content, /> earlier/);
    assert.match(
      (await discord.command('usage', {}, { where })).content,
      /^\*\*clerk\*\*\nToday: .*\nIn all: 2 runs · 240 tokens · \$/,
    );
    assert.match((await discord.command('usage')).content, /clerk/);
    await discord.command('compact', {}, { where });
    await discord.post(where, /compacted/i);
    await discord.command('clear', {}, { where });
    assert.equal((await discord.runner().call('agent/get', { name: where })).sessionId, null);
  });

  it('offers only folders that the user agreed to', async () => {
    const [agreed, other] = [box.repo(`${'deep/'.repeat(20)}shop`), box.repo('other')];
    await box.json(['agent', 'create', 'first', '--folder', agreed, '--trust']);
    const [choice, ...more] = await discord.command('new-agent', { folder: '' }, { focused: 'folder' });
    assert.deepEqual([choice.name.endsWith('shop'), choice.value.length <= 100, more], [true, true, []]);
    assert.match(
      (await discord.command('new-agent', { name: 'second', folder: other })).content,
      /not a folder that you agreed to/,
    );
    await discord.command('new-agent', { name: 'second', folder: choice.value });
    assert.equal((await discord.runner().call('agent/get', { name: 'second' })).cwd, agreed);
    assert.deepEqual(
      await discord.command('new-agent', { folder: '' }, { focused: 'folder', userId: discord.ids.stranger }),
      [],
    );
  });

  it('deletes an agent only on confirmation, and only unlinks when its channel is deleted', async () => {
    for (const name of ['unwanted', 'unlinked', 'removed']) await newAgent(name);
    const names = async () => (await discord.runner().call('agent/list')).map(({ name }) => name);
    await discord.press(await discord.command('delete-agent', { name: 'unwanted' }), 'Cancel');
    assert.ok((await names()).includes('unwanted'));
    assert.match(
      (await discord.press(await discord.command('delete-agent', { name: 'unwanted' }), 'Delete')).content,
      /is deleted/,
    );
    await waitFor('the channel to go', () => !discord.channel('unwanted'));

    discord.userDeletesChannel(discord.channel('unlinked').id);
    assert.match((await discord.command('agents')).content, /\*\*unlinked\*\*.*no channel/);
    await box.json(['agent', 'delete', 'removed', '--yes']);
    await discord.post('removed', 'was deleted');
    assert.deepEqual(
      (await names()).filter((name) => /unwanted|unlinked|removed/.test(name)),
      ['unlinked'],
    );
  });
});

describe("agents on Discord, at the bridge's own pace", () => {
  const discord = useBridge(useSandbox(), { realTime: true });

  it('streams several agents at once by editing, within the rate limits', async () => {
    const { limited, incomplete, gapsMs } = await streamAtOnce(discord, { agents: 3, seconds: 6 });
    assert.deepEqual({ limited, incomplete }, { limited: 0, incomplete: 0 });
    assert.ok(gapsMs.length > 0);
  });
});
