import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { connect } from '../../src/api/client';
import { openStore } from '../../src/runner/database';
import { Runner } from '../../src/runner/runner';
import { allServices } from '../../src/runner/services';
import { needsMounts, overlay, withMounts } from '../support/mounts';
import { DIST } from '../support/project';
import { useSandbox } from '../support/sandbox';
import { waitFor } from '../support/wait';

describe('the runner with a schedule', () => {
  const box = useSandbox({ each: true });

  it('stays while one is to come, and goes when all are paused', async () => {
    const { env, paths } = box;
    box.folder(paths.run);
    const { database } = openStore(paths.database);
    const state = { reviews: 0, isClosed: false };
    const services = (context) => [{ handlers: {}, isNeeded: () => void state.reviews++ }, ...allServices(context)];
    const log = { info() {}, warn() {}, error() {} };
    const runner = new Runner({ env, paths, log, database, problems: [], services, idleExitMs: 1500 });
    runner.onDidClose(() => (state.isClosed = true));
    box.defer(() => runner.close('the test is over').then(() => database.close()));
    await runner.start();
    async function visit(work) {
      const client = await connect({ surface: 'cli', env, configDirs: [] });
      return work(client).finally(() => client.dispose());
    }

    const { id } = await visit(async (client) => {
      await client.call('agent/create', { name: 'night' });
      return client.call('schedule/add', { agent: 'night', prompt: 'Look', every: '1h' });
    });
    await waitFor('it to look at its work a few times', () => state.isClosed || state.reviews > 3);
    assert.equal(state.isClosed, false);
    await visit((client) => client.call('schedule/pause', { id }));
    await waitFor('it to go', () => state.isClosed);
  });

  describe('on a machine that moves', () => {
    needsMounts();

    it('keeps times on the clock in the new zone, and waits as they were', async () => {
      const zone = path.join(box.root, 'zone');
      function moveTo(name) {
        fs.rmSync(zone, { force: true });
        fs.symlinkSync(box.write(`zoneinfo/${name}`, ''), zone);
      }
      moveTo('Asia/Tokyo');
      fs.symlinkSync(zone, path.join(box.folder('etc'), 'localtime'));
      const command = [process.execPath, path.join(DIST, 'cli.js'), 'agent', 'create', 'night'];
      const [program, ...args] = withMounts(overlay(path.join(box.root, 'etc'), '/etc'), command);
      assert.equal(
        (await box.spawn(program, args, { input: '', env: { PATH: `${box.env.PATH}:/usr/bin:/bin` } }).done).code,
        0,
      );

      const client = await box.connect();
      const year = new Date().getFullYear() + 2;
      for (const timing of [{ cron: '0 9 * * *' }, { at: `${year}-01-01 10:00` }, { at: `${year}-02-01T03:00Z` }])
        await client.call('schedule/add', { agent: 'night', prompt: 'Look', ...timing });
      const hours = async () => (await client.call('schedule/list')).map(({ nextAt }) => nextAt.slice(11, 16));
      assert.deepEqual(await hours(), ['00:00', '01:00', '03:00']);
      moveTo('Asia/Kolkata');
      assert.deepEqual(await hours(), ['03:30', '04:30', '03:00']);
    });
  });
});
