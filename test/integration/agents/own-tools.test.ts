import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { tool } from '../../support/mock-api';
import { waitFor } from '../../support/wait';
import { itOnUnix, refuses, useAgents } from './support';

const own = (name, input = {}) => tool(`mcp__hailtree__${name}`, input);
const send = (file) => own('send_file', { path: file });

describe("an agent's own tools", () => {
  const { box, agents } = useAgents();
  const schedulesOf = ({ name }) => agents.call('schedule/list', { agent: name });
  const toolsOf = async (agent) => (await agents.complete(agent, 'which tools?')).body.tools.map(({ name }) => name);

  it('wake it in real time, after an ask and the end of its runner', async () => {
    const agent = await agents.create({ settings: { permissions: { allow: ['mcp__hailtree'] } } });
    const run = await agents.send(agent, own('schedule', { prompt: '/clear and look again', at: 'in 4s' }));
    const ask = await agents.ask(agent);
    assert.deepEqual([ask.rules, await schedulesOf(agent)], [[], []]);
    assert.match(ask.warning, /runs once, (today|tomorrow) at .*spends tokens/);
    await agents.call('ask/answer', { id: ask.id, decision: 'allow' });
    const { sessionId } = await agents.ended(run);
    await agents.killRunner();

    const woken = await waitFor('its run', async () =>
      (await agents.call('run/list', { agent: agent.name })).find(
        ({ origin, endedAt }) => origin === 'schedule' && endedAt,
      ),
    );
    assert.deepEqual([woken.status, woken.sessionId, await schedulesOf(agent)], ['completed', sessionId, []]);
    assert.ok(woken.startedAt >= woken.schedule.dueAt);
    assert.equal(box.api.requests.filter(({ prompt }) => prompt.trim() === '/clear and look again').length, 1);
    const row = await waitFor('its row', async () =>
      (await agents.call('session/list')).find((each) => each.agent === agent.name && each.since === woken.endedAt),
    );
    assert.equal(row.unread, true);
    await agents.killRunner();
    const of = { agent: agent.name };
    const { earlier: before } = await agents.call('conversation/watch', { id: 'again', of });
    const { events } = await agents.call('conversation/page', { of, before });
    assert.match(events.find(({ id }) => id === `${woken.runId}:schedule`).text, /^Sent by the schedule/);
  });

  it("list and cancel its schedules and no other's, and ask nobody about a bad one", async () => {
    const [agent, other] = [await agents.create(), await agents.create()];
    const [mine, theirs] = await Promise.all(
      [agent, other].map(({ name }) =>
        agents.call('schedule/add', { agent: name, prompt: `for ${name}`, every: '1d' }),
      ),
    );
    const { outputs } = await agents.check(agent, [
      ['ran', own('list_schedules')],
      ['refused', own('cancel_schedule', { id: theirs.id })],
      ['ran', own('cancel_schedule', { id: mine.id })],
      ['refused', own('schedule', { prompt: 'x', cron: 'often' })],
      ['refused', own('schedule', { prompt: ' ', at: '10m' })],
      ['asked', own('schedule', { prompt: 'x', cron: '0 9 * * *' })],
    ]);
    assert.match(outputs[0], new RegExp(`^id ${mine.id}, every day.*\\n${mine.prompt}$`));
    assert.match(outputs[3], /"often" is no cron expression/);
    assert.deepEqual([(await schedulesOf(agent)).length, (await schedulesOf(other)).length], [0, 1]);
    await agents.call('schedule/remove', theirs);
  });

  it("take the place of the CLI's timers as `personal` too, and promise nothing where it never asks", async () => {
    box.write(
      path.join(box.configDir, 'settings.json'),
      JSON.stringify({ permissions: { defaultMode: 'bypassPermissions' } }),
    );
    const personal = await agents.create({ permissions: 'personal' });
    await agents.setEnv({ IS_SANDBOX: '1' });
    await agents.check(personal, [
      ['refused', tool('CronCreate', { cron: '* * * * *', prompt: 'again' })],
      ['refused', tool('ScheduleWakeup', { delaySeconds: 60, reason: 'later', prompt: 'again' })],
      ['asked', own('schedule', { prompt: 'again', every: '1m' })],
    ]);
    fs.rmSync(path.join(box.configDir, 'settings.json'));
    const reader = await agents.create({ permissions: 'read-only' });
    assert.ok(!(await toolsOf(reader)).includes('mcp__hailtree__schedule'));
    assert.match((await agents.complete(reader, 'later?')).request, /Never promise to do something later/);
    await agents.check(reader, [['ran', send('CLAUDE.md')]]);
  });

  itOnUnix('send only files from its folders that it may read, as they were then', async () => {
    const folder = box.repo('shop');
    const bytes = Buffer.from([0x89, 0x50, 0, 255]);
    const picture = box.write(`${folder}/shots/экран 1.png`, bytes);
    for (const name of ['shop/.env', 'shop/keys/a', 'shop/asked', 'outside']) box.write(name, 'secret');
    for (const [link, target] of Object.entries({
      out: '../outside',
      env: '.env',
      'keys/b': '../README.md',
      last: picture,
    }))
      fs.symlinkSync(target, path.join(folder, link));
    box.write(
      path.join(box.configDir, 'settings.json'),
      JSON.stringify({ permissions: { deny: ['Read(**/keys/**)'] } }),
    );
    const settings = {
      permissions: { deny: ['Read(/.env)'], ask: ['Read(/asked)'], additionalDirectories: [box.root] },
    };
    const agent = await agents.create({ folder, settings });
    const refused = ['../outside', 'out', '.env', 'env', 'keys/a', 'keys/b', 'asked', 'shots', 'none', ''];
    const run = await agents.check(agent, [['ran', send('last')], ...refused.map((file) => ['refused', send(file)])]);
    fs.rmSync(path.join(box.configDir, 'settings.json'));
    assert.match(
      run.outputs.slice(1).join('\n'),
      /outside your folders[^]*not yours to read[^]*not a regular file[^]*does not exist/,
    );
    assert.deepEqual(run.files, [picture]);

    fs.writeFileSync(picture, 'something else');
    await agents.killRunner();
    const [{ id }] = run.sent;
    const fetch = (more = {}) => agents.call('agent/sent-file', { name: agent.name, id, ...more });
    assert.deepEqual(await fetch(), { id, path: picture, bytes: 4, base64: bytes.toString('base64') });
    assert.equal((await fetch({ maxBytes: 3 })).base64, null);
    await refuses(fetch({ id: '../settings.json' }), 'file-not-found');
  });

  it('send nothing where Read as a whole is denied', async () => {
    await agents.check(await agents.create(), [['refused', send('CLAUDE.md')]], { disallowedTools: ['Read'] });
  });

  it('only name a file that is too large, and tell the model so', async () => {
    const agent = await agents.create();
    fs.truncateSync(box.write(path.join(agent.cwd, 'film.mp4'), ''), 30e6);
    const { outputs, sent } = await agents.check(agent, [['ran', send('film.mp4')]]);
    assert.match(outputs[0], /too large.*only told where/);
    const { bytes, base64 } = await agents.call('agent/sent-file', { name: agent.name, id: sent[0].id });
    assert.deepEqual([bytes, base64], [30e6, null]);
  });
});
