import assert from 'node:assert/strict';
import { useBridge } from '../../support/bridge';
import { useSandbox } from '../../support/sandbox';
import { waitFor } from '../../support/wait';
import { SUBSCRIPTION } from '../agents/support';

const inAnHour = () => Math.ceil(Date.now() / 1000) + 3600;

describe('plan limits on Discord', () => {
  const box = useSandbox();
  before(() => Object.assign(box.env, SUBSCRIPTION, { CLAUDE_CODE_MAX_RETRIES: '0' }));
  const discord = useBridge(box);
  const call = (method, params) => discord.runner().call(method, params);
  const setAway = (away) => call('attention/override', { away });
  const contents = (channel = agent) => discord.posts(channel).map(({ content }) => content);
  let count = 0;
  let agent;

  beforeEach(async () => {
    await setAway('off');
    await discord.command('new-agent', { name: (agent = `agent-${++count}`) });
  });

  it('shows the figures, and warns once of each, only while the user is away', async () => {
    const resetsAt = inAnHour();
    const use = (fiveHour, weekly) => {
      discord.say(agent, `<<plan ${fiveHour} ${weekly} ${resetsAt}>><<say Used ${weekly}>>`);
      return discord.post(agent, new RegExp(`Used ${weekly}\\s*\\n-# `));
    };
    const warnings = () => contents('needs-you').filter((content) => content.includes('% of the'));
    assert.match((await discord.command('limits')).content, /No plan limit is known/);
    await use(0.9, 0.1);
    const { content } = await discord.command('limits');
    assert.match(content, /^90% of the five-hour limit.*\(seen \S+ ago\)\n.*<t:\d+:R>\n10% of the weekly/);
    assert.deepEqual([content.includes('`'), warnings()], [false, []]);

    const mend = discord.fail(new RegExp(`^POST /channels/${discord.channel('needs-you').id}/messages`), {
      status: 502,
      times: Infinity,
    });
    await setAway('on');
    await waitFor('a failed try', () => discord.requests.some(({ status }) => status === 502));
    await discord.stop();
    mend();
    await discord.start();
    const warning = await discord.post('needs-you', '90% of the five-hour');
    assert.ok(discord.pings.some(({ messageId }) => messageId === warning.id));
    await use(0.95, 0.85);
    await discord.post('needs-you', '85% of the weekly');
    assert.equal(warnings().length, 2);
  });

  it('shows a run that a limit has cut as paused, and then its rest', async () => {
    box.api.script('Do the job', `<<limit ${inAnHour()}>>`);
    await call('run/send', { agent, prompt: 'Do the job' });
    const note = await discord.post(agent, /The paused work goes on <t:\d+:R>/);
    // Another model may not be at its limit, which ends the wait as the reset does.
    await discord.command('model', { model: 'haiku' }, { where: agent });
    await discord.post(agent, /^ok\s*\n-# /);
    const lines = contents().map((content) => content.split('\n')[0].trim());
    assert.deepEqual(
      lines.slice(1).filter((line) => !line.includes('haiku')),
      ['-# From the editor', '⏸️ **Paused until the limit resets.**', '-# ▶️ Going on after the usage limit.', 'ok'],
    );
    assert.equal(discord.current(note), undefined);
    const history = await discord.command('agent-history', {}, { where: agent });
    assert.doesNotMatch(history.content + String(await discord.download(history.attachments[0])), /cut your work/);
  });

  it('withdraws the rest at a button, also after a restart', async () => {
    discord.say(agent, `<<limit ${inAnHour()}>>`);
    const note = await discord.post(agent, 'The paused work goes on');
    await discord.stop();
    await discord.start();
    assert.deepEqual(discord.labels(note), ['Withdraw']);
    await discord.press(note, 'Withdraw');
    await discord.post(agent, 'the paused work does not go on');
    assert.equal((await call('agent/get', { name: agent })).queued, 0);
    assert.equal(contents().filter((content) => /⏸️|Failed/.test(content)).length, 1);
  });
});
