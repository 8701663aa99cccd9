import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { useBridge } from '../../support/bridge';
import { signal } from '../../support/processes';
import { useSandbox } from '../../support/sandbox';
import { waitFor } from '../../support/wait';

const SILENT = 1 << 12;

describe('tasks on Discord', () => {
  const box = useSandbox();
  const discord = useBridge(box);
  const call = (method, params = undefined) => discord.runner().call(method, params);
  const names = async () => (await call('agent/list')).map(({ name }) => name);
  const agentIn = ({ content }) => /\*\*(.+?)\*\* has the task/.exec(content)?.[1] ?? assert.fail(content);
  let count = 0;
  let repo;

  async function agree(name) {
    const folder = box.repo(`${++count}/${name}`);
    await call('folder/trust', { folder });
    return folder;
  }
  beforeEach(async () => {
    for (const folder of await call('folder/trusted')) await call('folder/distrust', { folder });
    repo = await agree('shop');
  });

  it('makes an agent and its channel in the only repository, and shows the task and its answer there', async () => {
    await call('folder/trust', { folder: path.dirname(box.write('plain/notes.txt', '')) });
    box.api.script('Add a basket', '<<say Added.>>');
    const name = agentIn(await discord.command('task', { prompt: 'Add a basket' }));
    await discord.post(name, / tokens/);
    const [greeting, prompt, answer, ...more] = discord.posts(name);
    assert.match(greeting.content, /`edit`[^]*\/merge/);
    assert.deepEqual([greeting.attachments, prompt.content, more], [[], '-# The task\n>>> Add a basket', []]);
    assert.match(answer.content, /^Added\./);
    assert.equal((await call('agent/get', { name })).place, 'worktree');

    await agree('other');
    const next = await discord.command('task', { prompt: 'Add a till' }, { where: name });
    assert.match(next.content, /till.*worktree of `.*shop`/);
  });

  it('asks which of several repositories, and starts once, also after a restart', async () => {
    const other = await agree('other');
    const before = await names();
    assert.equal((await discord.command('task', { folder: '' }, { focused: 'folder' })).length, 2);
    const question = await discord.command('task', { prompt: 'Paint the door' });
    assert.match(question.content, /Paint the door/);
    await discord.kill();
    await discord.online();
    const { label } = question.components[0].components[0].options.find(({ value }) => value === other);
    await Promise.all([discord.choose(question, 0, [label]), discord.choose(question, 0, [label])]);
    await waitFor('the task to start', () => /worktree of `.*other`/.test(discord.current(question).content));
    assert.equal((await names()).length, before.length + 1);
  });

  it('gives the prompt back whole with every refusal', async () => {
    const before = await names();
    const refused = await discord.command('task', { prompt: 'Keep *this*', folder: box.repo('unknown') });
    assert.match(refused.content, /not a folder that you agreed to[^]*```\nKeep \*this\*\n```/);

    const prompt = 'long '.repeat(1000).trim();
    const folder = path.dirname(box.write('no-git/notes.txt', ''));
    await call('folder/trust', { folder });
    const failed = await discord.command('task', { prompt, folder });
    assert.match(failed.content, /has not started.*git/);
    assert.equal(String(await discord.download(failed.attachments[0])), prompt);

    await call('folder/distrust', { folder: repo });
    assert.match((await discord.command('task', { prompt: 'Nowhere' })).content, /hailtree trust add[^]*Nowhere/);
    assert.deepEqual(await names(), before);
  });

  it('does not start a task again whose channel could not be made', async () => {
    discord.fail(/^POST \/guilds\/\d+\/channels$/, { status: 400, code: 30013, times: 1 });
    const failed = await discord.command('task', { prompt: 'Sweep the floor' });
    assert.match(failed.content, /no channel yet.*server is full[^]*Sweep the floor/);
    const name = agentIn(await discord.press(failed, 'Try again'));
    assert.equal(name, agentIn(failed));
    await discord.post(name, / tokens/);
    assert.equal((await call('run/list', { agent: name })).length, 1);
  });

  it('keeps a task through the end of the bridge while git is slow', async function () {
    if (process.platform === 'win32') this.skip();
    const [reached, gate] = ['reached', 'gate'].map((name) => path.join(repo, '..', name));
    box.write(path.join(repo, '.gitattributes'), 'README.md filter=slow\n');
    box.git(repo, 'add', '.');
    box.git(repo, 'commit', '-qm', 'Filter');
    box.git(repo, 'config', 'filter.slow.smudge', `touch ${reached}; until [ -e ${gate} ]; do sleep 0.05; done; cat`);
    const before = await names();
    const channelId = discord.channel('general').id;
    assert.ok(await discord.userRunsCommand({ name: 'task', options: { prompt: 'Mend the roof' }, channelId }).ack);
    await waitFor('git to be at work', () => fs.existsSync(reached));
    await discord.kill();
    const report = await discord.post('needs-you', 'Mend the roof');
    box.write(gate, '');
    await discord.post(agentIn(await discord.press(report, 'Try again')), / tokens/);
    assert.equal((await names()).length, before.length + 1);
  });

  describe('with a set-up', () => {
    let gate;
    /** Prints, waits for the gate, and succeeds if that says so. */
    async function startTask(prompt) {
      gate = path.join(repo, '..', 'gate');
      const script = box.write(
        path.join(repo, '..', 'setup.js'),
        `const fs = require('fs'), gate = ${JSON.stringify(gate)};
        for (let line = 0; line < 30; line++) console.log('fetching', line, '@everyone \`\`\`');
        setInterval(() => {
          const word = fs.existsSync(gate) && fs.readFileSync(gate, 'utf8');
          if (word) fs.rmSync(gate), console.log('ends with', word), process.exit(word === 'success' ? 0 : 3);
        }, 20);`,
      );
      box.write(gate, 'success');
      const seed = `seed-${count}`;
      await call('agent/create', { name: seed, folder: repo, worktree: true, setup: `node "${script}"` });
      await waitFor('the first set-up', async () => !(await call('agent/get', { name: seed })).setup);
      return agentIn(await discord.command('task', { prompt }));
    }

    it('streams it in one message, also across a restart, and runs it again at a button', async () => {
      const name = await startTask('Lay the tiles');
      const output = await discord.post(name, /Setting up[^]*fetching 29/);
      await discord.post(name, 'Lay the tiles');
      await discord.kill();
      await discord.online();
      box.write(gate, 'failure');
      const failure = await discord.post(name, 'set-up failed');
      assert.deepEqual([discord.labels(failure), failure.flags & SILENT], [['Retry', 'Skip'], 0]);
      assert.match(String(await discord.download(failure.attachments[0])), /fetching 0/);
      assert.match(discord.current(output).content, /has ended[^]*ends with failure/);
      assert.match((await discord.press(failure, 'Retry', { userId: discord.ids.stranger })).content, /only its owner/);

      assert.deepEqual(discord.labels(await discord.press(failure, 'Retry')), []);
      await discord.post(name, 'Setting up');
      box.write(gate, 'success');
      await discord.post(name, / tokens/);
      await discord.post(name, /has ended[^]*ends with success/);
      assert.equal(discord.posts(name).filter(({ content }) => content.startsWith('⚙️')).length, 2);
      assert.deepEqual([discord.posts(name).flatMap(discord.labels), discord.pings], [[], []]);
    });

    it('says that it was cut off by the end of the runner, and goes on without it at a button', async () => {
      const name = await startTask('Hang the lamp');
      await discord.post(name, 'fetching 29');
      signal(box.runnerPid(), 'SIGKILL');
      await discord.runner().closed;
      await discord.start();
      box.write(gate, 'failure');
      await discord.press(await discord.post(name, 'set-up failed'), 'Skip');
      await discord.post(name, / tokens/);
    });
  });
});
