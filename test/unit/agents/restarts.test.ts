import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { INSTALLED_CLAUDE } from '../../../src/agents/context';
import { agentFolders } from '../../../src/agents/records';
import { projectDir } from '../../../src/claude/config-dir';
import { assertFailed, useWorld } from './world';

describe('an agent through restarts, on recorded frames', () => {
  let world, name;
  const box = useWorld((made, agent) => ([world, name] = [made, agent.agent.name]));
  const agent = () => world.fleet.get(name);
  const send = (prompt, options?) => world.send(agent(), prompt, options);

  it('runs a message that was only acknowledged when the runner crashed', async () => {
    const runs = [await world.queue(agent(), 'first'), await world.queue(agent(), 'second')];
    await world.crash();
    assert.deepEqual(world.statuses(...runs), ['completed', 'completed']);
    assert.deepEqual(world.delivered, [runs[0].runId, runs[1].runId]);
  });

  for (const point of ['stream', 'ask', 'tool']) {
    it(`loses and repeats nothing when the runner crashes at the recording "${point}"`, async () => {
      const [cut, queued] = [await send(point), await send('next')];
      await world.crash();
      assert.deepEqual(world.statuses(cut, queued), ['interrupted', 'completed']);
      assert.deepEqual([world.delivered, world.asks.list()], [[cut.runId, queued.runId], []]);
    });
  }

  it("runs each queued message in its sender's environment, which is on disk for just that long", async () => {
    await send('stream');
    const queued = [];
    for (const DATABASE of ['staging', 'withdrawn', 'testing']) queued.push(await send('which', { env: { DATABASE } }));
    await agent().stopRun(queued[1].runId);
    const { environments } = agentFolders(world.context.paths, name);
    assert.equal(fs.readdirSync(environments).length, 2);
    await world.crash({ DATABASE: 'production', ONLY_LATER: 'leaked' });
    assert.deepEqual(
      world.processes.map(({ plan: { env } }) => [env.DATABASE, env.ONLY_LATER]),
      [
        ['staging', undefined],
        ['testing', undefined],
      ],
    );
    assert.deepEqual(fs.readdirSync(environments), []);
  });

  it('keeps to a daily budget across a crash', async () => {
    agent().update({ dailyBudgetUsd: 0.05 });
    await send('over-budget');
    await world.crash();
    const refused = await send('more');
    assertFailed(refused, 'daily-budget', /\$0\.05.*after midnight/);
    assert.ok(!world.delivered.includes(refused.runId));
    agent().update({ dailyBudgetUsd: null });
    await world.complete(agent(), 'with no budget');
  });

  it('counts the cost of a run that the stop of the runner cut short, and keeps its queue', async () => {
    const [cut, queued] = [await send('ask'), await send('next')];
    const { cli } = world;
    await world.restart();
    const { status, costUsd } = world.run(cut);
    assert.deepEqual([status, costUsd > 0.1, world.statuses(queued)], ['interrupted', true, ['completed']]);
    assert.deepEqual(
      cli.heard.filter(({ type }) => !type),
      ['end of input'],
    );
  });

  describe('with real transcripts', () => {
    const PROMPT = '{"type":"user","message":{"role":"user","content":"remember hazel"}}\n';
    const resumes = () => world.cli.args.filter((arg) => /^--(resume|fork-session)/.test(arg));

    beforeEach(async () => {
      world.context.claude.transcripts = INSTALLED_CLAUDE.transcripts;
      name = (await world.create()).agent.name;
    });

    /** Kills the CLI in a turn, with only `written` in its transcript. Returns that file. */
    async function killHavingWritten(written) {
      await send('ask');
      const { configDir, cwd, sessionId } = agent().agent;
      const file = box.write(path.join(projectDir(configDir, cwd), `${sessionId}.jsonl`), written);
      world.cli.kill();
      await world.done();
      return file;
    }

    for (const [what, written] of Object.entries({
      nothing: '',
      'only its own notes': '{"type":"api-request-route"}\n',
      'half a prompt': '{"type":"user","message":{"role":"user","con',
    })) {
      it(`goes on after a CLI that had written ${what} when it was killed, and a fork keeps its past`, async () => {
        await killHavingWritten(written);
        await world.complete(agent(), 'remember hazel');
        assert.deepEqual(resumes(), []);
        await killHavingWritten(PROMPT);

        name = (await world.done(world.fleet.fork(name, `${name}-fork`, world.client()))).name;
        await killHavingWritten(written);
        await world.complete(agent(), 'what was it?');
        const { seed } = agentFolders(world.context.paths, name);
        assert.deepEqual(resumes(), [`--resume=${seed}`, '--fork-session']);
        assert.match(fs.readFileSync(seed, 'utf8'), /hazel/);
      });
    }

    it('starts a new conversation, and says so, when the kept copy is gone too', async () => {
      fs.rmSync(await killHavingWritten(PROMPT));
      await world.restart();
      const { sessionId, transcript } = agent().describe();
      fs.rmSync(transcript);
      const run = await world.complete(agent(), 'once more');
      assert.notEqual(run.sessionId, sessionId);
      assert.match(world.notices(run).join(), /earlier conversation is gone/);
    });
  });
});
