import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { signal } from '../../support/processes';
import { tool } from '../../support/mock-api';
import { waitFor } from '../../support/wait';
import { ALLOW_BASH, ENDLESS, itOnUnix, refuses, useAgents, write } from './support';

describe('a message that is sent now', () => {
  const { box, agents } = useAgents();
  const get = ({ runId }) => agents.call('run/get', { runId });
  const timesIn = (request, text) => JSON.stringify(request.body.messages).split(text).length - 1;
  const wasSeen = (text) => box.api.requests.some(({ body }) => JSON.stringify(body).includes(text));
  const endsOf = ({ runId }) => agents.payloads('run/changed').filter((run) => run.runId === runId && run.endedAt);

  /** An agent in the middle of a command. */
  async function working() {
    const agent = await agents.create({ settings: ALLOW_BASH });
    const command = agents.longTool(agent);
    const first = await agents.send(agent, `<<usage 1000 100>>${command.prompt}`);
    await command.started();
    return { agent, command, first };
  }

  /** The CLI notes each message that it is sent during a turn. */
  async function offered(agent, text) {
    const { transcript } = await waitFor('a transcript', async () => {
      const described = await agents.get(agent);
      return described.transcript && described;
    });
    await waitFor('the CLI to have the message', () => fs.readFileSync(transcript, 'utf8').match(text));
  }

  async function shownAfterReopening(agent) {
    const { earlier, events } = await agents.call('conversation/watch', { id: 'again', of: { agent: agent.name } });
    const page = earlier && (await agents.call('conversation/page', { of: { agent: agent.name }, before: earlier }));
    return [...(page?.events ?? []), ...events].flatMap((event) =>
      event.type === 'prompt' ? event.id : event.type === 'run-end' ? `end of ${event.run.runId}` : [],
    );
  }

  it('joins the turn at its next step, passes the queue, ends once and is paid for once', async () => {
    const { agent, command, first } = await working();
    const queued = await agents.send(agent, 'in its own turn');
    const steer = await agents.send(agent, 'use tabs <<usage 2000 200>><<say with tabs>>', { now: true });
    await offered(agent, 'use tabs');
    assert.equal((await get(steer)).status, 'queued');
    command.release();

    const [opener, joined, last] = await Promise.all([first, steer, queued].map((run) => agents.ended(run)));
    assert.deepEqual(
      [opener, joined, last].map(({ status, text, joined }) => [status, text, joined]),
      [
        ['completed', 'with tabs', null],
        ['completed', 'with tabs', first.runId],
        ['completed', 'ok', null],
      ],
    );
    assert.deepEqual([opener.tokens.input, opener.tokens.output], [3000, 300]);
    assert.deepEqual([joined.tokens.input, joined.tokens.output, joined.costUsd], [0, 0, null]);
    assert.ok(Math.abs((await agents.get(agent)).spentTodayUsd - opener.costUsd - last.costUsd) < 1e-9);
    assert.deepEqual([endsOf(first).length, endsOf(steer).length], [1, 1]);
    assert.equal(timesIn(box.api.requests.at(-1), 'use tabs'), 1);

    const order = [first.runId, steer.runId, `end of ${first.runId}`, queued.runId, `end of ${queued.runId}`];
    assert.deepEqual(await shownAfterReopening(agent), order);
    await agents.killRunner();
    assert.deepEqual(await shownAfterReopening(agent), order);
  });

  it('can be one that is queued already, with its attachment', async () => {
    const { agent, command, first } = await working();
    const attachments = [{ name: 'note.txt', base64: 'aGk=' }];
    const queued = await agents.send(agent, 'read the note', { attachments });
    assert.equal((await agents.call('run/steer', queued)).now, true);
    await offered(agent, /enqueue[^]*enqueue/);
    command.release();
    assert.equal((await agents.ended(queued)).joined, first.runId);
    assert.equal(timesIn(box.api.requests.at(-1), '-note.txt'), 1);
  });

  it('gets the next turn if it comes after the last step', async () => {
    const agent = await agents.create();
    const first = await agents.send(agent, '<<slow 30 100>>');
    await agents.streaming(first);
    const late = [];
    for (const text of ['too late', 'later still']) late.push(await agents.send(agent, text, { now: true }));
    const ended = await Promise.all([first, ...late].map((run) => agents.ended(run)));
    assert.deepEqual(
      ended.map(({ status, joined, tokens }) => [status, joined, tokens.input]),
      [
        ['completed', null, 100],
        ['completed', null, 100],
        ['completed', late[0].runId, 0],
      ],
    );
    assert.equal(timesIn(box.api.requests.at(-1), 'too late'), 1);
    // The CLI has made one message of the two.
    const undone = await agents.call('agent/undo', { name: agent.name, from: late[0].runId });
    assert.equal(undone.prompt, 'too late\nlater still');
  });

  it('is an ordinary one for an idle agent', async () => {
    const run = await agents.complete(await agents.create(), 'at rest', { now: true });
    assert.deepEqual([run.joined, run.tokens.input], [null, 100]);
  });

  it('can be withdrawn until it is taken up, and no longer', async () => {
    const { agent, command, first } = await working();
    const wrong = await agents.send(agent, 'never mind this', { now: true });
    await offered(agent, 'never mind this');
    const withdrawn = await agents.call('run/stop', wrong);
    assert.deepEqual([withdrawn.status, withdrawn.startedAt, withdrawn.prompt], ['stopped', null, 'never mind this']);

    const right = await agents.send(agent, `go on ${ENDLESS}`, { now: true });
    await offered(agent, 'go on');
    command.release();
    await agents.streaming(first);
    assert.equal((await agents.call('run/stop', { ...right, onlyIfQueued: true })).status, 'running');
    assert.equal((await agents.call('run/stop', right)).status, 'stopped');
    assert.equal((await get(first)).status, 'stopped');
    assert.ok(!wasSeen('never mind this'));
  });

  it('goes with a Stop of the agent, and outlasts one of the running run', async () => {
    const stopped = await working();
    const dropped = await agents.send(stopped.agent, 'dropped with the rest', { now: true });
    await offered(stopped.agent, 'dropped with the rest');
    const ended = await agents.call('agent/stop', stopped.agent);
    assert.deepEqual(
      ended.map(({ runId, status, startedAt }) => [runId, status, !!startedAt]),
      [
        [stopped.first.runId, 'stopped', true],
        [dropped.runId, 'stopped', false],
      ],
    );

    const { agent, first } = await working();
    const kept = await agents.send(agent, 'kept <<say heard>>', { now: true });
    await offered(agent, 'kept <<say');
    await agents.call('run/stop', first);
    const run = await agents.ended(kept);
    assert.deepEqual([run.status, run.text, run.joined], ['completed', 'heard', null]);
    assert.ok(!wasSeen('dropped with the rest'));
  });

  itOnUnix('runs once after a crash, whether or not the CLI had taken it up', async () => {
    const waiting = await working();
    const untaken = await agents.send(waiting.agent, 'not yet taken', { now: true });
    await offered(waiting.agent, 'not yet taken');

    const { agent, command } = await working();
    const taken = await agents.send(agent, `taken unseen ${ENDLESS}`, { now: true });
    await offered(agent, 'taken unseen');
    const { transcript } = await agents.get(agent);
    signal(box.runnerPid(), 'SIGSTOP');
    command.release();
    await waitFor('the CLI to take it up', () => fs.readFileSync(transcript, 'utf8').includes('"queued_command"'));
    await agents.killRunner();

    assert.equal((await agents.ended(taken)).errorCode, 'taken-unseen');
    assert.equal((await agents.ended(untaken)).status, 'completed');
    const request = box.api.requests.findLast(({ prompt }) => prompt.includes('not yet taken'));
    assert.equal(timesIn(request, 'not yet taken'), 1);
    assert.equal(box.api.requests.filter(({ prompt }) => prompt.includes('taken unseen')).length, 1);
  });

  it('is only words from Discord', async () => {
    const { agent, command } = await working();
    box.write(path.join(agent.cwd, 'private.txt'), 'the hidden words');
    const steer = await (await agents.as('discord')).send(agent, 'see @private.txt', { now: true });
    await offered(agent, 'see @private.txt');
    command.release();
    assert.ok((await agents.ended(steer)).joined);
    assert.ok(!wasSeen('the hidden words'));
  });

  it('has no rules, budget or plan of its own', async () => {
    const { agent } = await working();
    for (const own of [{ allowedTools: ['Bash'] }, { maxBudgetUsd: 1 }, { plan: true }]) {
      await refuses(agents.send(agent, 'no', { now: true, ...own }), 'usage', /needs a turn of its own/);
      await refuses(agents.call('run/steer', await agents.send(agent, 'no', own)), 'usage', /needs a turn of its own/);
    }
    await agents.call('agent/stop', agent);
  });
});

describe('plan mode and effort', () => {
  const { box, agents } = useAgents();
  const lastEffort = () => box.api.requests.at(-1).body.output_config.effort;

  it('hold an `edit` agent back for one message', async () => {
    const agent = await agents.create({ permissions: 'edit' });
    await agents.check(agent, [['asked', write(path.join(agent.cwd, 'early.txt'))]], { plan: true });
    await agents.check(agent, [['ran', write(path.join(agent.cwd, 'later.txt'))]]);
  });

  it("lead back to the agent's own mode once the plan is approved", async () => {
    const agent = await agents.create({ permissions: 'edit' });
    const { request } = await agents.complete(agent, 'think first', { plan: true });
    const file = /[^\s"`]+[\\/]plans[\\/]+[\w-]+\.md/.exec(request)[0].replaceAll('\\\\', '\\');
    const steps = [write(file), tool('ExitPlanMode'), write(path.join(agent.cwd, 'planned.txt'))];
    const sent = await agents.send(agent, steps.join('<<then>>'), { plan: true });
    const ask = await agents.ask(agent);
    assert.equal(ask.kind, 'plan');
    await agents.call('ask/answer', { id: ask.id, decision: 'allow' });
    assert.equal((await agents.ended(sent)).asks.length, 1);
    assert.ok(fs.existsSync(path.join(agent.cwd, 'planned.txt')));
  });

  it('do not outlast the process under the preset that names no mode', async () => {
    const agent = await agents.create({ permissions: 'personal' });
    await agents.complete(agent, 'only plan', { plan: true });
    await agents.killRunner();
    await agents.complete(agent, 'now work');
    const transcript = fs.readFileSync((await agents.get(agent)).transcript, 'utf8');
    assert.deepEqual(transcript.match(/(?<="permissionMode":")\w+/g), ['plan', 'default']);
  });

  it('leave a read-only agent as it is, and say so', async () => {
    const run = await agents.complete(await agents.create({ permissions: 'read-only' }), 'look', { plan: true });
    assert.match(agents.events(run).find(({ type }) => type === 'notice').text, /without plan mode/);
  });

  it('reach the model from the next message on, also while a background task runs', async () => {
    const agent = await agents.create({ effort: 'low', settings: ALLOW_BASH });
    const task = agents.longTool(agent, { run_in_background: true });
    await agents.complete(agent, task.prompt);
    await task.started();
    assert.equal(lastEffort(), 'low');
    const pid = await agents.pid(agent);
    await agents.call('agent/update', { name: agent.name, effort: 'max' });
    await agents.complete(agent, 'harder');
    assert.deepEqual([lastEffort(), await agents.pid(agent)], ['max', pid]);
    await agents.call('agent/stop', agent);
    await agents.call('agent/update', { name: agent.name, effort: null });
    await agents.complete(agent, 'as usual');
    assert.equal(lastEffort(), 'medium');
  });
});
