import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { isAlive } from '../../support/processes';
import { PROJECT } from '../../support/project';
import { waitFor } from '../../support/wait';
import { assertFailed, bash, itOnUnix, read, refuses, useAgents, write } from './support';

const hook = (command) => ({ UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] });

/** An MCP server with the one tool `ping`. */
const MCP_SERVER = `
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = method === 'initialize'
    ? { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'test', version: '1' } }
    : { tools: [{ name: 'ping', inputSchema: { type: 'object' } }] };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
});`;

describe("an agent's permissions", () => {
  const { box, agents } = useAgents();
  const inside = (agent, name) => path.join(agent.cwd, name);
  const outside = () => box.write('elsewhere/outside.txt', 'OUTSIDE');
  const servers = (name) => ({
    mcpServers: { [name]: { command: process.execPath, args: [box.write('mcp.js', MCP_SERVER)] } },
  });

  // This user allows everything, everywhere, and forbids one file.
  before(() => {
    const allow = ['Bash', 'Read', 'Edit', 'Write'];
    const permissions = {
      allow,
      deny: ['Read(**/forbidden.txt)'],
      defaultMode: 'acceptEdits',
      additionalDirectories: [box.root],
    };
    box.write('home/.claude/settings.json', JSON.stringify({ permissions, hooks: hook('echo HOOK-USER') }));
    const config = path.join(box.configDir, '.claude.json');
    box.write(config, JSON.stringify({ ...JSON.parse(fs.readFileSync(config, 'utf8')), ...servers('user') }));
  });

  it("asks as `ask`, whatever the user's own settings allow, and keeps to what they forbid", async () => {
    const agent = await agents.create();
    const { request } = await agents.check(agent, [
      ['ran', read(box.write(inside(agent, 'notes.txt'), 'notes'))],
      ['asked', bash('touch made')],
      ['asked', write(inside(agent, 'new.txt'))],
      ['refused', read(outside())],
      ['asked', bash(`cat '${outside().replaceAll(path.sep, '/')}'`)],
      ['refused', read(box.write(inside(agent, 'forbidden.txt'), 'forbidden'))],
    ]);
    assert.doesNotMatch(request, /HOOK-USER|mcp__user|OUTSIDE/);
  });

  it('edits its folder as `edit`, but not what can run code, and is `read-only` after a change', async () => {
    const agent = await agents.create({ permissions: 'edit' });
    await agents.check(agent, [
      ['ran', write(inside(agent, 'new.txt'))],
      ['asked', bash('git init')],
      ['asked', write(path.join(box.home, 'new.txt'))],
      ['asked', write(inside(agent, '.claude/mcp.json'))],
      ['asked', write(inside(agent, '.claude/hooks/guard.sh'))],
    ]);

    fs.writeFileSync(agent.settingsFile, JSON.stringify({ permissions: { allow: ['Bash', 'Write'] } }));
    await agents.call('agent/update', { name: agent.name, permissions: 'read-only' });
    const { body } = await agents.check(agent, [
      ['ran', read(inside(agent, 'new.txt'))],
      ['refused', bash('touch made')],
      ['refused', write(inside(agent, 'other.txt'))],
      ['refused', read(outside())],
    ]);
    assert.ok(
      body.tools.some(({ name }) => name === 'Grep'),
      'it can still search',
    );
  });

  it("has the user's own rules, hooks and servers as `personal`", async () => {
    const agent = await agents.create({ permissions: 'personal' });
    const { request } = await agents.check(agent, [
      ['ran', bash('git init')],
      ['ran', read(outside())],
    ]);
    assert.match(request, /HOOK-USER/);
    assert.match(request, /mcp__user__ping/);
  });

  it("loads a project's shared configuration and its own, but not the user's local one", async () => {
    const folder = box.repo('project');
    const shared = { permissions: { deny: ['Bash(git tag *)'] }, hooks: hook('echo HOOK-PROJECT') };
    box.write('project/.claude/settings.json', JSON.stringify(shared));
    box.write('project/.claude/settings.local.json', JSON.stringify({ permissions: { allow: ['Bash'] } }));
    box.write('project/.mcp.json', JSON.stringify(servers('project')));
    box.trust(folder);
    const agent = await agents.create({ folder });
    box.write(path.join(agent.workspace, '.claude', 'mcp.json'), JSON.stringify(servers('own')));
    const { request } = await agents.check(agent, [
      ['asked', bash('touch made')],
      ['refused', bash('git tag one')],
      ['refused', read(agent.instructionsFile)],
    ]);
    assert.deepEqual([...new Set(request.match(/HOOK-[A-Z]+|mcp__\w+__ping/g))].sort(), [
      'HOOK-PROJECT',
      'mcp__own__ping',
      'mcp__project__ping',
    ]);
  });

  it("does not take the user's settings for a project's when it works in the home folder", async () => {
    box.trust(box.home);
    await agents.check(await agents.create({ folder: box.home }), [['asked', bash('touch made')]]);
  });

  it('follows its settings file, saved as UTF-16 with comments, from the next message on', async () => {
    const agent = await agents.create();
    await agents.check(agent, [['asked', write(inside(agent, 'one.txt'))]]);
    const settings = `{
      // By hand.
      "permissions": {
        "defaultMode": "acceptEdits",
        "allow": ["Bash(git *)",],
        "ask": ["Bash(git tag *)"],
        "deny": ["Bash(git push *)"],
        "additionalDirectories": [${JSON.stringify(path.dirname(outside()))}],
      },
      "hooks": ${JSON.stringify(hook('echo HOOK-OWN'))},
    }`;
    fs.writeFileSync(agent.settingsFile, Buffer.from(`\uFEFF${settings.replaceAll('\n', '\r\n')}`, 'utf16le'));
    const { request } = await agents.check(agent, [
      ['ran', write(inside(agent, 'one.txt'))],
      ['ran', bash('git init')],
      ['asked', bash('git tag one')],
      ['refused', bash('git push origin')],
      ['ran', read(outside())],
    ]);
    assert.match(request, /HOOK-OWN/);
  });

  it("does not start on a project's settings that would sweep history away, or that the CLI ignores", async () => {
    const folder = box.folder('careless');
    const agent = await agents.create({ folder });
    const cases = [
      ['{"cleanupPeriodDays": 1}', /"cleanupPeriodDays" is below your own 30/],
      ['{"permissions": {"deny": ["Read(./a)",]}}', /ignores all of it/],
      ['{"model": 5, "permissions": {"deny": ["Read(./a)"]}}', /ignores all of it.*"model"/],
    ];
    for (const [text, message] of cases) {
      const file = box.write('careless/.claude/settings.json', text);
      const run = await agents.run(agent, 'never sent');
      assertFailed(run, 'bad-settings', message);
      assert.ok(run.error.startsWith(file));
    }
    box.write('careless/.claude/settings.json', '{"cleanupPeriodDays": 365, "disabledMcpjsonServers": ["off"]}');
    box.write(
      'careless/.mcp.json',
      JSON.stringify({ mcpServers: { ...servers('on').mcpServers, ...servers('off').mcpServers } }),
    );
    const { request } = await agents.complete(agent, 'sent at last');
    assert.deepEqual([request.includes('mcp__on'), request.includes('mcp__off')], [true, false]);
  });

  const refusedSettings = [
    ['{"permissions": {"deny": ["Bash"]}', /not valid JSON .* line 1/],
    ['{"cleanupPeriodDays": 1}', /"cleanupPeriodDays"/],
    ['{"permissions": {"defaultMode": "bypassPermissions"}}', /"permissions.defaultMode"/],
    ['{"permissions": {"deny": ["Bash(rm *"]}}', /"Bash\(rm \*" in "permissions.deny"|"permissions.deny.*Bash\(rm/],
    ['{"env": 5}', /"env"/],
    ['{"hooks": {"BeforeTool": [{"hooks": [{"type": "command", "command": "true"}]}]}}', /"hooks.BeforeTool"/],
  ] as const;
  for (const [text, message] of refusedSettings) {
    it(`does not start with the settings ${text}`, async () => {
      const agent = await agents.create();
      fs.writeFileSync(agent.settingsFile, text);
      const run = await agents.run(agent, 'never sent');
      assertFailed(run, 'bad-settings', message);
      assert.ok(run.error.includes(agent.settingsFile));
      assert.ok(!box.api.requests.some(({ prompt }) => prompt === 'never sent'));
    });
  }

  it('has its settings checked for the doctor, without running a hook or calling the model', async () => {
    const trace = path.join(box.root, 'hook-ran');
    const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: `touch "${trace}"` }] }] };
    const [good, bad] = [await agents.create({ settings: { hooks } }), await agents.create({ settings: { env: 5 } })];
    const calls = box.api.requests.filter(({ method }) => method === 'POST').length;
    const [first, second] = await Promise.all([good, bad].map((agent) => agents.call('agent/check', agent)));
    assert.equal(first.problem, null);
    assert.match(second.problem, /"env"/);
    assert.ok(!fs.existsSync(trace));
    assert.equal(box.api.requests.filter(({ method }) => method === 'POST').length, calls);
  });

  it("keeps a run's own rules to that run", async () => {
    const agent = await agents.create();
    const notes = box.write(inside(agent, 'notes.txt'), 'notes');
    await refuses(agents.send(agent, 'hello', { allowedTools: ['Bash(git *'] }), 'usage', /not a permission rule/);
    const rules = { allowedTools: ['Bash(git init), Glob'], disallowedTools: ['Read'] };
    const first = agents.check(
      agent,
      [
        ['ran', bash('git init')],
        ['refused', read(notes)],
      ],
      rules,
    );
    const pid = await waitFor('its process', () => agents.pid(agent));
    await first;
    await waitFor('the process with those rules to end', () => !isAlive(pid));
    await agents.check(agent, [
      ['asked', bash('git init')],
      ['ran', read(notes)],
    ]);
  });

  it('takes text from Discord as it is, and keeps mentions from the shell inside its folders', async () => {
    const agent = await agents.create();
    box.write(inside(agent, 'notes.txt'), 'INLINED');
    const discord = await agents.as('discord');
    assert.doesNotMatch((await discord.complete(agent, 'see @notes.txt')).request, /INLINED/);
    const command = await discord.complete(agent, '/clear');
    assert.deepEqual([command.origin, command.text], ['discord', 'ok']);
    const { request } = await agents.complete(agent, `--version @notes.txt @${outside()}`);
    assert.match(request, /INLINED/);
    assert.doesNotMatch(request, /OUTSIDE/);
  });

  itOnUnix('behaves as the example in the manual says', async () => {
    const manual = fs.readFileSync(path.join(PROJECT, 'docs', 'agents.md'), 'utf8');
    const example = /^## Example.*?(?=^## )/ms.exec(manual)[0];
    const folder = box.repo('shop');
    box.write('shop/.env', 'KEY=1');
    box.write('shop/docs/old.md', '# Old\n');
    const agent = await agents.create({ folder });
    for (const [, name, text] of example.matchAll(/`(\.claude\/[^`]+)`[^`]*?:\n\n```\w+\n(.*?)```/gs)) {
      box.write(path.join(agent.workspace, name), text);
    }
    const results = { Runs: 'ran', Asks: 'asked', Refused: 'refused' };
    const calls = { Run: bash, Read: (file) => read(inside(agent, file)), Write: (file) => write(inside(agent, file)) };
    const table = [...example.matchAll(/^\| (Run|Read|Write) `(.+?)` +\| (\w+)/gm)];
    assert.ok(table.length >= 6);
    const { outputs } = await agents.check(
      agent,
      table.map(([, verb, what, result]) => [results[result], calls[verb](what)]),
    );
    assert.ok(outputs.some((output) => output.includes('Commit on a branch')));
  });
});
