import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { EMPTY_CONVERSATION, reduce } from '../../../src/conversation/reducer';
import { tool } from '../../support/mock-api';
import { isAlive } from '../../support/processes';
import { waitFor } from '../../support/wait';
import { ALLOW_BASH, ENDLESS, refuses, useAgents } from './support';

const shown = (events) => reduce(EMPTY_CONVERSATION, events).entries;

describe("an agent's conversation", () => {
  // It comes first, and so runs while the client is still connected.
  afterEach('knows every kind of event that it had', async () => {
    assert.deepEqual(await agents.call('agent/diagnostics'), { unknownEvents: {} });
  });
  const { agents } = useAgents();

  it('streams an answer, and goes on in the same session and process', async () => {
    const agent = await agents.create();
    const first = await agents.complete(agent, 'apple <<think hm>><<say Grüße 世界 🌳>><<usage 1000 50 30 4000>>');
    assert.equal(first.text, 'Grüße 世界 🌳');
    assert.deepEqual(first.tokens, { input: 1000, output: 50, cacheCreation: 30, cacheRead: 4000 });
    assert.deepEqual(
      shown(agents.events(first)).map(({ type, text }) => [type, text]),
      [
        ['prompt', first.prompt],
        ['thinking', 'hm'],
        ['text', first.text],
        ['run-end', undefined],
      ],
    );
    assert.equal(agents.events(first).filter(({ type, block }) => type === 'delta' && block === 'text').length, 3);
    assert.deepEqual(
      agents.payloads('run/changed').map(({ status }) => status),
      ['queued', 'running', 'completed'],
    );
    const pid = await agents.pid(agent);

    const second = await agents.complete(agent, 'banana <<usage 1000 50 30 4000>>');
    assert.match(second.request, /apple/);
    assert.equal(second.sessionId, first.sessionId);
    assert.deepEqual(second.tokens, first.tokens);
    assert.ok(first.costUsd > 0);
    assert.equal(second.costUsd, first.costUsd, "the CLI's total is cumulative, and a run's cost is its own");
    assert.equal(await agents.pid(agent), pid);
    const { sessionId, spentTodayUsd, state } = await agents.get(agent);
    assert.deepEqual([sessionId, spentTodayUsd, state], [first.sessionId, first.costUsd * 2, 'idle']);
    assert.ok((await agents.call('agent/commands', agent)).some(({ name }) => name === 'compact'));

    const third = await agents.complete(agent, 'cherry');
    const newest = await agents.call('run/list', { agent: agent.name, limit: 2 });
    assert.deepEqual(
      newest.map(({ prompt }) => prompt),
      [second.prompt, third.prompt],
    );
  });

  it('gives a watcher who comes mid-run all of the conversation, once', async () => {
    const agent = await agents.create();
    await agents.complete(agent, '<<say earlier-answer>>');
    const run = await agents.send(agent, '<<slow 40 15>>');
    await agents.streaming(run);

    const late = await agents.as('editor');
    const { transcript, events } = await late.call('agent/watch', agent);
    const { text } = await late.ended(run);
    const recorded = transcript ? fs.readFileSync(transcript.path).subarray(0, transcript.end).toString() : '';
    const records = recorded
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    const deltasOnly = [...events, ...late.events(run).filter(({ type }) => type !== 'text')];
    assert.deepEqual(
      [
        ...records.filter(({ type }) => type === 'assistant').map(({ message }) => message.content[0].text),
        ...shown(deltasOnly).flatMap((entry) => (entry.type === 'text' ? entry.text : [])),
      ],
      ['earlier-answer', text],
    );
  });

  it('stops before the first text, in a text, in a tool and in the background, and keeps what was said', async () => {
    const agent = await agents.create({ settings: ALLOW_BASH });
    const started = new Promise((resolve) => agents.client.on('run/changed', (run) => run.startedAt && resolve(run)));
    await agents.send(agent, ENDLESS);
    assert.equal((await agents.call('run/stop', await started)).status, 'stopped');

    const running = await agents.send(agent, `cherry ${ENDLESS}`);
    assert.equal((await agents.call('run/stop', await agents.send(agent, 'never'))).status, 'stopped');
    await agents.streaming(running);
    const [stopped] = await agents.call('agent/stop', agent);
    assert.deepEqual([stopped.runId, stopped.status], [running.runId, 'stopped']);
    assert.match(stopped.text, /^word0 /);

    const work = agents.longTool(agent);
    const run = await agents.send(agent, work.prompt);
    const toolPid = await work.started();
    assert.equal((await agents.call('run/stop', run)).status, 'stopped');
    await waitFor('the tool to end', () => !isAlive(toolPid));

    const task = agents.longTool(agent, { run_in_background: true });
    const { request } = await agents.complete(agent, task.prompt);
    assert.match(request, /cherry/);
    assert.doesNotMatch(request, /"never/);
    const taskPid = await task.started();
    await refuses(agents.call('agent/clear', agent), 'agent-busy', /background tasks/);
    assert.ok(isAlive(taskPid));
    await agents.call('agent/stop', agent);
    await waitFor('the task to end', () => !isAlive(taskPid));
  });

  it('compacts in the same session, and clears into a new one', async () => {
    const agent = await agents.create();
    const first = await agents.complete(agent, 'damson');
    await agents.complete(agent, 'An older CLI does not compact a single turn');
    const compacted = await agents.ended(await agents.call('agent/compact', agent));
    assert.deepEqual([compacted.status, compacted.sessionId], ['completed', first.sessionId]);
    assert.ok(agents.events(compacted).some(({ text }) => /^Conversation compacted/.test(text)));

    await agents.complete(agent, 'elder');
    await agents.complete(agent, '/clear');
    const second = await agents.complete(agent, 'fig');
    assert.doesNotMatch(second.request, /elder/);
    assert.equal((await agents.call('agent/clear', agent)).sessionId, null);
    assert.deepEqual((await agents.call('agent/watch', agent)).transcript, null);
    assert.notEqual(second.sessionId, first.sessionId);
    assert.equal(agents.payloads('agent/reset').length, 2);
  });

  it('remembers after the runner was stopped and the CLI swept its transcript', async () => {
    const agent = await agents.create();
    const first = await agents.complete(agent, 'hazel');
    const { transcript } = await agents.get(agent);
    const pid = await agents.pid(agent);
    await agents.call('runner/stop');
    await agents.client.closed;
    assert.ok(!isAlive(pid));
    fs.rmSync(path.dirname(transcript), { recursive: true });
    await agents.connect();
    await agents.call('agent/watch', agent);
    const kept = (await agents.get(agent)).transcript;
    assert.match(fs.readFileSync(kept, 'utf8'), /hazel/);
    const second = await agents.complete(agent, 'again');
    assert.match(second.request, /hazel/);
    assert.deepEqual([second.sessionId, second.costUsd], [first.sessionId, first.costUsd]);
  });

  it('makes a run of the turn that a background subagent starts, and lets that subagent ask', async () => {
    const agent = await agents.create();
    const prompt = `${tool('Bash', { command: 'touch by-subagent' })}<<then>><<say subagent done>>`;
    const first = await agents.complete(agent, tool('Agent', { description: 'Look', prompt, run_in_background: true }));
    const ask = await agents.ask(agent);
    assert.equal((await agents.get(agent)).state, 'waiting');
    await agents.call('ask/answer', { id: ask.id, decision: 'allow' });

    const runs = await waitFor('a second run', async () => {
      const runs = await agents.call('run/list', { agent: agent.name });
      return runs[1]?.endedAt && runs;
    });
    assert.deepEqual(
      runs.map(({ origin, status }) => [origin, status]),
      [
        ['cli', 'completed'],
        ['background', 'completed'],
      ],
    );
    assert.deepEqual(runs[0].asks, [{ id: ask.id, tool: 'Bash', outcome: 'allow', by: 'cli' }]);
    assert.equal(runs[1].sessionId, first.sessionId);
    const call = shown(agents.events(agent)).find(({ type }) => type === 'tool');
    assert.deepEqual([call.state, call.children[0].name], ['done', 'Bash']);
  });
});
