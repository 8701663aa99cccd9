import assert from 'node:assert/strict';
import { BOT_PERMISSION_BITS } from '../../../src/discord-app/application';
import { useBridge } from '../../support/bridge';
import { signal } from '../../support/processes';
import { useSandbox } from '../../support/sandbox';
import { waitFor } from '../../support/wait';

describe('Discord through outages', () => {
  const box = useSandbox();
  const discord = useBridge(box);
  let agent;
  let count = 0;
  beforeEach(() => discord.command('new-agent', { name: (agent = `agent-${++count}`) }));

  const runs = () => discord.runner().call('run/list', { agent });
  const ended = (total) =>
    waitFor(`${total} runs to end`, async () => (await runs()).filter(({ endedAt }) => endedAt).length === total);
  /** The first line of each of the bot's messages after its greeting. */
  const replies = () =>
    discord
      .posts(agent)
      .slice(1)
      .map(({ content }) => content.split('\n')[0]);
  const finished = (text) => discord.post(agent, new RegExp(`${text}\\s*\\n-# `));

  it('catches up, in order, after a resumed and after a lost session', async () => {
    const logins = discord.logins();
    discord.dropGateway();
    discord.say(agent, '<<say one>>');
    await finished('one');
    discord.dropGateway({ resumable: false });
    discord.say(agent, '<<say two>>');
    for (let index = 0; index < 120; index++) discord.say(agent, 'noise', { userId: discord.ids.stranger });
    await waitFor('the second login', () => discord.logins() === logins + 1);
    discord.say(agent, '<<say three>>');
    await finished('three');
    assert.deepEqual(replies(), ['one', 'two', 'three']);
  });

  it('delivers what was sent and what finished while it was off, and holds back what is old', async () => {
    discord.say(agent, '<<slow 40 50>>');
    await discord.post(agent, 'word0');
    await discord.stop();
    await ended(1);
    const timestamp = new Date(Date.now() - 16 * 60_000).toISOString();
    discord.say(agent, '<<say old>>', { timestamp });
    discord.say(agent, '<<say unwanted>>', { timestamp });
    await discord.start();
    await finished('word39');
    const held = () => discord.posts(agent).filter(({ content }) => content.includes('16m ago'));
    const [old, unwanted] = await waitFor('two questions', () => held().length === 2 && held());
    assert.equal((await runs()).length, 1);

    await discord.press(unwanted, 'Discard');
    assert.deepEqual(discord.labels(await discord.press(old, 'Run it now')), []);
    await finished('old');
    assert.equal(replies().filter((text) => text.includes('word0')).length, 1);
    assert.deepEqual(
      (await runs()).map(({ status }) => status),
      ['completed', 'completed'],
    );
  });

  it('goes on in the same message after a crash, which does not disturb the run', async () => {
    discord.say(agent, '<<slow 60 50>>');
    const { id } = await discord.post(agent, 'word0');
    await discord.kill();
    discord.say(agent, '<<say meanwhile>>');
    await finished('meanwhile');
    assert.equal((await finished('word59')).id, id);
    assert.equal(replies().length, 2);
    assert.deepEqual(
      (await runs()).map(({ status }) => status),
      ['completed', 'completed'],
    );
  });

  it('says that a run was interrupted when the runner died', async () => {
    discord.say(agent, '<<slow 2000 50>>');
    await discord.post(agent, 'word0');
    signal(box.runnerPid(), 'SIGKILL');
    await discord.runner().closed;
    await discord.start();
    await discord.post(agent, 'Interrupted');
    assert.equal((await runs()).length, 1);
  });

  it('posts once when answers are lost, and again when a message is deleted', async () => {
    discord.fail(/^POST \/channels\/\d+\/messages$/, { status: 502, afterCommit: true, times: 4 });
    discord.say(agent, '<<slow 80 50>>');
    await discord.post(agent, 'word10');
    assert.equal(replies().length, 1);
    discord.userDeletesMessage(discord.posts(agent).at(-1).id);
    await finished('word79');
    assert.equal(replies().length, 1);
  });

  for (const [what, end] of Object.entries({
    'the bridge': () => discord.stop(),
    'the runner': () => (signal(box.runnerPid(), 'SIGKILL'), discord.runner().closed),
  })) {
    it(`posts once when ${what} ends before it has learnt the message's id`, async () => {
      const mend = discord.fail(/^POST \/channels\/\d+\/messages$/, {
        status: 502,
        afterCommit: true,
        times: Infinity,
      });
      discord.say(agent, '<<say once>>');
      await discord.post(agent, 'once');
      await ended(1);
      await end();
      mend();
      await discord.start();
      discord.say(agent, '<<say next>>');
      await finished('next');
      assert.deepEqual(replies(), ['once', 'next']);
    });
  }

  it('names a channel that refuses it, stops trying, and delivers once it may', async () => {
    const mend = discord.fail(/^POST \/channels\/\d+\/messages$/, { status: 403, code: 50013, times: Infinity });
    discord.say(agent, '<<slow 20 50>>');
    await ended(1);
    const { problem } = await waitFor('the problem', async () => (await discord.status()).problem && discord.status());
    assert.match(problem, new RegExp(`lacks a permission in #${agent}`));
    assert.equal(discord.requests.filter(({ status }) => status === 403).length, 1);
    mend();
    discord.userSetsBotPermissions(BOT_PERMISSION_BITS);
    await finished('word19');
    assert.equal((await discord.status()).problem, null);
  });

  it('goes on after a message that Discord will never take', async () => {
    discord.fail(/^POST \/channels\/\d+\/messages$/, { status: 400, code: 200000, times: 1 });
    discord.say(agent, '<<say blocked>>');
    discord.say(agent, '<<say next>>');
    await finished('next');
  });
});
