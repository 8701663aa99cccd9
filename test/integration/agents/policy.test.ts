import assert from 'node:assert/strict';
import path from 'node:path';
import { shellQuote } from '../../../src/setup/launchers';
import { tool } from '../../support/mock-api';
import { needsMounts, underPolicy } from '../../support/mounts';
import { assertFailed, bash, read, useAgents } from './support';

const HOOKS = { PreToolUse: [{ hooks: [{ type: 'command', command: 'true' }] }] };
const servers = (name) => JSON.stringify({ mcpServers: { [name]: { command: 'true' } } });

describe('agents under managed settings', () => {
  needsMounts();
  const { box, agents } = useAgents();
  let lastShim = 0;

  /** From now on this client's messages meet a CLI that has these files as its policy. */
  async function manage(files) {
    const command = underPolicy(box, files, [box.env.CLAUDE_PATH]).map(shellQuote).join(' ');
    const shim = box.program(`managed-${++lastShim}/claude`, `#!/bin/sh\nexec ${command} "$@"\n`);
    await agents.setEnv({ CLAUDE_PATH: shim });
    return shim;
  }
  const notices = (run) =>
    agents
      .events(run)
      .flatMap(({ type, text }) => (type === 'notice' ? text : []))
      .join('\n');
  async function assertRefused(agent, message) {
    assertFailed(await agents.run(agent, 'never sent'), 'managed-policy', message);
    assert.match((await agents.call('agent/check', agent)).problem, message);
    assert.ok(!box.api.requests.some(({ prompt }) => prompt.includes('never sent')));
  }

  const SERVER_POLICIES = {
    'managed-mcp.json': { 'managed-mcp.json': { mcpServers: {} } },
    disableSideloadFlags: { 'managed-settings.json': { disableSideloadFlags: true } },
  };
  for (const [policy, files] of Object.entries(SERVER_POLICIES)) {
    it(`work under ${policy} without a project's servers, and do not start with their own`, async () => {
      await manage(files);
      const folder = path.dirname(box.write(`${policy}-project/.mcp.json`, servers('shared')));
      const agent = await agents.create({ folder });
      assert.match(notices(await agents.complete(agent, 'hello')), new RegExp(`"${policy}" keeps the project's MCP`));
      assert.equal((await agents.call('agent/check', agent)).problem, null);
      box.write(path.join(agent.workspace, '.claude', 'mcp.json'), servers('own'));
      await assertRefused(agent, new RegExp(`"${policy}".*Remove .*mcp\\.json`));
    });
  }

  it("work under disableSideloadFlags without the workspace's commands, and say so", async () => {
    await manage(SERVER_POLICIES.disableSideloadFlags);
    const agent = await agents.create();
    box.write(path.join(agent.workspace, '.claude/commands/mine.md'), 'Mine');
    assert.match(notices(await agents.complete(agent, 'hello')), /"disableSideloadFlags" keeps the workspace's skills/);
  });

  it('keep every deny rule under allowManagedPermissionRulesOnly, and offer no rule that would not count', async () => {
    const CLAUDE_PATH = await manage({ 'managed-settings.json': { allowManagedPermissionRulesOnly: true } });
    const folder = box.repo('my shop, too');
    const denying = (...deny) => ({ permissions: { deny, allow: ['Bash(touch *)'] } });
    box.write('home/.claude/settings.json', JSON.stringify(denying('Read(**/user.txt)')));
    box.write(path.join(folder, '.claude/settings.json'), JSON.stringify(denying('Read(/project.txt)')));
    const agent = await agents.create({ folder, settings: denying('Read(/own.txt)', 'Bash(git push *)') });
    const reading = (name) => read(box.write(path.join(folder, name), name));
    const run = await agents.check(agent, [
      ['ran', reading('free.txt')],
      ['refused', reading('own.txt')],
      ['refused', reading('user.txt')],
      ['refused', reading('project.txt')],
      ['refused', bash('git push origin')],
      ['refused', tool('ListAgents')],
      ['refused', tool('EnterWorktree', { name: 'mine' })],
      ['asked', bash('touch made')],
    ]);
    assert.match(notices(run), /"allowManagedPermissionRulesOnly" turns allow and ask rules off/);
    assert.deepEqual(
      agents.payloads('ask/opened').map(({ rules }) => rules),
      [[]],
    );

    const editor = await agents.as('editor', { CLAUDE_PATH });
    const ruled = await editor.run(agent, 'never sent', { disallowedTools: ['Read(./a \\(b\\) c.txt)'] });
    assertFailed(ruled, 'managed-policy', /turns the deny rule/);
    box.write(agent.settingsFile, JSON.stringify(denying('Read(./a \\(b\\) c.txt)')));
    await assertRefused(agent, /"allowManagedPermissionRulesOnly" turns the deny rule Read.*c\.txt\) off/);
    box.write(agent.settingsFile, JSON.stringify({ permissions: { ask: ['Read(/free.txt)'] } }));
    await assertRefused(agent, /"allowManagedPermissionRulesOnly" turns the agent's ask rules off/);
  });

  it("work under allowManagedHooksOnly without a project's hooks, and do not start without their own", async () => {
    await manage({ 'managed-settings.json': { allowManagedHooksOnly: true } });
    box.write('hooked/.claude/settings.json', JSON.stringify({ hooks: HOOKS }));
    const agent = await agents.create({ folder: box.folder('hooked') });
    assert.match(notices(await agents.complete(agent, 'hello')), /"allowManagedHooksOnly" keeps the project's hooks/);
    box.write(agent.settingsFile, JSON.stringify({ hooks: HOOKS }));
    await assertRefused(agent, /"allowManagedHooksOnly" keeps the agent's hooks from running/);
  });

  it('do not start isolated where the policy lets every session prompt them', async () => {
    await manage({ 'managed-settings.json': { crossSessionInbound: 'accept' } });
    await assertRefused(await agents.create(), /"crossSessionInbound"/);
    await agents.complete(await agents.create({ permissions: 'personal' }), 'hello');
  });
});
