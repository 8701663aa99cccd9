import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { tool } from '../../support/mock-api';
import { bash, refuses, useAgents, write } from './support';

describe("an agent's asks", () => {
  const { box, agents } = useAgents();
  let agent;

  beforeEach(async () => {
    agent ??= await agents.create();
    await agents.call('agent/watch', agent);
  });

  /** Runs a prompt that asks once, and answers. `told` is the tool's result as the model got it. */
  async function answered(prompt, answer) {
    const sent = await agents.send(agent, prompt);
    const ask = await agents.ask(agent);
    await agents.call('ask/answer', { id: ask.id, ...answer });
    const run = await agents.ended(sent);
    assert.equal(run.status, 'completed', run.error);
    return { ask, run, told: agents.events(run).findLast(({ type }) => type === 'tool-result').output };
  }

  it('go to every surface, and the first answer settles one and is recorded', async () => {
    const [editor, discord] = [await agents.as('editor'), await agents.as('discord')];
    const sent = await agents.send(agent, bash('touch allowed'));
    const ask = await agents.ask(agent);
    const { sessionId, state } = await agents.get(agent);
    assert.deepEqual(
      [state, ask.kind, ask.tool, ask.input, ask.sessionId, ask.runId],
      ['waiting', 'permission', 'Bash', { command: 'touch allowed' }, sessionId, sent.runId],
    );
    assert.deepEqual((await editor.call('agent/watch', agent)).events.at(-1), { type: 'ask', ask });
    assert.ok(!fs.existsSync(path.join(agent.cwd, 'allowed')));

    await discord.call('ask/answer', { id: ask.id, decision: 'allow', user: 'ada' });
    await refuses(editor.call('ask/answer', { id: ask.id, decision: 'deny' }), 'ask-settled', /discord:ada/);
    assert.deepEqual([editor.payloads('ask/opened'), discord.payloads('ask/opened')], [[ask], [ask]]);
    assert.deepEqual((await agents.ended(sent)).asks, [
      { id: ask.id, tool: 'Bash', outcome: 'allow', by: 'discord:ada' },
    ]);
    assert.ok(fs.existsSync(path.join(agent.cwd, 'allowed')));
    await agents.check(agent, [['asked', bash('touch allowed')]]);
  });

  it('tell the model why something was denied', async () => {
    const { told } = await answered(bash('touch denied'), { decision: 'deny', message: 'Use the Makefile.' });
    assert.match(told, /Use the Makefile\./);
    assert.ok(!fs.existsSync(path.join(agent.cwd, 'denied')));
  });

  it("save the suggested rule on Always allow, in the agent's settings and nowhere else", async () => {
    fs.writeFileSync(agent.settingsFile, '{\n  // Mine.\n  "permissions": { "deny": ["WebFetch"] }\n}\n');
    const command = bash('git init "a (b)"');
    const { ask } = await answered(command, { decision: 'always' });
    const saved = fs.readFileSync(agent.settingsFile, 'utf8');
    assert.match(saved, /\/\/ Mine\./);
    assert.deepEqual(JSON.parse(saved.replace('// Mine.', '')).permissions, { deny: ['WebFetch'], allow: ask.rules });
    assert.deepEqual(fs.readdirSync(path.dirname(agent.settingsFile)).sort(), ['hailtree.json', 'settings.json']);

    const pid = await agents.pid(agent);
    await agents.check(agent, [
      ['ran', command],
      ['asked', write(path.join(agent.cwd, 'new.txt'))],
    ]);
    assert.equal(await agents.pid(agent), pid);
    await agents.call('agent/clear', agent);
    await agents.check(agent, [['ran', command]]);
  });

  it('offer no Always allow without a rule, and are withdrawn by Stop', async () => {
    const sent = await agents.send(agent, write(path.join(box.home, 'new.txt')));
    const { id, rules } = await agents.ask(agent);
    assert.deepEqual(rules, []);
    await refuses(agents.call('ask/answer', { id, decision: 'always' }), 'no-rule');
    const { status, asks, costUsd } = await agents.call('run/stop', sent);
    assert.deepEqual([status, asks], ['stopped', [{ id, tool: 'Write', outcome: 'withdrawn', by: null }]]);
    assert.ok(costUsd > 0, 'A turn that is interrupted still tells its cost');
    assert.deepEqual(await agents.call('ask/list'), []);
  });

  it('carry a warning for a dangerous command, and none for an ordinary one', async () => {
    const agent = await agents.create();
    const commands = ['npm test', 'echo $HOME', 'rmdir ~'];
    await agents.check(
      agent,
      commands.map((command) => ['asked', bash(command)]),
    );
    assert.deepEqual(
      agents.payloads('ask/opened').map(({ warning, defaultToNo }) => [warning?.split(' ')[0], defaultToNo]),
      [
        [undefined, false],
        [undefined, false],
        ['Dangerous', true],
      ],
    );
  });

  it('carry the answers to questions, free text among them', async () => {
    const options = ['Red', 'Green'].map((label) => ({ label, description: label }));
    const questions = [
      { question: 'Which colours?', header: 'Colours', options, multiSelect: true },
      { question: 'Which shade?', header: 'Shade', options, multiSelect: false },
    ];
    const answer = { decision: 'allow', choices: [['Red', 'Green'], ['Something dark']] };
    const { ask, told } = await answered(tool('AskUserQuestion', { questions }), answer);
    assert.deepEqual([ask.kind, ask.rules], ['question', []]);
    assert.match(told, /Which colours\?.*Red, Green.*Which shade\?.*Something dark/s);
  });

  it('show a plan, and the agent goes on asking once it is approved', async () => {
    const entered = await agents.complete(agent, tool('EnterPlanMode'));
    const file = /[^\s"`]+[\\/]plans[\\/]+[\w-]+\.md/.exec(entered.request)[0].replaceAll('\\\\', '\\');
    const prompt = `${tool('Write', { file_path: file, content: '# The plan' })}<<then>>${tool('ExitPlanMode')}`;
    const { ask, told } = await answered(prompt, { decision: 'allow' });
    assert.deepEqual([ask.kind, ask.input.plan], ['plan', '# The plan']);
    assert.match(told, /approved/);
    await agents.check(agent, [['asked', write(path.join(agent.cwd, 'planned.txt'))]]);
  });
});
