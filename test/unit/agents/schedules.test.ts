import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { agentFolders } from '../../../src/agents/records';
import { namesIn } from '../../../src/base/small-files';
import { assertFailed, SUBSCRIPTION, useWorld } from './world';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const LOOK = 15_000;

describe("an agent's schedules, under a fake clock", () => {
  let world, name;
  useWorld((made, agent) => {
    [world, name] = [made, agent.agent.name];
    world.clock.set('2030-06-03T08:00Z');
  });
  const agent = () => world.fleet.get(name);
  const schedules = () => agent().schedules;
  const add = (timing, prompt = 'check', env = {}) =>
    world.done(schedules().add({ prompt, options: {}, ...timing }, world.client({ TZ: 'UTC', ...env }).env));
  const dues = () => world.runs().map(({ schedule }) => schedule.dueAt.slice(8, 16) + (schedule.isLate ? ' late' : ''));
  const environments = () => agentFolders(world.context.paths, name).scheduleEnvironments;

  it("run on time in their creator's environment, which is kept for just as long", async () => {
    const { id } = await add({ at: 'in 10m' }, 'once', { COLOUR: 'red' });
    await add({ every: '4m' });
    if (process.platform !== 'win32')
      assert.equal(fs.statSync(path.join(environments(), `${id}.json`)).mode & 0o777, 0o600);
    await world.restart();
    await world.pass(10 * MINUTE);
    assert.deepEqual(dues(), ['03T08:04', '03T08:08', '03T08:10']);
    const last = world.runs().at(-1);
    assert.deepEqual(
      [last.origin, last.status, last.startedAt, world.cli.plan.env.COLOUR],
      ['schedule', 'completed', last.schedule.dueAt, 'red'],
    );
    assert.deepEqual([schedules().list().length, namesIn(environments()).length], [1, 1]);
  });

  it('run once, late, after sleep or a time without a runner, and say so', async () => {
    await add({ cron: '0 * * * *' });
    world.clock.set('2030-06-03T13:20Z');
    await world.pass(LOOK);
    assert.match(world.notices(world.runs()[0]).join(), /4h 20m late/);
    await world.close();
    world.clock.set('2030-06-05T10:30Z');
    await world.restart();
    await world.pass(30 * MINUTE);
    assert.deepEqual(dues(), ['03T09:00 late', '03T14:00 late', '05T11:00']);
  });

  it('repeat nothing when the clock is set back a little, and go on when it was far ahead', async () => {
    await add({ cron: '0 * * * *' });
    await world.pass(HOUR);
    world.clock.set('2030-06-03T08:50Z');
    await world.pass(20 * MINUTE);
    world.clock.set('2029-01-01T08:50Z');
    await world.pass(20 * MINUTE);
    assert.deepEqual(dues(), ['03T09:00', '01T09:00']);
  });

  it('do not pile up behind a turn, nor behind their own run', async () => {
    await world.send(agent(), 'ask');
    await add({ every: '1m' }, 'ask');
    await world.pass(5 * MINUTE);
    assert.deepEqual(
      world.runs().map(({ status }) => status),
      ['running', 'queued'],
    );
    await world.done(agent().stopRun(world.runs()[0].runId));
    await world.pass(5 * MINUTE);
    assert.deepEqual(
      world.runs().map(({ status }) => status),
      ['stopped', 'running'],
    );
  });

  for (const timing of [{ every: '1h' }, { at: '09:00' }]) {
    it(`do not run twice after a crash between sending and noting it: ${Object.values(timing)}`, async () => {
      await add(timing);
      const { schedules: store } = world.context.store;
      store.save = store.delete = () => assert.fail('The runner has died');
      await world.pass(HOUR);
      assert.deepEqual([delete store.save, delete store.delete, world.runs().length], [true, true, 1]);
      await world.crash();
      await world.pass(HOUR);
      assert.deepEqual(dues(), 'at' in timing ? ['03T09:00'] : ['03T09:00', '03T10:00']);
      assert.equal(world.delivered.length, dues().length);
    });
  }

  it('do not run twice for a sender that asks again after their time', async () => {
    for (let count = 0; count < 2; count++) {
      await add({ at: '5s', key: 'again' });
      await world.pass(MINUTE);
    }
    assert.deepEqual([world.runs().length, schedules().list()], [1, []]);
  });

  it('can be paused, run now, resumed and removed', async () => {
    const { id } = await add({ every: '1h' });
    assert.deepEqual([(await schedules().pause(id)).nextAt, world.fleet.hasUpcomingSchedules], [null, false]);
    await world.pass(2.5 * HOUR);
    await world.done(schedules().runNow(id));
    assert.equal((await schedules().resume(id)).next, 'today at 11:00 (in 30 minutes)');
    await world.send(agent(), 'ask');
    await world.pass(HOUR / 2);
    const waiting = await schedules().runNow(id);
    assert.deepEqual([world.runs().length, waiting.schedule.dueAt], [3, '2030-06-03T11:00:00.000Z']);
    await world.done(schedules().remove(id));
    assert.deepEqual([world.statuses(waiting), namesIn(environments())], [['stopped'], []]);
    await assert.rejects(schedules().pause(id), { code: 'schedule-not-found' });
  });

  it('pause after three failures in a row, also across a restart, and say so in the third', async () => {
    const { id } = await add({ every: '1m' }, '500');
    await world.pass(2 * MINUTE);
    await world.restart();
    await world.pass(5 * MINUTE);
    assert.deepEqual(
      world.runs().map(({ errorCode }) => errorCode),
      ['api-error', 'api-error', 'schedule-paused'],
    );
    assertFailed(world.runs()[2], 'schedule-paused', /3 times in a row.*The API failed/);
    assert.deepEqual(
      schedules()
        .list()
        .map(({ paused, problem }) => [paused, problem]),
      [[true, world.runs()[2].error]],
    );
    const { failures, problem } = await schedules().resume(id);
    assert.deepEqual([failures, problem], [0, null]);
  });

  it('keep to the budget, and count only failures that follow each other', async () => {
    await add({ every: '1m' });
    const failuresAfter = async (dailyBudgetUsd) => {
      world.context.store.spentToday = () => 1;
      agent().update({ dailyBudgetUsd });
      await world.pass(2 * MINUTE);
      return schedules().list()[0].failures;
    };
    assert.deepEqual([await failuresAfter(0.5), await failuresAfter(null), await failuresAfter(0.5)], [2, 0, 2]);
    assertFailed(world.runs()[0], 'daily-budget', /budget/);
    assert.equal(world.delivered.length, 2);
  });

  it('take a usage limit for no failure', async () => {
    await add({ every: '10m' }, 'limit', SUBSCRIPTION);
    await world.pass(10 * MINUTE);
    assert.equal(schedules().list()[0].failures, 0);
    await world.pass(MINUTE);
    assert.deepEqual(
      world.runs().map(({ origin, status }) => `${origin} ${status}`),
      ['schedule failed', 'schedule completed'],
    );
  });

  it('are at most 50, are made once for a key, and go with their agent', async () => {
    for (let count = 0; count < 51; count++) await add({ every: '1d', key: `key ${Math.min(count, 49)}` });
    await assert.rejects(add({ every: '1d' }), { code: 'too-many-schedules', message: /50 schedules/ });
    const { removed } = await world.done(world.fleet.delete(name, {}, world.client()));
    assert.equal(removed.filter((line) => /^Its schedule \w+, every day: check$/.test(line)).length, 50);
    assert.deepEqual([world.context.store.schedules.of(name), namesIn(environments())], [[], []]);
  });
});
