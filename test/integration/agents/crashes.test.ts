import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { DeletionJournal } from '../../../src/agents/place/erase';
import { agentFolders } from '../../../src/agents/records';
import { sendOnce } from '../../../src/api/send-once';
import { HailtreeError } from '../../../src/base/errors';
import { openDatabase } from '../../../src/base/sqlite';
import { isAlive } from '../../support/processes';
import { waitFor } from '../../support/wait';
import { ALLOW_BASH, bash, itOnUnix, useAgents } from './support';

describe('agents through crashes', () => {
  const { box, agents } = useAgents();
  const callsFor = (mark) => box.api.requests.filter(({ prompt, step }) => prompt.includes(mark) && step === 0).length;

  itOnUnix("ends what a killed runner left, repeats nothing, and goes on in each sender's environment", async () => {
    const agent = await agents.create({ settings: ALLOW_BASH });
    box.write(path.join(agent.cwd, 'which.sh'), 'echo "$DATABASE,$ONLY_LATER" >> used');
    const long = agents.longTool(agent);
    const cut = await agents.send(agent, `cut short ${long.prompt}`);
    const env = { DATABASE: 'staging', DISCORD_TOKEN: 'bot-secret' };
    const queued = await box.json(['run', agent.name, bash('sh which.sh'), '--detach'], { env });
    await long.started();
    const { environments } = agentFolders(box.paths, agent.name);
    const stored = () => fs.readdirSync(environments).map((name) => path.join(environments, name));
    assert.deepEqual(
      stored().map((file) => fs.statSync(file).mode & 0o777),
      [0o600],
    );
    assert.ok(!stored().some((file) => fs.readFileSync(file, 'utf8').includes('bot-secret')));
    box.write(path.join(environments, 'left-by-a-crash.json'), '{}');

    const left = await agents.killRunner({
      DATABASE: 'production',
      ONLY_LATER: 'leaked',
      ANTHROPIC_API_KEY: undefined,
    });
    assert.equal((await agents.ended(queued)).status, 'completed');
    assert.deepEqual([(await agents.ended(cut)).status, callsFor('cut short')], ['interrupted', 1]);
    assert.equal(fs.readFileSync(path.join(agent.cwd, 'used'), 'utf8'), 'staging,\n');
    assert.deepEqual(stored(), []);
    await waitFor('the processes of the last runner to end', () => !left.some(isAlive));
  });

  itOnUnix('queues a message and a compaction once when their runner dies before its reply arrives', async () => {
    const agent = await agents.create();
    const requests = { 'run/send': { agent: agent.name, prompt: 'only once' }, 'agent/compact': { name: agent.name } };
    // A message that is held keeps the others queued behind it, so that no CLI has to start.
    const editor = await agents.as('editor', { CLAUDE_PATH: path.join(box.root, 'missing') });
    await editor.send(agent, 'something to compact');
    for (const [method, params] of Object.entries(requests)) {
      let attempts = 0;
      const call = async (...request) => {
        const run = await agents.call(...request);
        if (++attempts > 1) return run;
        await agents.killRunner();
        throw new HailtreeError('runner-lost', 'The reply never came.');
      };
      await sendOnce({ call }, method, params);
    }
    assert.deepEqual(
      (await agents.call('run/list', { agent: agent.name })).map(({ prompt }) => prompt),
      ['something to compact', 'only once', '/compact'],
    );
  });

  itOnUnix('ends no process that only has the id of one that was left', async () => {
    const other = box.spawn('sleep', ['600']);
    await agents.call('runner/stop');
    await waitFor('the runner to end', () => !box.runnerPid());
    const boot = fs.existsSync('/proc') ? fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim() : '';
    const ledger = JSON.stringify({ format: 1, boot, processes: { [other.pid]: '1' } });
    const file = box.write(path.join(box.paths.run, 'agent-processes.json'), ledger);
    await agents.connect();
    assert.deepEqual([fs.existsSync(file), isAlive(other.pid)], [false, true]);
  });

  itOnUnix('finishes a deletion that was cut short after the rows had gone, and no other', async () => {
    const [deleted, spared] = [await agents.create(), await agents.create()];
    for (const { name, workspace } of [deleted, spared]) {
      new DeletionJournal(box.paths, console).begin(name, [workspace]);
      const database = openDatabase(box.paths.database);
      database.prepare('DELETE FROM agents WHERE name = ?').run(deleted.name);
      database.close();
      await agents.killRunner();
    }
    assert.deepEqual([fs.existsSync(deleted.workspace), fs.existsSync(spared.workspace)], [false, true]);
  });

  itOnUnix('clears away the drafts that a killed runner left', async () => {
    const agent = await agents.create();
    const { home, run } = box.paths;
    const gone = box.runnerPid();
    const drafts = [
      path.join(home, `.marks.json.${gone}.tmp`),
      path.join(run, `.agent-processes.json.${gone}.tmp`),
      path.join(run, 'check-a1b2c3', 'settings.json'),
      path.join(home, 'agents', agent.name, '.claude', `.settings.json.${gone}.tmp`),
    ].map((file) => box.write(file, 'half'));
    await agents.killRunner();
    assert.deepEqual(drafts.filter(fs.existsSync), []);
  });
});
