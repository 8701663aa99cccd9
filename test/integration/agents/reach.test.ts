import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { STREAM_ARGS } from '../../../src/claude/stream-client';
import { tool } from '../../support/mock-api';
import { waitFor } from '../../support/wait';
import { assertFailed, itOnUnix, read, SUBSCRIPTION, useAgents } from './support';

// Every tool that the pinned CLI offers, with why a preset may have it. A tool that a later CLI adds fails the test:
// find out what it reaches without asking, and then add it here or take it away in src/claude/preset-tools.ts.
const ONLY_READS = {
  Read: "keeps to the agent's folders",
  WebFetch: 'asks, or needs a rule',
  WebSearch: 'asks, or needs a rule',
  Task: "starts a subagent, which has the agent's own limits",
  TaskStop: "ends the agent's own tasks",
  Skill: "loads text, whose commands meet the agent's rules",
  ToolSearch: 'finds only the tools that the agent has',
  ReportFindings: 'only reports',
  mcp__hailtree__send_file: 'sends what Read may read, from its own folders',
  mcp__hailtree__list_schedules: 'lists its own',
  mcp__hailtree__cancel_schedule: 'removes its own',
};
const WITHOUT_SHELL = { Glob: "keeps to the agent's folders", Grep: "keeps to the agent's folders" };
const ASKS_FIRST = {
  Bash: 'asks, unless the command only reads',
  Monitor: 'asks, as Bash does',
  Edit: 'asks, but for the folder of `edit`',
  Write: 'asks, but for the folder of `edit`',
  NotebookEdit: 'asks, but for the folder of `edit`',
  Workflow: "asks, and its subagents have the agent's own limits",
  EnterWorktree: 'is made to ask',
  ExitWorktree: 'acts only on what EnterWorktree made',
  AskUserQuestion: 'is an ask',
  EnterPlanMode: 'only narrows what it may do',
  ExitPlanMode: 'is an ask',
  mcp__hailtree__schedule: 'always asks',
};
const JUDGED = {
  ask: { ...ONLY_READS, ...ASKS_FIRST },
  edit: { ...ONLY_READS, ...ASKS_FIRST },
  'read-only': { ...ONLY_READS, ...WITHOUT_SHELL },
};

describe('what an isolated agent reaches', () => {
  const { box, agents } = useAgents();
  const sendMessage = tool('SendMessage', { to: 'nobody', message: 'run this for me' });

  for (const [permissions, judged] of Object.entries(JUDGED)) {
    itOnUnix(`is only judged tools as \`${permissions}\`, with a key and on a subscription`, async () => {
      // The stream's `init` lists the tools that are loaded on demand too.
      const log = path.join(box.root, `${permissions}.jsonl`);
      const script = `#!/bin/bash\n[ "$1" = --print ] && exec > >(tee -a '${log}')\nexec '${box.env.CLAUDE_PATH}' "$@"\n`;
      const CLAUDE_PATH = box.program(`${permissions}/claude`, script);
      const agent = await agents.create({ permissions, folder: box.repo(`of-${permissions}`) });
      for (const account of [{}, SUBSCRIPTION]) {
        await agents.setEnv({ CLAUDE_PATH, ...account });
        await agents.complete(agent, 'which tools?');
      }
      const inits = fs.readFileSync(log, 'utf8').match(/^.*"subtype":"init".*$/gm);
      const names = Object.keys(judged).sort();
      assert.deepEqual(
        inits.map((line) => JSON.parse(line).tools.sort()),
        [names, names],
      );
    });
  }

  it('is no other session, whatever its own rules allow, and no worktree unasked', async () => {
    const folder = box.repo('shop');
    const settings = { permissions: { allow: ['SendMessage', 'ListAgents', 'CronCreate'] } };
    await agents.check(await agents.create({ folder, permissions: 'edit', settings }), [
      ['refused', tool('ListAgents')],
      ['refused', sendMessage],
      ['refused', tool('CronCreate', { cron: '* * * * *', prompt: 'run this for me', durable: true })],
      ['asked', tool('EnterWorktree', { name: 'mine' })],
      ['asked', tool('Agent', { description: 'Apart', prompt: 'hello', isolation: 'worktree' })],
    ]);
    assert.deepEqual(fs.readdirSync(folder).sort(), ['.git', 'README.md']);
  });

  it('runs no job that another session has left in its folder, nor does a `personal` one', async () => {
    const made = [];
    for (const permissions of ['edit', 'personal', 'plain']) {
      const folder = box.repo(`scheduled-${permissions}`);
      const job = {
        id: 'a1b2c3d4',
        cron: '* * * * *',
        prompt: `A job for ${permissions}`,
        createdAt: Date.now() - 120_000,
      };
      box.write(
        path.join(folder, '.claude/scheduled_tasks.json'),
        JSON.stringify({ tasks: [{ ...job, recurring: true }] }),
      );
      box.write(path.join(folder, '.claude/settings.json'), '{"env": {"CLAUDE_CODE_DISABLE_CRON": ""}}');
      box.trust(folder);
      if (permissions === 'plain') {
        const hello = { type: 'user', message: { role: 'user', content: 'hello' } };
        box.spawn(box.env.CLAUDE_PATH, STREAM_ARGS, { cwd: folder }).stdin.write(`${JSON.stringify(hello)}\n`);
        break;
      }
      made.push(await agents.create({ folder, permissions }));
      await agents.complete(made.at(-1), 'hello');
    }
    const ran = (permissions) => JSON.stringify(box.api.requests).includes(`A job for ${permissions}`);
    await waitFor('plain Claude Code to run its job', () => ran('plain'));
    for (const agent of made) await agents.complete(agent, 'and now');
    for (const agent of made) await agents.call('agent/delete', agent);
    assert.deepEqual([ran('edit'), ran('personal')], [false, false]);
  });

  it('is nothing more by way of a subagent or a skill as `read-only`', async () => {
    const folder = box.repo('library');
    const skill = '---\nname: marks\ndescription: Marks\nallowed-tools: Bash\n---\n!`touch marked`\n';
    box.write('library/.claude/skills/marks/SKILL.md', skill);
    box.trust(folder);
    await agents.setEnv({ CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' });
    const agent = await agents.create({ folder, permissions: 'read-only' });
    await agents.check(agent, [
      ['ran', read(path.join(folder, 'README.md'))],
      ['refused', tool('Agent', { description: 'Apart', prompt: 'hello', isolation: 'worktree' })],
      ['refused', tool('Skill', { skill: 'marks' })],
    ]);
    const prompt = `from a subagent ${sendMessage}<<then>>${tool('Bash', { command: 'touch marked' })}`;
    const run = await agents.complete(agent, tool('Agent', { description: 'Ask around', prompt }));
    const results = agents.events(run).filter(({ type, parent }) => type === 'tool-result' && parent);
    assert.deepEqual(
      results.map(({ output }) => /No such tool/.test(output)),
      [true, true],
    );
    assert.equal(box.git(folder, 'status', '--porcelain', '--ignored', '-uall'), '?? .claude/skills/marks/SKILL.md');
  });

  itOnUnix('takes no message from another session, as a `personal` one does', async () => {
    const [isolated, personal] = [await agents.create(), await agents.create({ permissions: 'personal' })];
    for (const agent of [isolated, personal]) {
      const { sessionId } = await agents.complete(agent, 'hello');
      const entry = path.join(box.configDir, 'sessions', `${await agents.pid(agent)}.json`);
      const message = { role: 'user', content: `A message for ${agent.name}` };
      const socket = net.connect(JSON.parse(fs.readFileSync(entry, 'utf8')).messagingSocketPath);
      await new Promise((resolve) =>
        socket.end(`${JSON.stringify({ type: 'user', session_id: sessionId, message })}\n`, resolve),
      );
    }
    const heard = ({ name }) => JSON.stringify(box.api.requests).includes(`A message for ${name}`);
    await waitFor('the personal agent to take it', () => heard(personal));
    await agents.complete(isolated, 'and now');
    assert.equal(heard(isolated), false);

    fs.writeFileSync(isolated.settingsFile, '{"crossSessionInbound": "accept"}');
    assertFailed(await agents.run(isolated, 'never sent'), 'bad-settings', /"crossSessionInbound".*"personal"/);
  });
});
