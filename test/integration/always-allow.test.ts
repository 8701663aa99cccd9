import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { installHook } from '../../src/setup/hook/install';
import { tool } from '../support/mock-api';
import { DIST } from '../support/project';
import { needsTmux, startClaude } from '../support/terminal';
import { waitFor } from '../support/wait';
import { bash, useAgents, write } from './agents/support';

// No two commands get the same rule, so that one session serves for all.
const OFFERED = [
  'npm a',
  'npm b 2>&1 | tail -5',
  'npm c > /dev/null; echo done',
  'cd . && npm d && npm e',
  'npm f < README.md',
  `npm g -m "$(cat <<'EOF'\nif it's “done”; say so\nEOF\n)"`,
  './run.sh "(a)"',
];
/** A terminal suggests no rule for changing files, or does not tell whether that is enough. */
const OFFERED_TO_AGENTS = ['mkdir -p made/here', 'npm h && touch both'];
const NOT_OFFERED = [
  'npm test > test.log',
  'npm i >> test.log 2>&1',
  'npm j | tee test.log',
  'echo text > notes.txt',
  'touch ../outside',
  'touch link/outside',
  'touch .git/protected',
  'rm -f *.tmp',
  'cp -r README.md copy',
  'cd .git && touch inside; cd ..',
  '(npm k)',
  'npm l $(echo nested)',
  'if true; then npm m; fi',
  '[ -f README.md ] && npm n',
  'echo "$HOME" && npm o',
  'npm p; echo é',
  'npm q | tail; A=1 npm r',
  'npm t &',
  'npm u && touch ../outside',
  'npm v; npm w; npm x; npm y; npm z; npm zz',
  'npm guarded',
  'npm s && npm guarded',
];
const SETTINGS = { permissions: { ask: ['Bash(npm guarded *)'] } };

describe('Always allow', () => {
  needsTmux();
  const { box, agents } = useAgents({ each: true });
  const skill = (cwd) => write(path.join(cwd, '.claude/skills/one/SKILL.md'));
  let cwd;

  beforeEach(() => {
    box.program('bin/npm', '#!/bin/sh\necho ok\n');
    cwd = box.repo('project');
    box.program('project/run.sh', '#!/bin/sh\n');
    fs.symlinkSync(box.folder('elsewhere'), path.join(cwd, 'link'));
  });

  /** Takes Always allow wherever it is offered. Gives a function that runs a call, and tells how it was asked about. */
  function answerAll(run) {
    let asks;
    agents.client.on('ask/opened', ({ id, rules }) => {
      asks.push(rules.length > 0 ? 'always' : 'allow');
      void agents.call('ask/answer', { id, decision: asks.at(-1) });
    });
    return async (call) => {
      asks = [];
      await run(call);
      return asks.join() || 'unasked';
    };
  }

  async function assertOffers(outcomeOf, offered, notOffered) {
    const outcomes = [];
    for (const call of notOffered) outcomes.push([call, await outcomeOf(call)]);
    for (const call of offered) outcomes.push([call, await outcomeOf(call), await outcomeOf(call)]);
    assert.deepEqual(outcomes, [
      ...notOffered.map((call) => [call, 'allow']),
      ...offered.map((call) => [call, 'always', 'unasked']),
    ]);
  }

  async function inTerminal() {
    await installHook(box.env, box.configDir, DIST);
    await agents.connect('editor');
    const claude = await startClaude(box, { cwd, args: ['--settings', JSON.stringify(SETTINGS)] });
    let turns = 0;
    return answerAll(async (call) => {
      const prompt = `turn-${++turns}`;
      box.api.script(prompt, `${call}<<then>><<say End of ${prompt}.>>`);
      await claude.submit(prompt);
      await claude.waitForText(`End of ${prompt}.`);
      await claude.waitForStatus('idle');
    });
  }

  it("is offered to an agent only where it stops the next ask, also that of the agent's next process", async () => {
    const agent = await agents.create({ folder: cwd, settings: SETTINGS });
    const outcomeOf = answerAll((call) => agents.complete(agent, call));
    const offered = [...[...OFFERED, ...OFFERED_TO_AGENTS].map(bash), tool('WebSearch', { query: 'carts' })];
    await assertOffers(outcomeOf, offered, [...NOT_OFFERED.map(bash), write(path.join(cwd, 'new.txt')), skill(cwd)]);

    const pid = await agents.pid(agent);
    await agents.call('agent/update', { name: agent.name, model: 'haiku' });
    await agents.call('agent/clear', agent);
    assert.equal(await outcomeOf(offered.join('<<then>>')), 'unasked');
    await waitFor('another process', async () => (await agents.pid(agent)) !== pid);
  });

  it('is offered to a terminal session only where it stops the next ask', async () => {
    const outside = tool('Read', { file_path: box.write('far (away)/notes.txt', 'notes') });
    await assertOffers(await inTerminal(), [...OFFERED.map(bash), outside, skill(cwd)], NOT_OFFERED.map(bash));
  });

  it("is not offered to a terminal session where only an organization's rules count", async () => {
    const outcomeOf = await inTerminal();
    box.write('home/.claude/remote-settings.json', JSON.stringify({ allowManagedPermissionRulesOnly: true }));
    assert.equal(await outcomeOf(bash('npm a')), 'allow');
  });
});
