import assert from 'node:assert/strict';
import path from 'node:path';
import { elicit, FORM_SERVERS, FORM_TOOL, lastFormAnswer, ORDER } from '../../support/forms';
import { tool } from '../../support/mock-api';
import { CLI } from '../../support/project';
import { needsTmux, startPane } from '../../support/terminal';
import { eventually, waitFor } from '../../support/wait';
import { useAgents } from './support';

describe("the forms of an agent's MCP server", () => {
  const { box, agents } = useAgents();
  let agent;

  beforeEach(async () => {
    agent ??= await agents.create({ settings: { permissions: { allow: [FORM_TOOL] } } });
    box.write(path.join(agent.workspace, '.claude', 'mcp.json'), JSON.stringify(FORM_SERVERS));
    await agents.call('agent/watch', agent);
  });

  it('are withdrawn when the turn is stopped', async () => {
    const sent = await agents.send(agent, elicit(ORDER));
    const { kind, tool } = await agents.ask(agent);
    assert.deepEqual([kind, tool, (await agents.get(agent)).state], ['form', 'mcp__forms', 'waiting']);
    await agents.call('run/stop', sent);
    assert.equal((await agents.ended(sent)).status, 'stopped');
    assert.deepEqual(await agents.call('ask/list'), []);
  });

  it("outlast the turn if they are a background subagent's", async () => {
    const task = { description: 'Order', prompt: elicit({ type: 'object', properties: {} }), run_in_background: true };
    const slowly = `${tool('Agent', task)}<<then>>${tool('Bash', { command: 'touch gate' })}`;
    const sent = await agents.send(agent, slowly);
    const open = async (kind) => (await agents.call('ask/list')).find((ask) => ask.kind === kind);
    const [form, gate] = await Promise.all(['form', 'permission'].map((kind) => waitFor(kind, () => open(kind))));
    await agents.call('ask/answer', { id: gate.id, decision: 'allow' });
    await agents.ended(sent);
    await agents.call('ask/answer', { id: form.id, decision: 'allow' });
    await eventually(() => assert.deepEqual(lastFormAnswer(box.api), { action: 'accept', content: {} }));
  });

  describe('on a terminal', () => {
    needsTmux();

    it('are put to the person, who corrects a bad value and keeps the others', async () => {
      box.api.script('Order', elicit(ORDER));
      const pane = startPane(box, [process.execPath, CLI, 'run', agent.name, 'Order']);
      async function reply(question, text) {
        await waitFor(`${question}`, () => question.test(pane.screen().trimEnd()));
        if (text) pane.type(text);
        pane.keys('Enter');
      }
      async function fillIn(lines) {
        await reply(/deny:$/, 'y');
        for (const name of Object.keys(ORDER.properties)) {
          await reply(new RegExp(`\\n${name} \\(.*(\\n {2}.*)*\\n.*>$`), lines[name]);
        }
      }
      await fillIn({ email: 'ada@example.com', count: 'many', size: 'small', extras: 'ham, leek', express: '-' });
      await pane.waitForText('"count" takes a whole number from 1 to 10.');
      await fillIn({ count: '3' });
      const content = { email: 'ada@example.com', count: 3, size: 's', extras: ['ham', 'leek'] };
      await eventually(() => assert.deepEqual(lastFormAnswer(box.api), { action: 'accept', content }));
    });
  });
});
