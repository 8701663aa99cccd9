import assert from 'node:assert/strict';
import { openDatabase } from '../../../src/base/sqlite';
import { LIMITS } from '../../../src/conversation/limits';
import { useBridge } from '../../support/bridge';
import { tool } from '../../support/mock-api';
import { signal } from '../../support/processes';
import { useSandbox } from '../../support/sandbox';
import { waitFor } from '../../support/wait';

const SILENT = 1 << 12;

describe('schedules on Discord', () => {
  const box = useSandbox();
  const discord = useBridge(box, { alertAfterSeconds: 0 });
  const call = (method, params = {}) => discord.runner().call(method, params);
  const setAway = (away) => call('attention/override', { away });
  const schedule = (options = {}, rest = {}) => discord.command('schedule', options, { where: agent, ...rest });
  const schedules = () => call('schedule/list', { agent });
  const add = (prompt, fields = {}) => call('schedule/add', { agent, prompt, every: '1d', ...fields });
  const postsWith = (pattern) => discord.posts(agent).filter(({ content }) => pattern.test(content));
  const pinged = ({ id }) => discord.pings.some(({ messageId }) => messageId === id);
  const ended = ({ runId }) => waitFor('the run to end', async () => (await call('run/get', { runId })).endedAt);
  let count = 0;
  let agent;

  beforeEach(async () => {
    await setAway('off');
    await discord.command('new-agent', { name: (agent = `agent-${++count}`) });
  });
  afterEach(async () => {
    for (const { id } of await call('schedule/list')) await call('schedule/remove', { id });
  });

  it('makes one, and pauses, runs, resumes and removes it, also after a restart', async () => {
    assert.match((await schedule()).content, /has no schedule/);
    const prompt = '**Sum up** @everyone <<say The night was quiet>>';
    const made = await schedule({ prompt, when: '0 9 * * 1-5' });
    const [{ nextAt }] = await schedules();
    assert.match(made.content, /autostart install[^]*at 09:00, Monday through Friday.*\nNext: .* at 09:00 \(in /);
    assert.ok(made.content.includes(`<t:${Date.parse(nextAt) / 1000}:f>`) && !pinged(made));

    await discord.stop();
    await discord.start();
    assert.match((await discord.press(made, 'Pause', { userId: discord.ids.stranger })).content, /only its owner/);
    assert.deepEqual(discord.labels(await discord.press(made, 'Pause')), ['Resume', 'Run now', 'Remove']);
    assert.equal((await schedules())[0].paused, true);
    await discord.press(made, 'Run now');
    const answer = await discord.post(agent, /^The night was quiet\s*\n-# /);
    assert.equal(answer.flags & SILENT, SILENT);
    assert.match((await discord.press(made, 'Resume')).content, /Next: /);

    const listed = await schedule();
    const removed = await discord.press(made, 'Remove');
    assert.ok(removed.content.includes(`\n${prompt}\n`), removed.content);
    assert.deepEqual([discord.labels(removed), await schedules()], [[], []]);
    assert.match((await discord.press(listed, 'Run now')).content, /has been removed/);
  });

  it('gives a refused prompt back whole, and a long one that is removed or used up', async () => {
    for (const [options, where, reason] of [
      [{ when: 'whenever' }, agent, /"whenever" is no time/],
      [{}, agent, /Say when/],
      [{ when: '1h' }, 'general', /Name an agent/],
      [{ when: '1h', agent: 'nobody' }, 'general', /no agent named/],
    ] as const) {
      const { content } = await schedule({ prompt: 'my *own* words', ...options }, { where });
      assert.match(content, reason);
      assert.ok(content.includes('\nmy *own* words\n'));
    }
    assert.match((await schedule({ when: '1h' })).content, /Say what the agent should do/);

    await add('an earlier one');
    const prompt = `${'word '.repeat(1100)}\`\`\`end`;
    for (const label of ['Remove', 'Run now']) {
      const made = await schedule({ prompt, when: 'tomorrow 9am', agent }, { where: 'general' });
      assert.doesNotMatch(made.content, /autostart/);
      const gone = await discord.press(made, label);
      assert.deepEqual([gone.attachments.length, discord.labels(gone)], [1, []]);
      assert.equal(String(await discord.download(gone.attachments[0])), prompt);
    }
  });

  it('says how a timing is understood while it is typed', async () => {
    const suggest = (when) => schedule({ when }, { focused: 'when' });
    assert.match((await suggest('30 8 * * 1'))[0].name, /at 08:30, only on Monday, first /);
    assert.equal((await suggest('')).length, 5);
    assert.deepEqual(await suggest('whenever'), []);
  });

  it('lists as many as an agent can have, and opens any of them', async () => {
    for (let index = 0; index < LIMITS.schedules; index++) await add(`job ${index} ${'*_<@1>'.repeat(40)}`);
    assert.match((await schedule({ prompt: 'one more', when: '1h' })).content, /the limit[^]*one more/);
    await schedule();
    const pages = () => discord.posts(agent).filter(({ components }) => components[0]?.components[0].options);
    const options = () => pages().flatMap(({ components }) => components[0].components[0].options);
    await waitFor('the whole list', () => options().length === LIMITS.schedules);
    await discord.choose(pages().at(-1), 0, [options().at(-1).label]);
    await discord.press(await discord.post(agent, '```\njob 49 '), 'Pause');
    assert.deepEqual(
      (await schedules()).filter(({ paused }) => paused).map(({ id }) => id),
      [options().at(-1).value],
    );
  });

  it('rings with a run while the user is away, and leaves its result unread', async () => {
    await setAway('on');
    box.api.script('Look at the build', '<<say It is green>>');
    await schedule({ prompt: 'Look at the build', when: 'in 2s' });
    const answer = await discord.post(agent, /It is green\s*\n-# /);
    const [heading, ...others] = postsWith(/(From|by) the schedule/);
    assert.match(heading.content, /^-# ⏰ From the schedule `\w+`\n>>> Look at the build$/);
    assert.deepEqual([others, heading.flags & SILENT, answer.flags & SILENT], [[], SILENT, 0]);
    await waitFor('an unread result', async () =>
      (await call('session/list')).some((row) => row.agent === agent && row.unread),
    );
  });

  it('posts all that ran while the bridge was off, and says once that one was late', async () => {
    await discord.stop();
    const { id } = await add('<<say Overdue>>', { every: undefined, at: 'in 1h' });
    const database = openDatabase(box.paths.database);
    const due = new Date(Date.now() - 2 * 3600_000).toISOString();
    database.prepare("UPDATE schedules SET state = json_set(state, '$.timing.at', ?) WHERE id = ?").run(due, id);
    database.close();
    signal(box.runnerPid(), 'SIGKILL');
    await discord.runner().closed;
    const editor = await box.connect('editor');
    const endedRuns = async () => (await editor.call('run/list', { agent })).filter(({ endedAt }) => endedAt);
    await waitFor('the late run', async () => (await endedRuns()).length === 1);
    for (let index = 0; index < 11; index++) await editor.call('run/send', { agent, prompt: `<<say desk ${index}>>` });
    await waitFor('the other runs', async () => (await endedRuns()).length === 12);

    await discord.start();
    await discord.post(agent, /^desk 10/);
    assert.deepEqual([postsWith(/^Overdue/).length, postsWith(/ late/).length, postsWith(/1 more/).length], [1, 1, 1]);
    assert.match(postsWith(/ late/)[0].content, /From the schedule `\w+`, 2h \dm late: it was due <t:\d+:f>/);
  });

  it('says why a run is held, and lets it be withdrawn', async () => {
    const signedOut = await box.connect('editor', { ANTHROPIC_API_KEY: undefined });
    await signedOut.call('schedule/add', { agent, prompt: 'Tidy up', at: 'in 2s' });
    await discord.post(agent, /⏸️ .*sign/i);
    await discord.post(agent, '>>> Tidy up');
    const note = await discord.post(agent, 'Queued');
    assert.deepEqual(discord.labels(note), ['Withdraw']);
    assert.match((await discord.press(note, 'Withdraw')).content, /Withdrawn/);
  });

  async function failThrice(name) {
    const { id } = await add('<<error 400>>', { agent: name });
    for (let round = 0; round < 3; round++) await ended(await call('schedule/run', { id }));
    return id;
  }

  it('pings when failures pause one, also at the desk, and resumes it at a button', async () => {
    await failThrice(agent);
    const alarm = await discord.post(agent, 'so it is paused');
    assert.deepEqual([postsWith(/Failed/).map(pinged), alarm.flags & SILENT], [[false, false, true], 0]);
    assert.match((await discord.press(alarm, 'Resume')).content, /^Resumed[^]*Next: /);
    assert.equal((await schedules())[0].paused, false);
    assert.equal(discord.current(alarm).content, alarm.content);
  });

  it('offers Resume in #needs-you for an agent without a channel', async () => {
    await call('agent/create', { name: 'unlinked' });
    const id = await failThrice('unlinked');
    await setAway('on');
    const alert = await discord.post('needs-you', `\`${id}\` is paused`);
    assert.ok(pinged(alert));
    await discord.press(alert, `Resume ${id}`);
    assert.equal((await call('schedule/list', { agent: 'unlinked' }))[0].paused, false);
  });

  it("shows an agent's own request whole, with its warning and without Always allow", async () => {
    discord.say(agent, tool('mcp__hailtree__schedule', { prompt: 'Check the\nbackups', cron: '0 9 * * *' }));
    const ask = await discord.post(agent, '🔐');
    assert.match(
      ask.content,
      /prompt: Check the\n {2}backups\ncron: 0 9 \* \* \*[^]*at 09:00 every day.*spends tokens/,
    );
    assert.deepEqual(discord.labels(ask), ['Allow', 'Deny', 'Deny with a note…']);
    await discord.press(ask, 'Allow');
    await waitFor('the schedule', async () => (await schedules()).length === 1);
  });
});
