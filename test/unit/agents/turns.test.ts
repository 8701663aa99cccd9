import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { TIMINGS } from '../../../src/agents/context';
import { AGENT_TRANSITIONS } from '../../../src/agents/life';
import { Machine } from '../../../src/agents/machine';
import { newRun } from '../../../src/agents/records';
import { STOPPED, Turn } from '../../../src/agents/runs/turn';
import { assertFailed, assertHeld, useWorld } from './world';

describe("an agent's turns, on recorded frames", () => {
  let world, agent;
  const box = useWorld((...made) => ([world, agent] = made));
  const send = (prompt, options?) => world.send(agent, prompt, options);
  const complete = (prompt, options?) => world.complete(agent, prompt, options);
  const prompts = () =>
    world.cli.heard.flatMap(({ message }) => message?.content.at(-1).text ?? message?.content ?? []);
  const interrupts = () => world.cli.heard.filter(({ request }) => request?.subtype === 'interrupt').length;

  it('makes no move that its table lacks, and ends timers and work with their state', () => {
    const life = new Machine({ name: 'idle' }, AGENT_TRANSITIONS, world.clock);
    const { signal } = life;
    life.after(1, assert.fail);
    assert.throws(() => life.enter({ name: 'ending' }), /"ending" cannot follow "idle"/);
    assert.deepEqual([life.state.name, signal.aborted, world.clock.timers.size], ['idle', false, 1]);
    life.enter({ name: 'closed' });
    assert.deepEqual([signal.aborted, world.clock.timers.size], [true, 0]);
  });

  it('gives every run that a turn serves its text and its outcome', () => {
    const runs = [newRun('a', 'cli'), newRun('a', 'editor')];
    const turn = new Turn(runs, world.context, {});
    for (const text of ['one ', 'two']) turn.observe({ type: 'delta', id: 'b', block: 'text', text });
    turn.finish(STOPPED);
    assert.deepEqual(
      runs.map(({ runId, text, status }) => [turn.serves(runId), text, status]),
      Array(2).fill([true, 'one two', 'stopped']),
    );
  });

  it('takes messages one at a time and in order, and runs a repeated key once', async () => {
    const attachments = [{ name: 'slow.bin', base64: Buffer.alloc(2_000_000).toString('base64') }];
    const sent = await Promise.all(
      [0, 1, 2, 1, 3].map((n) =>
        world.queue(agent, `order-${n}`, { key: `key-${n}`, attachments: n ? [] : attachments }),
      ),
    );
    assert.equal(sent[3].runId, sent[1].runId);
    await world.done();
    assert.deepEqual(
      prompts().map((prompt) => prompt.slice(0, 7)),
      ['order-0', 'order-1', 'order-2', 'order-3'],
    );
  });

  it("records each run's own tokens and cost", async () => {
    const runs = [await complete('one'), await complete('two'), await complete('three')];
    assert.ok(runs[0].costUsd > 0);
    for (const { tokens, costUsd } of runs) {
      assert.deepEqual(tokens, { input: 1000, output: 200, cacheCreation: 30, cacheRead: 4000 });
      assert.equal(costUsd, runs[0].costUsd);
    }
    assert.equal(agent.describe().spentTodayUsd.toFixed(6), (runs[0].costUsd * 3).toFixed(6));
  });

  it('keeps one timestamp on an attachment however often it is sent again', async () => {
    let run = await complete('first', { attachments: [{ name: 'a.txt', base64: 'YQ==' }] });
    for (const isNamed of [false, true]) {
      const [file] = run.attachments;
      run = await complete('again', { attachments: [{ path: file, name: isNamed ? path.basename(file) : undefined }] });
      assert.match(path.basename(run.attachments[0]), /^\d{13}-a\.txt$/);
    }
  });

  it('refuses what is over a limit, and names the limit', async () => {
    const refuses = (sending, code, message = /./) => assert.rejects(sending, { code, message });
    const huge = box.write('huge.bin', '');
    fs.truncateSync(huge, 25 * 1024 * 1024 + 1);
    const small = { name: 'a.txt', base64: 'YQ==' };
    await refuses(send('x'.repeat(2 * 1024 * 1024 + 1)), 'too-large', /2 MB/);
    await refuses(send('x', { attachments: [{ path: huge }] }), 'too-large', /huge\.bin.*25 MB/);
    await refuses(send('x', { attachments: Array(11).fill(small) }), 'too-large', /10/);
    await refuses(send(' \n'), 'empty-message');
    assert.throws(() => agent.compact(undefined, 'cli', world.client()), { code: 'no-conversation' });

    await send('stream');
    await Promise.all(Array.from({ length: 100 }, (_, n) => world.queue(agent, `message ${n}`)));
    await refuses(send('one more'), 'queue-full', /100 queued/);
    assert.equal((await world.done(agent.stop())).length, 101);
  });

  describe('Stop', () => {
    it('ends a turn and its queue, keeps what was said, and the agent can go on', async () => {
      const [running, withdrawn, queued] = [await send('stream'), await send('never-1'), await send('never-2')];
      assert.throws(() => agent.clear(), { code: 'agent-busy', message: /stop it first/ });
      await agent.stopRun(withdrawn.runId);
      assert.deepEqual(world.statuses(running, withdrawn, queued), ['running', 'stopped', 'queued']);

      const stopped = await world.done(agent.stop());
      assert.deepEqual(
        stopped.map(({ runId, status }) => [runId, status]),
        [
          [running.runId, 'stopped'],
          [queued.runId, 'stopped'],
        ],
      );
      assert.match(stopped[0].text, /^word0 /);
      await complete('go on');
      assert.deepEqual(prompts(), ['stream', 'go on']);
    });

    for (const point of ['queued', 'silence', 'tool', 'ask']) {
      it(`ends a turn at the recording "${point}", in a new process and in a warm one`, async () => {
        for (const prompt of [point, `${point} again`]) {
          const { runId } = await send(prompt);
          await world.done(agent.stopRun(runId));
          assert.deepEqual([world.statuses({ runId }), world.asks.list()], [['stopped'], []]);
        }
        await complete('still here');
        assert.equal(world.processes.length, 1);
      });
    }

    it('asks once, then ends the process, and kills one that stays', async () => {
      Object.assign(world.faults, { ignoresInterrupt: true, ignoresEnd: true });
      const run = await send('stream');
      const stopping = Promise.all([agent.stop(), agent.stop()]);
      await world.pass(TIMINGS.interrupt - 1);
      assert.deepEqual([interrupts(), world.cli.heard.includes('SIGTERM')], [1, false]);
      await world.pass(1);
      assert.deepEqual([world.cli.heard.at(-1), world.statuses(run)], ['SIGTERM', ['running']]);
      await world.pass(4000);
      await stopping;
      const { status, tokens } = world.run(run);
      assert.deepEqual([status, tokens.input, world.alive], ['stopped', 100, []]);
    });

    it('ends background tasks with their process', async () => {
      await complete('task');
      await world.done(agent.stop());
      assert.deepEqual([world.cli.heard.at(-1), world.alive, agent.isBusy], ['SIGTERM', [], false]);
    });
  });

  describe('compacting and clearing', () => {
    it('compacts once for a key that is repeated', async () => {
      await complete('something to compact');
      const compact = () => world.done(agent.compact('once', 'cli', world.client()));
      const first = world.run(await compact());
      assert.equal(first.status, 'completed');
      assert.deepEqual(await compact(), first);
    });

    it('goes on in a new session and process after either kind of clear, and resets the watchers', async () => {
      const first = await complete('elder');
      await complete('/clear');
      const second = await complete('fig');
      assert.ok(world.cli.args.includes(`--resume=${second.sessionId}`));
      await world.done(agent.clear());
      assert.deepEqual([agent.describe().sessionId, agent.snapshot().transcript], [null, null]);
      const third = await complete('grape');
      assert.doesNotMatch(world.cli.args.join(), /--resume|--continue/);
      assert.equal(new Set([first.sessionId, second.sessionId, third.sessionId]).size, 3);
      assert.deepEqual([world.payloads('agent/reset').length, world.processes.length], [2, 3]);
    });
  });

  describe('in the background', () => {
    it('keeps the process for a task, and holds a message that needs other rules', async () => {
      await complete('task');
      const { cli } = world;
      await world.pass(2 * TIMINGS.idle);
      fs.writeFileSync(agent.describe().instructionsFile, 'NEW-INSTRUCTIONS');
      assert.match(world.notices(await complete('meanwhile')).join(), /once the background tasks have ended/);
      agent.update({ permissions: 'read-only' });
      const held = await send('stricter');
      assertHeld(agent, /background tasks/);
      assert.deepEqual(world.alive, [cli]);

      cli.finish();
      await world.pass(2000);
      assert.deepEqual(world.statuses(held), ['completed']);
      assert.ok(Object.values(world.cli.plan.files).includes('NEW-INSTRUCTIONS'));
    });

    it("holds a message in another sender's environment, but not one from another window", async () => {
      await complete('task');
      await complete('from another window', { env: { VSCODE_PID: '1', TMUX_PANE: '%9' } });
      const queued = await send('on staging', { env: { DATABASE: 'staging' } });
      assertHeld(agent, /other rules or variables/);
      world.cli.finish();
      await world.pass(2000);
      assert.deepEqual(world.statuses(queued), ['completed']);
    });

    it('lets a subagent ask after its turn, and records the answer on that run', async () => {
      const run = await complete('subagent');
      const [{ id }] = world.asks.list();
      assert.equal(agent.describe().state, 'waiting');
      world.asks.answer(id, { decision: 'allow' }, 'cli');
      await world.done();
      assert.deepEqual(world.run(run).asks, [{ id, tool: 'Bash', outcome: 'allow', by: 'cli' }]);
    });

    it('lets a turn that a new process begins by itself go first, in that process', async () => {
      await world.queue(agent, 'hello');
      await world.until(() => world.cli);
      world.cli.speakUp();
      // Its two answers at the start, and the frames up to the turn's `init`, arrive together.
      world.deliver(0, 6);
      await world.done();
      const ended = world.payloads('run/changed').filter(({ endedAt }) => endedAt);
      assert.deepEqual(
        [ended.map(({ origin, status }) => `${origin} ${status}`), world.processes.length],
        [['background completed', 'editor completed'], 1],
      );
    });

    it('takes no result for a message that belongs to a turn which began just as it was sent', async () => {
      await complete('task');
      const run = await world.queue(agent, 'stream');
      // The disk answers first, so the message is sent while these frames are still on their way.
      world.cli.finish();
      await world.done();
      assert.deepEqual(
        world.runs().map(({ origin, status }) => `${origin} ${status}`),
        ['editor completed', 'editor running', 'background completed'],
      );
      assert.equal(agent.running.runId, run.runId);
    });
  });

  describe('a process', () => {
    it('is stopped when it has been idle, and the next message resumes the session', async () => {
      const first = await complete('remember the otter');
      await world.pass(TIMINGS.idle - 1);
      assert.equal(world.alive.length, 1);
      await world.pass(1);
      assert.deepEqual([world.cli.heard.at(-1), world.alive], ['end of input', []]);
      assert.equal((await complete('and now?')).sessionId, first.sessionId);
      assert.ok(world.cli.args.includes(`--resume=${first.sessionId}`));
    });

    it('gets a notice for a long silence, and its run fails if that lasts', async () => {
      const run = await send('silence');
      await world.pass(TIMINGS.silence - 1);
      assert.deepEqual(world.notices(run), []);
      await world.pass(TIMINGS.stall - TIMINGS.silence);
      assert.match(world.notices(run).join(), /^Claude Code has been silent for [^,]*Stop ends the run\.$/);
      await world.pass(1);
      assertFailed(world.run(run), 'stalled', /silent for/);
    });

    for (const [point, notices] of Object.entries({ tool: /while a tool runs/, ask: /^$/ })) {
      it(`may stay silent for as long as its ${point} takes`, async () => {
        const run = await send(point);
        await world.pass(2 * TIMINGS.stall);
        assert.deepEqual(world.statuses(run), ['running']);
        assert.match(world.notices(run).join(), notices);
      });
    }

    it('that is killed has its ask withdrawn, and the queue goes on', async () => {
      const [cut, queued] = [await send('ask'), await send('next')];
      const { cli } = world;
      assert.equal(world.asks.list().length, 1);
      cli.kill();
      await world.done();
      assertFailed(world.run(cut), 'cli-crashed', /conversation is kept/);
      assert.deepEqual([world.asks.list(), world.statuses(queued)], [[], ['completed']]);
      assert.ok(!cli.heard.some(({ type }) => type === 'control_response'), 'The tool was never allowed');
    });

    it("ends with a run's own budget", async () => {
      assertFailed(await send('over-budget', { maxBudgetUsd: 0.01 }), 'budget', /\$0\.01/);
      assert.ok(world.cli.args.includes('--max-budget-usd=0.010000000'));
      await complete('again');
      assert.doesNotMatch(world.cli.args.join(), /--max-budget/);
    });

    it("ends with a run's own rules", async () => {
      await complete('ruled', { allowedTools: ['Read'] });
      await world.pass(0);
      assert.deepEqual(world.alive, []);
    });

    it('is interrupted once and told to go once when its agent is deleted in a turn', async () => {
      const runs = [await send('stream'), await send('never')];
      await world.done(world.fleet.delete(agent.agent.name, {}, world.client()));
      assert.deepEqual([interrupts(), world.cli.heard.filter((each) => !each.type)], [1, ['end of input']]);
      const ended = world.payloads('run/changed').filter(({ endedAt }) => endedAt);
      assert.deepEqual(
        ended.map(({ runId, status }) => [runId, status]),
        runs.toReversed().map(({ runId }) => [runId, 'stopped']),
      );
    });
  });

  it('runs four agents at once, not counting one that waits on an ask', async () => {
    await send('ask');
    const runs = [];
    while (runs.length < 5) runs.push(await world.send(await world.create(), 'stream'));
    assert.deepEqual(world.statuses(...runs), ['running', 'running', 'running', 'running', 'queued']);
    await world.done(world.fleet.get(runs[0].agent).stop());
    assert.deepEqual(world.statuses(runs[4]), ['running']);
  });
});
