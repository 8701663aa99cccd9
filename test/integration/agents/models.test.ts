import assert from 'node:assert/strict';
import { ALLOW_BASH, useAgents } from './support';

describe("an agent's model", () => {
  const { box, agents } = useAgents();
  let messages = 0;

  const choose = ({ name }, model) => agents.call('agent/update', { name, model });

  /** The agent has to name this choice, and its next request has to go to a model of this family. */
  async function check(agent, choice, family) {
    const before = await agents.get(agent);
    const { model } = (await agents.complete(agent, `message ${++messages}.`)).body;
    assert.match(model, family);
    assert.deepEqual(
      [before.model, before.fullModel ?? model, (await agents.get(agent)).fullModel],
      [choice, model, model],
    );
  }

  it('follows /model, also in a new process, and any choice after it', async () => {
    const agent = await agents.create({ model: 'sonnet' });
    await check(agent, 'sonnet', /sonnet/);
    await agents.complete(agent, '/model haiku');
    await choose(agent, 'sonnet');
    await check(agent, 'sonnet', /sonnet/);

    await agents.complete(agent, '/model haiku');
    await box.hailtree(['runner', 'stop']);
    await agents.connect();
    await check(agent, 'haiku', /haiku/);
    for (const prompt of ['/model', '/model not a name']) await agents.complete(agent, prompt);
    await check(agent, 'haiku', /haiku/);
    await agents.complete(agent, '/model default');
    await check(agent, null, /opus/);
  });

  it("is not that of the session which it goes on from, and by default its settings'", async () => {
    const first = await agents.create({ model: 'haiku' });
    const { sessionId: fromSession } = await agents.complete(first, 'Remember quince');
    await check(await agents.create({ fromSession, fork: true }), null, /opus/);

    const agent = await agents.create({ fromSession, fork: true, settings: { model: 'sonnet' } });
    await check(agent, null, /sonnet/);
    await choose(agent, 'haiku');
    await check(agent, 'haiku', /haiku/);
    await choose(agent, null);
    await check(agent, null, /sonnet/);
  });

  it('changes while a background task keeps its process', async () => {
    const agent = await agents.create({ settings: ALLOW_BASH });
    const task = agents.longTool(agent, { run_in_background: true });
    await agents.complete(agent, task.prompt);
    await task.started();
    const pid = await agents.pid(agent);
    await choose(agent, 'haiku');
    await check(agent, 'haiku', /haiku/);
    await choose(agent, null);
    await check(agent, null, /opus/);
    assert.equal(await agents.pid(agent), pid);
    task.release();
  });
});
