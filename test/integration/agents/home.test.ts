import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { readAddress } from '../../../src/api/address';
import { isAlive, signal } from '../../support/processes';
import { waitFor } from '../../support/wait';
import { ALLOW_BASH, itOnUnix, useAgents } from './support';

describe("removing a live runner's files", () => {
  const { box, agents } = useAgents({ each: true });
  const starts = () => fs.readFileSync(path.join(box.paths.logs, 'runner.log'), 'utf8').match(/starts as/g).length;

  async function startWork() {
    const agent = await agents.create({ settings: ALLOW_BASH });
    const long = agents.longTool(agent);
    const runs = [await agents.send(agent, long.prompt), await agents.send(agent, 'queued')];
    return { runs, release: long.release, toolPid: await long.started(), runner: box.runnerPid() };
  }

  itOnUnix('starts no second one when it is run/, and the work goes on', async () => {
    const { runs, release, runner } = await startWork();
    for (const name of ['run', 'run/runner.sock', 'run/runner.json']) {
      // In one step, since the runner would write into a half-removed folder.
      fs.renameSync(path.join(box.paths.home, name), path.join(box.root, path.basename(name)));
      assert.equal((await box.json(['agent', 'list']))[0].state, 'working');
      assert.equal(box.runnerPid(), runner);
    }
    release();
    for (const run of runs) assert.equal((await agents.ended(run)).status, 'completed');
    assert.equal(box.api.requests.filter(({ prompt }) => prompt.trim() === 'queued').length, 1);
    assert.equal(starts(), 1);
  });

  itOnUnix('ends it and its tools when it is the home, which stays away', async () => {
    const { runner, toolPid } = await startWork();
    // A look in the middle of the removal would find only a part gone.
    fs.renameSync(box.paths.home, path.join(box.root, 'removed'));
    await waitFor('them to end', () => !isAlive(runner) && !isAlive(toolPid));
    assert.ok(!fs.existsSync(box.paths.home));
  });

  for (const [how, signals] of Object.entries({ 'by itself': ['SIGCONT'], 'on a signal': ['SIGTERM', 'SIGCONT'] })) {
    itOnUnix(`leaves the next one's address and database alone when it ends ${how}`, async () => {
      const first = box.runnerPid();
      signal(first, 'SIGSTOP');
      fs.rmSync(box.paths.home, { recursive: true });
      await box.json(['agent', 'create', 'later']);
      const address = readAddress(box.paths);
      for (const name of signals) signal(first, name);
      await waitFor('the first to end', () => !isAlive(first));
      assert.equal((await box.json(['runner', 'status'])).pid, address.pid);
      await (await agents.connect()).killRunner();
      assert.equal((await agents.get({ name: 'later' })).name, 'later');
    });
  }
});
