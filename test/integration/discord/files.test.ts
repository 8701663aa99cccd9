import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { LIMITS } from '../../../src/conversation/limits';
import { useBridge } from '../../support/bridge';
import { tool } from '../../support/mock-api';
import { useSandbox } from '../../support/sandbox';
import { waitFor } from '../../support/wait';

const IMAGE = Buffer.from('89504e470d0a1a0a00fffe80', 'hex');
const send = (name) => tool('mcp__hailtree__send_file', { path: name });

describe('files on Discord', () => {
  const box = useSandbox();
  const discord = useBridge(box);
  const call = (method, params) => discord.runner().call(method, params);
  const attachments = () => discord.posts(agent).flatMap((post) => post.attachments);
  const ended = ({ runId }) => waitFor('the run to end', async () => (await call('run/get', { runId })).endedAt);
  const write = (name, bytes) => fs.writeFileSync(path.join(folder, name), bytes);
  let count = 0;
  let agent, folder;

  beforeEach(async () => {
    await discord.command('new-agent', { name: (agent = `agent-${++count}`) });
    folder = (await call('agent/get', { name: agent })).cwd;
  });

  it('attaches an image as it is during the turn, and not again after a restart', async () => {
    const name = '図 __1__ [a](b) @everyone.PNG';
    const gate = path.join(box.home, 'gate');
    write(name, IMAGE);
    const wait = tool('Bash', { command: `until [ -e ${gate} ]; do sleep 0.05; done` });
    box.api.script('Draw', `${send(name)}<<then>>${wait}<<then>><<say There it is>>`);
    await call('run/send', { agent, prompt: 'Draw', allowedTools: ['Bash'] });
    const post = await discord.post(agent, '📎');
    await waitFor('the next step', () =>
      discord.posts(agent).some(({ embeds }) => /Bash/.test(embeds[0]?.description)),
    );
    await discord.stop();
    await discord.start();
    box.write(gate, '');
    await discord.post(agent, /There it is\s*\n-# /);

    assert.equal(post.content, `📎 \`${name}\` (12 B)`);
    assert.deepEqual(
      attachments().map(({ id, filename, content_type }) => [id, filename, content_type]),
      [[post.attachments[0].id, name, 'image/png']],
    );
    assert.deepEqual([await discord.download(attachments()[0]), discord.pings], [IMAGE, []]);
  });

  it('delivers what was sent while the bridge was off, and says where the rest is', async () => {
    const files = {
      'chart.png': IMAGE,
      'full.bin': Buffer.alloc(LIMITS.discordFileBytes, 0x80),
      'over.bin': Buffer.alloc(LIMITS.discordFileBytes + 1),
      'secrets.txt': 'hidden',
    };
    for (const [name, bytes] of Object.entries(files)) write(name, bytes);
    await discord.stop();
    box.api.script('Report', `${Object.keys(files).map(send).join('<<then>>')}<<then>><<say All sent>>`);
    await ended(await call('run/send', { agent, prompt: 'Report' }));
    write('chart.png', 'changed since');
    await discord.start();

    const answer = await discord.post(agent, /All sent\s*\n-# /);
    assert.equal(discord.posts(agent).at(-1).id, answer.id);
    const [chart, full, ...others] = await Promise.all(attachments().map((each) => discord.download(each)));
    assert.deepEqual([chart, full.equals(files['full.bin']), others], [IMAGE, true, []]);
    await discord.post(agent, /too large for Discord.*at `.*\/over\.bin`/);
    await discord.post(agent, /may hold secrets.*at `.*\/secrets\.txt`/);
  });

  it('says where a file is that Discord refuses, and goes on', async () => {
    write('big.zip', Buffer.alloc(2000));
    const { fileBytes } = discord.limits;
    discord.limits.fileBytes = 1000;
    discord.say(agent, `${send('big.zip')}<<then>><<say Packed>>`);
    await discord.post(agent, /Packed\s*\n-# /).finally(() => (discord.limits.fileBytes = fileBytes));
    await discord.post(agent, /Discord refused.*at `.*\/big\.zip`/);
  });

  it('sends an answer of 10 MB whole', async () => {
    const { runId } = await call('run/send', { agent, prompt: `<<long ${10 * 1024 * 1024}>>` });
    const post = await discord.post(agent, / tokens[^]*in these 2 files/);
    const parts = await Promise.all(post.attachments.map((each) => discord.download(each)));
    const { text } = await call('run/get', { runId });
    assert.ok(text.length > LIMITS.discordFileBytes && parts.join('').trim() === text.trim());
  });
});
