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
  const { box, agents } = useAgents();

  it('streams an answer, and goes on in the same session and process', async () => {
    const agent = await agents.create();
    const first = await agents.complete(agent, 'apple <<think hm>><<say Grüße 世界 🌳>><<usage 1000 50>>');
    assert.equal(first.text, 'Grüße 世界 🌳');
    assert.deepEqual(first.tokens, { input: 1000, output: 50, cacheCreation: 0, cacheRead: 0 });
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

    const second = await agents.complete(agent, 'banana <<usage 1000 50>>');
    assert.match(second.request, /apple/);
    assert.equal(second.sessionId, first.sessionId);
    assert.ok(first.costUsd > 0);
    assert.equal(second.costUsd, first.costUsd, "the CLI's total is cumulative, and a run's cost is its own");
    assert.equal(await agents.pid(agent), pid);
    const { sessionId, spentTodayUsd, state } = await agents.get(agent);
    assert.deepEqual([sessionId, spentTodayUsd, state], [first.sessionId, first.costUsd * 2, 'idle']);
    assert.ok((await agents.call('agent/commands', agent)).some(({ name }) => name === 'compact'));
  });

  it('takes messages one at a time and in order, and runs a repeated key once', async () => {
    const agent = await agents.create();
    const attachments = [{ name: 'slow.bin', base64: Buffer.alloc(2_000_000).toString('base64') }];
    const sent = await Promise.all(
      [0, 1, 2, 1, 3].map((n) =>
        agents.send(agent, `order-${n}`, { key: `key-${n}`, attachments: n ? [] : attachments }),
      ),
    );
    assert.equal(sent[3].runId, sent[1].runId);
    await agents.ended(sent.at(-1));
    const prompts = box.api.requests.flatMap(({ prompt }) => /^order-\d/.exec(prompt) ?? []);
    assert.deepEqual(prompts, ['order-0', 'order-1', 'order-2', 'order-3']);
    const newest = await agents.call('run/list', { agent: agent.name, limit: 2 });
    assert.deepEqual(
      newest.map(({ prompt }) => prompt),
      ['order-2', 'order-3'],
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

  it('stops a turn and its queue, keeps what was said, and can go on', async () => {
    const agent = await agents.create();
    const running = await agents.send(agent, `cherry ${ENDLESS}`);
    const [withdrawn, queued] = [await agents.send(agent, 'never-1'), await agents.send(agent, 'never-2')];
    await agents.streaming(running);
    await refuses(agents.call('agent/clear', agent), 'agent-busy', /stop it first/);
    assert.equal((await agents.call('run/stop', withdrawn)).status, 'stopped');

    const stopped = await agents.call('agent/stop', agent);
    assert.deepEqual(
      stopped.map(({ runId, status }) => [runId, status]),
      [
        [running.runId, 'stopped'],
        [queued.runId, 'stopped'],
      ],
    );
    assert.match(stopped[0].text, /^word0 /);
    const { request } = await agents.complete(agent, 'go on');
    assert.match(request, /cherry/);
    assert.doesNotMatch(request, /never-/);
  });

  it('stops at any moment between the message and its first text', async () => {
    const agent = await agents.create();
    for (const warm of [false, true]) {
      if (warm) await agents.complete(agent, 'warm up');
      const started = new Promise((resolve) => agents.client.on('run/changed', (run) => run.startedAt && resolve(run)));
      const run = await agents.send(agent, ENDLESS);
      await started;
      assert.equal((await agents.call('run/stop', run)).status, 'stopped');
    }
    assert.equal((await agents.complete(agent, '<<say still here>>')).text, 'still here');
  });

  it('ends a running tool on Stop', async () => {
    const agent = await agents.create({ settings: ALLOW_BASH });
    const work = agents.longTool(agent);
    const run = await agents.send(agent, work.prompt);
    const pid = await work.started();
    assert.equal((await agents.call('run/stop', run)).status, 'stopped');
    await waitFor('the tool to end', () => !isAlive(pid));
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
    const third = await agents.complete(agent, 'grape');
    assert.doesNotMatch(third.request, /"fig"/);
    assert.equal(new Set([first.sessionId, second.sessionId, third.sessionId]).size, 3);
    assert.equal(agents.payloads('agent/reset').length, 2);
  });

  it('compacts once for a key that is repeated', async () => {
    const agent = await agents.create();
    await agents.complete(agent, 'something to compact');
    const compact = () => agents.call('agent/compact', { name: agent.name, key: 'once' });
    const first = await agents.ended(await compact());
    assert.deepEqual(await compact(), first);
  });

  it('remembers after the runner was stopped and the CLI swept its transcript', async () => {
    const agent = await agents.create();
    const first = await agents.complete(agent, 'hazel');
    const { transcript } = await agents.get(agent);
    const restart = async () => {
      const pid = await agents.pid(agent);
      await agents.call('runner/stop');
      await agents.client.closed;
      assert.ok(!isAlive(pid));
      fs.rmSync(path.dirname(transcript), { recursive: true });
      await agents.connect();
      await agents.call('agent/watch', agent);
    };
    await restart();
    const kept = (await agents.get(agent)).transcript;
    assert.match(fs.readFileSync(kept, 'utf8'), /hazel/);
    const second = await agents.complete(agent, 'again');
    assert.match(second.request, /hazel/);
    assert.deepEqual([second.sessionId, second.costUsd], [first.sessionId, first.costUsd]);

    await restart();
    fs.rmSync(kept);
    const third = await agents.complete(agent, 'once more');
    assert.notEqual(third.sessionId, first.sessionId);
    assert.ok(agents.events(third).some(({ text }) => /earlier conversation is gone/.test(text)));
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

  it('keeps the process for a background task, and holds a message that needs other rules', async () => {
    const agent = await agents.create({ settings: ALLOW_BASH });
    const task = agents.longTool(agent, { run_in_background: true });
    await agents.complete(agent, task.prompt);
    const taskPid = await task.started();

    fs.writeFileSync(agent.instructionsFile, 'NEW-INSTRUCTIONS');
    const during = await agents.complete(agent, 'meanwhile');
    assert.ok(agents.events(during).some(({ text }) => /once the background tasks have ended/.test(text)));
    await agents.call('agent/update', { name: agent.name, permissions: 'read-only' });
    const held = await agents.send(agent, 'stricter');
    await agents.held(agent, /background tasks/);
    assert.ok(isAlive(taskPid));

    task.release();
    assert.equal((await agents.ended(held)).status, 'completed');
    assert.match(JSON.stringify(box.api.requests.at(-1).body), /NEW-INSTRUCTIONS/);
  });

  it('ends background tasks on Stop', async () => {
    const agent = await agents.create({ settings: ALLOW_BASH });
    const task = agents.longTool(agent, { run_in_background: true });
    await agents.complete(agent, task.prompt);
    const pid = await task.started();
    await agents.call('agent/stop', agent);
    await waitFor('the task to end', () => !isAlive(pid));
  });

  it('runs four agents at once, not counting one that waits on an ask', async () => {
    const asking = await agents.create();
    await agents.send(asking, tool('Bash', { command: 'touch x' }));
    await agents.ask(asking);
    const busy = await Promise.all([1, 2, 3, 4, 5].map(() => agents.create()));
    const runs = await Promise.all(busy.map((agent) => agents.send(agent, '<<say hello>><<slow 2 60000>>')));
    await Promise.all(runs.slice(0, 4).map((run) => agents.streaming(run)));
    assert.equal((await agents.call('run/get', runs[4])).status, 'queued');
    await agents.call('agent/stop', busy[0]);
    await agents.streaming(runs[4]);
    await Promise.all([asking, ...busy].map((agent) => agents.call('agent/delete', agent)));
  });

  it('knows every kind of event that these conversations had', async () => {
    assert.deepEqual(await agents.call('agent/diagnostics'), { unknownEvents: {} });
  });
});
