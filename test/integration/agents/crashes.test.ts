import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { DeletionJournal } from '../../../src/agents/place/erase';
import { agentFolders } from '../../../src/agents/records';
import { sendOnce } from '../../../src/api/send-once';
import { HailtreeError } from '../../../src/base/errors';
import { openDatabase } from '../../../src/base/sqlite';
import { projectDir } from '../../../src/claude/config-dir';
import { isAlive, signal } from '../../support/processes';
import { waitFor } from '../../support/wait';
import { ALLOW_BASH, assertFailed, bash, ENDLESS, itOnUnix, useAgents } from './support';

describe('agents through crashes', () => {
  const { box, agents } = useAgents();
  const callsFor = (mark) => box.api.requests.filter(({ prompt, step }) => prompt.includes(mark) && step === 0).length;

  /** How far a run has come: its prompt, and how to wait for that point. */
  const POINTS = {
    'is only acknowledged': () => ({ prompt: ENDLESS, reach: () => undefined }),
    'streams text': () => ({ prompt: ENDLESS, reach: (run) => agents.streaming(run) }),
    'waits on an ask': (agent) => ({ prompt: bash('touch asked'), reach: () => agents.ask(agent) }),
    'runs a tool': (agent) => {
      fs.writeFileSync(agent.settingsFile, JSON.stringify(ALLOW_BASH));
      const { prompt, started } = agents.longTool(agent);
      return { prompt, reach: started };
    },
  };

  for (const [point, prepare] of Object.entries(POINTS)) {
    itOnUnix(`loses and repeats nothing when the runner is killed while a run ${point}`, async () => {
      const agent = await agents.create();
      const { prompt, reach } = prepare(agent);
      const cut = await agents.send(agent, `cut-${agent.name} ${prompt}`);
      const queued = await agents.send(agent, `queued-${agent.name}`);
      await reach(cut);
      const left = await agents.killRunner();

      // A message that had not started is still owed, and is then ended here.
      const { status } = await agents.call('run/stop', cut);
      assert.ok(status === 'interrupted' || point === 'is only acknowledged', status);
      assert.equal((await agents.ended(queued)).status, 'completed');
      assert.ok(callsFor(`cut-${agent.name} `) <= 1);
      assert.equal(callsFor(`queued-${agent.name}`), 1);
      assert.deepEqual(await agents.call('ask/list'), []);
      await waitFor('the processes of the last runner to end', () => !left.some(isAlive));
    });
  }

  itOnUnix("runs a queued message in its sender's environment, which is on disk for just that long", async () => {
    const agent = await agents.create({ settings: ALLOW_BASH });
    box.write(path.join(agent.cwd, 'which.sh'), 'echo "$DATABASE,$ONLY_LATER" >> used');
    await agents.streaming(await agents.send(agent, ENDLESS));
    const send = (DATABASE) =>
      box.json(['run', agent.name, bash('sh which.sh'), '--detach'], {
        env: { DATABASE, DISCORD_TOKEN: 'bot-secret' },
      });
    const queued = [await send('staging'), await send('withdrawn'), await send('testing')];
    await agents.call('run/stop', queued[1]);
    const { environments } = agentFolders(box.paths, agent.name);
    const stored = () => fs.readdirSync(environments).map((name) => path.join(environments, name));
    assert.deepEqual(
      stored().map((file) => fs.statSync(file).mode & 0o777),
      [0o600, 0o600],
    );
    assert.ok(!stored().some((file) => fs.readFileSync(file, 'utf8').includes('bot-secret')));
    box.write(path.join(environments, 'left-by-a-crash.json'), '{}');

    await agents.killRunner({ DATABASE: 'production', ONLY_LATER: 'leaked', ANTHROPIC_API_KEY: undefined });
    await agents.ended(queued[2]);
    assert.equal(fs.readFileSync(path.join(agent.cwd, 'used'), 'utf8'), 'staging,\ntesting,\n');
    assert.deepEqual(stored(), []);
  });

  itOnUnix('queues a message and a compaction once when their runner dies before its reply arrives', async () => {
    const agent = await agents.create();
    const requests = { 'run/send': { agent: agent.name, prompt: 'only once' }, 'agent/compact': { name: agent.name } };
    await agents.complete(agent, 'something to compact');
    for (const [method, params] of Object.entries(requests)) {
      let attempts = 0;
      const call = async (...request) => {
        const run = await agents.call(...request);
        if (++attempts > 1) return run;
        await agents.killRunner();
        throw new HailtreeError('runner-lost', 'The reply never came.');
      };
      await agents.ended(await sendOnce({ call }, method, params));
    }
    assert.deepEqual(
      (await agents.call('run/list', { agent: agent.name })).map(({ prompt }) => prompt),
      ['something to compact', 'only once', '/compact'],
    );
  });

  itOnUnix('withdraws the ask of a CLI that is killed, and goes on with the queue', async () => {
    const agent = await agents.create();
    const [cut, queued] = [await agents.send(agent, bash('touch asked')), await agents.send(agent, 'next')];
    await agents.ask(agent);
    signal(await agents.pid(agent), 'SIGKILL');
    assertFailed(await agents.ended(cut), 'cli-crashed', /conversation is kept/);
    assert.deepEqual(await agents.call('ask/list'), []);
    const { status, error } = await agents.ended(queued);
    assert.equal(status, 'completed', error);
    assert.equal(fs.existsSync(path.join(agent.cwd, 'asked')), false);
  });

  /** Kills the CLI in the agent's first turn, with only `written` in its transcript. */
  async function killBeforeItWrites(agent, written) {
    const cut = await agents.send(agent, bash('touch asked'));
    await agents.ask(agent);
    const pid = await agents.pid(agent);
    const { configDir, sessionId, cwd } = await agents.get(agent);
    signal(pid, 'SIGSTOP');
    box.write(path.join(projectDir(configDir, cwd), `${sessionId}.jsonl`), written);
    signal(pid, 'SIGKILL');
    await agents.ended(cut);
  }

  for (const [what, written] of Object.entries({
    nothing: '',
    'only its own notes': '{"type":"api-request-route"}\n',
    'half a prompt': '{"type":"user","message":{"role":"user","con',
  })) {
    itOnUnix(`goes on after a CLI that had written ${what} when it was killed, and a fork keeps its past`, async () => {
      const agent = await agents.create();
      await killBeforeItWrites(agent, written);
      await agents.complete(agent, 'remember hazel');

      const fork = await agents.call('agent/fork', { name: agent.name, newName: `${agent.name}-fork` });
      await killBeforeItWrites(fork, written);
      assert.match((await agents.complete(fork, `what was it, ${fork.name}?`)).request, /hazel/);
    });
  }

  itOnUnix('keeps to a daily budget across a restart', async () => {
    const agent = await agents.create({ dailyBudgetUsd: 0.05 });
    await agents.run(agent, '<<usage 100000 1000>>');
    await agents.killRunner();
    assertFailed(await agents.run(agent, 'over the budget'), 'daily-budget', /\$0\.05.*after midnight/);
    assert.equal(callsFor('over the budget'), 0);
    await agents.call('agent/update', { name: agent.name, dailyBudgetUsd: null });
    await agents.complete(agent, 'with no budget');
  });

  it('counts the cost of a run that the stop of the runner cut short', async () => {
    const agent = await agents.create();
    const run = await agents.send(agent, `<<usage 100000 1000>>${bash('touch asked')}`);
    await agents.ask(agent);
    await agents.call('runner/stop');
    await agents.client.closed;
    await agents.connect();
    const { status, costUsd } = await agents.ended(run);
    assert.deepEqual([status, costUsd > 0.1], ['interrupted', true]);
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
