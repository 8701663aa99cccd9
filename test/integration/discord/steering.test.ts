import assert from 'node:assert/strict';
import path from 'node:path';
import { setPresent, useBridge } from '../../support/bridge';
import { tool } from '../../support/mock-api';
import { signal } from '../../support/processes';
import { useSandbox } from '../../support/sandbox';
import { waitFor } from '../../support/wait';

const SILENT = 1 << 12;

describe('steering from Discord', () => {
  const box = useSandbox();
  const discord = useBridge(box);
  const call = (method, params) => discord.runner().call(method, params);
  const runs = () => call('run/list', { agent });
  const ended = (total) =>
    waitFor(`${total} runs to end`, async () => (await runs()).filter(({ endedAt }) => endedAt).length === total);
  const postsWith = (pattern) => discord.posts(agent).filter(({ content }) => pattern.test(content));
  let count = 0;
  let agent, gate;

  beforeEach(async () => {
    await setPresent(discord.runner(), true);
    await discord.command('new-agent', { name: (agent = `agent-${++count}`) });
    gate = path.join(box.home, `gate-${count}`);
  });

  /** Begins a turn in the shell, which stays in its first step until the gate is there. */
  async function beginTurn() {
    const command = `until [ -e ${gate} ]; do sleep 0.05; done`;
    box.api.script(`begin ${count}`, `${tool('Bash', { command })}<<then>><<say The answer>>`);
    box.api.script('*', '<<say The answer>>');
    await call('run/send', { agent, prompt: `begin ${count}`, allowedTools: ['Bash'] });
    await waitFor('the command to run', () => discord.posts(agent).some(({ embeds }) => embeds.length > 0));
  }

  async function steer() {
    await beginTurn();
    const message = discord.say(agent, 'use tabs');
    const note = await discord.post(agent, 'Queued');
    assert.equal(note.message_reference.message_id, message.id);
    assert.deepEqual(discord.labels(await discord.press(note, 'Send now')), ['Withdraw']);
    return note;
  }

  /** A later message's answer shows that the bridge has caught up. */
  async function assertAnsweredOnce(note) {
    await ended(2);
    discord.say(agent, '<<say Later>>');
    await discord.post(agent, /Later\n/);
    const [opener, joined] = await runs();
    assert.equal(joined.joined, opener.runId);
    assert.deepEqual([postsWith(/The answer/).length, postsWith(/ tokens/).length], [1, 2]);
    assert.match(discord.current(note).content, /Taken up/);
    assert.deepEqual(discord.labels(discord.current(note)), []);
    assert.equal(postsWith(/The answer/)[0].flags & SILENT, 0);
  }

  it('sends a queued message into a turn that began elsewhere, and posts the answer once', async () => {
    const note = await steer();
    box.write(gate, '');
    await assertAnsweredOnce(note);
  });

  for (const [what, end] of Object.entries({
    'the bridge': () => undefined,
    'the runner': () => (signal(box.runnerPid(), 'SIGKILL'), discord.runner().closed),
  })) {
    it(`posts the answer once when ${what} restarts`, async () => {
      const note = await steer();
      await discord.stop();
      box.write(gate, '');
      await ended(2);
      await end();
      await discord.start();
      await discord.post(agent, 'Taken up');
      await discord.post(agent, 'The answer');
      await discord.kill();
      await assertAnsweredOnce(note);
    });
  }

  it('withdraws a message until it is taken up, and leaves the turn alone', async () => {
    const note = await steer();
    assert.match((await discord.press(note, 'Withdraw', { userId: discord.ids.stranger })).content, /only its owner/);
    assert.match((await discord.press(note, 'Withdraw')).content, /Withdrawn/);
    box.write(gate, '');
    await ended(2);
    assert.deepEqual(
      (await runs()).map(({ status }) => status),
      ['completed', 'stopped'],
    );
  });

  it('stops no turn at a late Withdraw, and removes the note of a message that has its own turn', async () => {
    await beginTurn();
    discord.say(agent, '<<slow 2000 50>>');
    const note = await discord.post(agent, 'Queued');
    const mend = discord.fail(/^DELETE \/channels\/\d+\/messages\/\d+$/, { status: 502, times: Infinity });
    box.write(gate, '');
    await waitFor('its turn', async () => (await runs())[1].status === 'running');
    assert.match((await discord.press(note, 'Withdraw')).content, /taken up already/);
    assert.equal((await runs())[1].status, 'running');
    mend();
    await waitFor('the note to go', () => !discord.current(note));
    await call('agent/stop', { name: agent });
  });

  it('shows and sets the model and the effort', async () => {
    const model = (options, rest = {}) => discord.command('model', options, { where: agent, ...rest });
    const settings = async () => {
      const { model, effort } = await call('agent/get', { name: agent });
      return [model, effort];
    };
    assert.deepEqual(await model({ model: 'son' }, { focused: 'model' }), [{ name: 'sonnet', value: 'sonnet' }]);
    assert.match((await model({ model: 'sonnet', effort: 'Low' })).content, /next turn.*`sonnet`.*`low`/);
    assert.match((await model({ model: 'opus', effort: 'heroic' })).content, /low, medium/);
    assert.match((await model({ model: 'no such' })).content, /not a model's name/);
    assert.match((await model({})).content, /uses the model `sonnet`.*`low`/);
    await model({ effort: 'default' });
    assert.deepEqual(await settings(), ['sonnet', null]);
    await model({ model: 'default' });
    assert.deepEqual(await settings(), [null, null]);
  });
});
