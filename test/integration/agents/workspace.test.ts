import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { tool } from '../../support/mock-api';
import { waitFor } from '../../support/wait';
import { assertFailed, itOnUnix, read, useAgents, write } from './support';

const withFront = (fields, body) => `---\n${fields}\n---\n${body}\n`;
const partsOf = (owner) => ({
  'skills/deploy/SKILL.md': withFront(`name: deploy\ndescription: ${owner}-skill`, `${owner}-steps $ARGUMENTS`),
  'skills/deploy/notes.txt': `${owner}-notes`,
  [`commands/${owner}.md`]: withFront(`description: ${owner}-command`, `${owner}-orders $ARGUMENTS`),
  'agents/critic.md': withFront(`name: critic\ndescription: ${owner}-subagent`, `${owner}-role`),
  'rules/deep/style.md': `${owner}-rule`,
});

describe("an agent's workspace", () => {
  const { box, agents } = useAgents();
  const fill = (folder, files) =>
    Object.entries(files).forEach(([name, text]) => box.write(path.join(folder, name), text as string));
  const lastRequest = () => JSON.stringify(box.api.requests.at(-1).body);
  const notices = (run) => agents.events(run).flatMap(({ type, text }) => (type === 'notice' ? text : []));
  const found = (owner, request) => [...new Set(request.match(new RegExp(`(?<=${owner}-)[a-z]+`, 'g')))].sort();
  before(() => {
    for (const folder of [box.configDir, path.join(box.paths.home, '.claude')])
      fill(folder, { ...partsOf('theirs'), 'CLAUDE.md': 'theirs-memory' });
    box.write('home/private.md', 'theirs-private');
  });

  for (const place of ['its workspace', 'a folder']) {
    itOnUnix(`is loaded whole in ${place}, with nothing of the user's`, async () => {
      const agent = await agents.create({
        permissions: 'edit',
        ...(place === 'a folder' && { folder: box.repo('shop') }),
      });
      fill(path.join(agent.workspace, '.claude'), partsOf('mine'));
      fill(agent.workspace, {
        'CLAUDE.md':
          'Read @docs/a\\ b.md, not `@code.md` nor @~/private.md or @link.md.\n```\n@code.md\n```\nWrite to me@example.org.',
        'docs/a b.md': Buffer.from('\ufeffmine-import\r\n@../CLAUDE.md @two.md', 'utf16le'),
        'docs/two.md': 'mine-nested',
        'code.md': 'mine-code',
      });
      fs.symlinkSync(path.join(box.home, 'private.md'), path.join(agent.workspace, 'link.md'));
      const first = await agents.complete(agent, 'hello');
      assert.deepEqual(found('mine', first.request), ['command', 'import', 'nested', 'rule', 'skill', 'subagent']);
      assert.match(notices(first).join('\n'), /@~\/private\.md in CLAUDE\.md is not imported[^]*@link\.md/);

      await agents.run(agent, '/deploy to staging');
      assert.match(lastRequest(), /mine-steps to staging/);
      const skill = /Base directory for this skill: ([^\\]+)/.exec(lastRequest())[1];
      await agents.check(agent, [
        ['ran', read(path.join(skill, 'notes.txt'))],
        ['asked', write(path.join(skill, 'more.md'))],
        ['refused', read(path.join(skill, '../../../settings.json'))],
      ]);
      await agents.run(
        agent,
        tool('Agent', { description: 'Judge', prompt: 'judge', subagent_type: 'workspace:critic' }),
      );
      await waitFor('the subagent', () => JSON.stringify(box.api.requests.slice(-4)).includes('mine-role'));
      assert.deepEqual(found('theirs', JSON.stringify(box.api.requests)), []);
    });
  }

  it('gives the next message a new or edited command', async () => {
    const agent = await agents.create();
    await agents.complete(agent, 'hello');
    for (const text of ['first draft', 'the second draft']) {
      fill(agent.workspace, { '.claude/commands/git/sync.md': text });
      await agents.run(agent, '/git:sync');
      assert.ok(lastRequest().includes(text));
    }
  });

  it('takes files as people save them, and says what it leaves out', async () => {
    const agent = await agents.create({ settings: { permissions: { deny: ['Agent(banned)'] } } });
    const wide = (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
    const subagent = (name, more) => withFront(`name: ${name}\ndescription: saved-${name}\n${more}`, 'Work');
    fill(agent.workspace, { 'CLAUDE.md': 'Our logo is @logo.png', 'logo.png': Buffer.from([0x89, 0xff, 0]) });
    fill(path.join(agent.workspace, '.claude'), {
      'commands/wide.md': wide(withFront('description: saved-command', 'Größe')),
      'agents/reader.md': wide(subagent('reader', 'tools: Read')),
      'agents/guarded.md': subagent('guarded', 'hooks:\n  PreToolUse: []'),
      'agents/banned.md': subagent('banned', ''),
      'skills/wide/SKILL.md': wide(withFront('description: saved-wide', 'Steps')),
      'skills/marked/SKILL.md': `\ufeff${withFront('description: saved-marked', 'Steps')}`,
    });
    const run = await agents.complete(agent, 'hello');
    assert.deepEqual(found('saved', run.request), ['command', 'marked', 'reader']);
    assert.match(run.request, /saved-reader \(Tools: Read\)/);
    assert.match(
      notices(run).join('\n'),
      /@logo\.png is not imported.*\n.*guarded\.md is not loaded.*"hooks".*\n.*SKILL\.md is not loaded.*UTF-16/,
    );
    await agents.run(agent, '/wide');
    assert.match(lastRequest(), /Größe/);
  });

  it('cannot import what the agent may not read', async () => {
    const agent = await agents.create({ settings: { permissions: { deny: ['Read(/.env)'] } } });
    fill(agent.workspace, { 'CLAUDE.md': '@.env', '.env': 'hidden-value' });
    assertFailed(await agents.run(agent, 'hello'), 'bad-settings', /imports .*\.env, which the agent may not read/);
    assert.ok(!JSON.stringify(box.api.requests).includes('hidden-value'));
  });

  it("lets a surface of mere words run the agent's own commands, and nothing else", async () => {
    const folder = box.repo('own');
    fill(folder, { '.claude/commands/ours.md': 'ours-orders $ARGUMENTS', 'data.txt': 'file-content' });
    const agent = await agents.create({ folder, settings: { permissions: { allow: ['Bash'] } } });
    fill(path.join(agent.workspace, '.claude'), partsOf('mine'));
    const phone = await agents.as('discord');
    const say = async (prompt, ownCommands = true) => agents.ended(await phone.send(agent, prompt, { ownCommands }));
    const { sessionId } = await say('/mine now', false);
    assert.doesNotMatch(lastRequest(), /mine-orders/);
    await say('/mine @data.txt !`touch ran` and\n```!\ntouch ran\n```');
    await say('/ours too');
    assert.match(lastRequest(), /mine-orders[^]*ours-orders too/);
    assert.deepEqual([lastRequest().includes('file-content'), fs.existsSync(path.join(folder, 'ran'))], [false, false]);
    for (const builtIn of ['/clear', '/reset', '/model haiku', '/simplify']) {
      const run = await say(builtIn);
      assert.deepEqual([box.api.requests.at(-1).prompt.trim(), run.sessionId], [builtIn, sessionId]);
      assert.match(notices(run).join(), /passed on as words/);
    }
  });

  itOnUnix('has an MCP server that fails to start reported in the run, and by the doctor', async () => {
    const agent = await agents.create();
    const mcpServers = { gone: { command: '/no/such/program' }, dies: { command: 'sh', args: ['-c', 'exit 3'] } };
    fill(agent.workspace, { '.claude/mcp.json': JSON.stringify({ mcpServers }) });
    const run = await agents.complete(agent, 'hello');
    assert.deepEqual(
      notices(run)
        .map((text) => /server "(\w+)" failed to start/.exec(text)[1])
        .sort(),
      ['dies', 'gone'],
    );
    const { findings } = JSON.parse((await box.hailtree(['doctor', '--json'])).stdout);
    const failed = findings.filter(({ code }) => code === 'mcp-server-failed').map(({ message }) => message);
    assert.match(failed.sort().join('\n'), /"dies" failed to start \(.+\n.*"gone" failed to start \(ENOENT/);
  });
});
