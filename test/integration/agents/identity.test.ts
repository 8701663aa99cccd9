import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { projectDir } from '../../../src/claude/config-dir';
import { isAlive } from '../../support/processes';
import { ALLOW_BASH, bash, itOnUnix, read, refuses, useAgents, write } from './support';

const markers = (request) => [...new Set(request.match(/MARK-[A-Z-]+/g))].sort();

describe("an agent's identity and place", () => {
  const { box, agents } = useAgents();
  let repo;

  before(() => {
    repo = box.repo('home/shop');
    box.write('home/shop/CLAUDE.md', 'MARK-PROJECT');
    box.write('home/shop/src/index.js', '');
    box.git(repo, 'add', '.');
    box.git(repo, 'commit', '-qm', 'Add instructions');
    box.write('home/shop/.git/info/exclude', 'CLAUDE.local.md\nworkspaces\n');
    box.write('home/shop/CLAUDE.local.md', 'MARK-LOCAL');
    box.write('home/.claude/CLAUDE.md', 'MARK-USER');
    box.write('home/.claude/rules/style.md', 'MARK-USER-RULE');
    box.write(path.join(projectDir(box.configDir, repo), 'memory', 'MEMORY.md'), 'MARK-USER-MEMORY');
  });

  it('gives it a private workspace, and refuses a name or a path that is taken', async () => {
    const agent = await agents.create({ name: 'Code Prüfer', instructions: 'Review.' });
    assert.deepEqual(
      [agent.name, agent.workspace, agent.cwd, agent.sessionId],
      ['code-prufer', path.join(box.paths.workspaces, 'code-prufer'), agent.workspace, null],
    );
    assert.deepEqual(fs.readdirSync(agent.workspace).sort(), ['.claude', '.inbox', 'CLAUDE.md']);
    assert.equal(fs.readFileSync(agent.instructionsFile, 'utf8'), 'Review.\n');
    assert.match(JSON.parse(fs.readFileSync(agent.settingsFile, 'utf8')).$schema, /claude-code-settings/);
    if (process.platform !== 'win32') assert.equal(fs.statSync(agent.workspace).mode & 0o777, 0o700);

    await refuses(agents.create({ name: 'CODE PRUFER' }), 'agent-exists');
    await refuses(agents.create({ name: '../up' }), 'bad-name');
    const mine = box.write(path.join(box.paths.workspaces, 'taken', 'mine.txt'), 'mine');
    await refuses(agents.create({ name: 'taken' }), 'workspace-exists', /move that folder away/);
    assert.deepEqual(fs.readdirSync(path.dirname(mine)), ['mine.txt']);
    const twins = await Promise.allSettled([agents.create({ name: 'twin' }), agents.create({ name: 'twin' })]);
    assert.deepEqual(
      twins.map(({ reason }) => reason?.code),
      [undefined, 'agent-exists'],
    );
  });

  it('leaves nothing behind when it cannot be made', async () => {
    const name = 'unmade';
    await refuses(agents.create({ name, folder: box.folder('plain'), worktree: true }), 'not-a-repository');
    await refuses(agents.create({ name, folder: path.join(box.root, 'nowhere') }), 'bad-folder', /does not exist/);
    await refuses(agents.create({ name, folder: path.join(repo, 'README.md') }), 'bad-folder', /not a folder/);
    await refuses(agents.create({ name, worktree: true }), 'usage', /repository's folder/);
    await refuses(agents.create({ name, model: 'a & b' }), 'usage', /not a model's name/);
    await refuses(agents.create({ name, dailyBudgetUsd: -1 }), 'usage', /above zero/);
    await refuses(agents.create({ name, instructions: 'x'.repeat(3_000_000) }), 'too-large', /2 MB/);
    await agents.setEnv({ HAILTREE_WORKSPACE_ROOT: path.join(repo, 'README.md') });
    await refuses(agents.create({ name }), 'bad-workspace-root', /HAILTREE_WORKSPACE_ROOT/);
    assert.ok(!fs.existsSync(path.join(box.paths.workspaces, name)));
    await refuses(agents.get({ name }), 'agent-not-found');
  });

  it('has only its own instructions and memory, even in a workspace inside a repository', async () => {
    await agents.setEnv({ HAILTREE_WORKSPACE_ROOT: '~/shop/workspaces' });
    const agent = await agents.create({ instructions: 'MARK-OWN' });
    assert.equal(agent.workspace, path.join(repo, 'workspaces', agent.name));
    const memory = box.write(path.join(box.paths.home, 'memory', agent.name, 'MEMORY.md'), 'MARK-OWN-MEMORY');
    const note = path.join(path.dirname(memory), 'note.md');
    const { request } = await agents.check(agent, [
      ['ran', write(note)],
      ['ran', read(agent.settingsFile)],
    ]);
    assert.deepEqual(markers(request), ['MARK-OWN', 'MARK-OWN-MEMORY']);
    assert.equal(request.match(/MARK-OWN\b(?!-)/g).length, 1);
  });

  it('takes up edited instructions and another model with the next message, and still remembers', async () => {
    const agent = await agents.create({ instructions: 'MARK-BEFORE' });
    await agents.complete(agent, 'quince');
    const pid = await agents.pid(agent);
    const text = 'MARK-AFTER Grüße\r\n世界 <a> & "b"';
    fs.writeFileSync(agent.instructionsFile, Buffer.from(`\uFEFF${text}\r\n`, 'utf16le'));
    await agents.call('agent/update', { name: agent.name, model: 'haiku' });
    const { body, request } = await agents.complete(agent, 'and now');
    assert.deepEqual(markers(request), ['MARK-AFTER']);
    assert.ok(body.system.some((block) => block.text.includes(text.replace('\r', ''))));
    assert.match(body.model, /haiku/);
    assert.match(request, /quince/);
    assert.ok(!isAlive(pid));
  });

  it('goes back to the default model in the same conversation, and gives a fork its own name', async () => {
    const agent = await agents.create();
    const usual = (await agents.complete(agent, 'by default')).body.model;
    await agents.call('agent/update', { name: agent.name, model: 'haiku' });
    assert.match((await agents.complete(agent, 'with another')).body.model, /haiku/);
    await agents.call('agent/update', { name: agent.name, model: null });
    assert.equal((await agents.complete(agent, 'as before')).body.model, usual);
    const fork = await agents.call('agent/fork', { name: agent.name, newName: 'second-self' });
    assert.equal(fs.readFileSync(fork.instructionsFile, 'utf8'), 'You are the agent "second-self".\n');
  });

  it("takes a shell's relative paths from that shell's folder", async () => {
    const cwd = box.folder('relative');
    const env = { HAILTREE_WORKSPACE_ROOT: 'here', CLAUDE_CONFIG_DIR: path.relative(cwd, box.configDir) };
    const { workspace, configDir } = await box.json(['agent', 'create', 'nearby'], { cwd, env });
    assert.deepEqual([workspace, configDir], [path.join(cwd, 'here', 'nearby'), box.configDir]);
  });

  it("works in a user's folder with the project's instructions, and writes nothing there", async () => {
    await refuses(agents.create({ folder: repo, trust: false }), 'folder-not-trusted', /agree to that once/);
    const before = box.git(repo, 'status', '--porcelain', '--ignored');
    const agent = await agents.create({ folder: repo, instructions: 'MARK-OWN' });
    const { request } = await agents.complete(agent, 'in the folder');
    assert.deepEqual(markers(request), ['MARK-OWN', 'MARK-PROJECT']);
    assert.deepEqual([agent.place, agent.cwd], ['folder', repo]);
    assert.equal(box.git(repo, 'status', '--porcelain', '--ignored'), before);

    await agents.create({ folder: path.join(repo, 'src'), trust: false });
    await refuses(agents.create({ folder: box.folder('home/shop-two'), trust: false }), 'folder-not-trusted');
  });

  it("works in a worktree on its own branch, without the repository's memory", async () => {
    const agent = await agents.create({ folder: path.join(repo, 'src'), worktree: true, permissions: 'edit' });
    assert.equal(agent.cwd, path.join(box.paths.home, 'worktrees', agent.name, 'src'));
    assert.equal(box.git(agent.cwd, 'branch', '--show-current'), `hailtree/${agent.name}`);
    const { request } = await agents.check(agent, [
      ['ran', write(path.join(agent.cwd, 'new.js'))],
      ['asked', write(path.join(repo, 'src', 'new.js'))],
    ]);
    assert.deepEqual(markers(request), ['MARK-PROJECT']);
    assert.equal(box.git(repo, 'status', '--porcelain'), '');
  });

  it("loads all that the user's terminal loads as `personal`, which Discord cannot choose", async () => {
    const agent = await agents.create({ folder: repo, permissions: 'personal', instructions: 'MARK-OWN' });
    const { request } = await agents.complete(agent, 'personally');
    const all = ['MARK-LOCAL', 'MARK-OWN', 'MARK-PROJECT', 'MARK-USER', 'MARK-USER-MEMORY', 'MARK-USER-RULE'];
    assert.deepEqual(markers(request), all);

    const discord = await agents.as('discord');
    await refuses(discord.create({ permissions: 'personal', trust: false }), 'not-from-discord');
    await refuses(discord.call('agent/update', { name: 'twin', permissions: 'personal' }), 'not-from-discord');
    await refuses(discord.create({ folder: box.folder('unseen'), trust: true }), 'not-from-discord');
    await refuses(discord.send(agent, 'hello', { allowedTools: ['Bash'] }), 'not-from-discord');
  });

  it('has few tools and its instructions when it is bare', async () => {
    const agent = await agents.create({ bare: true, instructions: 'MARK-OWN' });
    const { body, request } = await agents.complete(agent, 'barely');
    assert.deepEqual(markers(request), ['MARK-OWN']);
    assert.ok(!body.tools.some(({ name }) => name === 'Agent'));
  });

  itOnUnix('works below paths with spaces, quotes, brackets, other scripts and links', async () => {
    const odd = `it's a "[長い]" (ünï) $HOME & co`;
    const folder = box.folder(`real/${odd}`);
    fs.symlinkSync(folder, path.join(box.root, 'link'));
    fs.symlinkSync(box.folder(`real/${odd} spaces`), path.join(box.home, 'spaces'));
    await agents.setEnv({ HAILTREE_WORKSPACE_ROOT: '"~/spaces"' });
    const settings = { permissions: { allow: ['Edit(/docs/**)'], deny: ['Read(/secret.txt)'] } };
    const agent = await agents.create({ folder: path.join(box.root, 'link'), settings });
    assert.deepEqual([agent.cwd, agent.workspace], [folder, path.join(`${folder} spaces`, agent.name)]);
    const { sessionId } = await agents.check(agent, [
      ['ran', read(box.write(path.join(agent.workspace, '.inbox', 'sent.txt'), 'sent'))],
      ['ran', write(path.join(folder, 'docs', 'a.md'))],
      ['asked', write(path.join(folder, 'a.md'))],
      ['refused', read(box.write(path.join(folder, 'secret.txt'), 'secret'))],
    ]);
    const { transcript } = await agents.get(agent);
    assert.equal(transcript, path.join(projectDir(box.configDir, folder), `${sessionId}.jsonl`));
  });

  itOnUnix("gets its sender's environment without secrets or marks, and remembers its config folder", async () => {
    const agent = await agents.create({ settings: ALLOW_BASH });
    fs.writeFileSync(
      path.join(agent.cwd, 'env.sh'),
      'echo "$SENDER,$DISCORD_TOKEN,$ELECTRON_RUN_AS_NODE,$HAILTREE_AGENT"',
    );
    const marks = { CLAUDECODE: '1', CLAUDE_CODE_CHILD_SESSION: '1', ELECTRON_RUN_AS_NODE: '1' };
    for (const sender of ['sender-one', 'sender-two']) {
      await agents.setEnv({ SENDER: sender, DISCORD_TOKEN: 'token', CLAUDE_CONFIG_DIR: box.folder(sender), ...marks });
      const { outputs } = await agents.check(agent, [['ran', bash('sh env.sh')]]);
      assert.deepEqual(outputs, [`${sender},,,${agent.name}`]);
      assert.ok((await agents.get(agent)).transcript.startsWith(box.configDir));
      assert.ok(await agents.pid(agent));
    }
    assert.ok(!fs.readFileSync(`${box.paths.database}-wal`).includes('SENDER'), 'the environment is not stored');
  });

  it("signs in by the user's settings, and puts their variables in no file", async () => {
    const configDir = box.folder('by-helper');
    const settings = {
      apiKeyHelper: 'echo sk-ant-from-helper',
      env: { ANTHROPIC_BASE_URL: box.api.url, OTHER: 'MARK-KEY' },
    };
    box.write(path.join(configDir, 'settings.json'), JSON.stringify(settings));
    await agents.setEnv({
      CLAUDE_CONFIG_DIR: configDir,
      ANTHROPIC_API_KEY: undefined,
      ANTHROPIC_BASE_URL: `${box.api.url}/wrong`,
    });
    const agent = await agents.create();
    await agents.complete(agent, 'by helper');
    const generated = path.join(box.paths.home, 'agents', agent.name, '.claude', 'settings.json');
    assert.deepEqual(markers(fs.readFileSync(generated, 'utf8')), []);
  });

  it('keeps prompts, answers and keys out of the log', () => {
    const log = fs.readFileSync(path.join(box.paths.logs, 'runner.log'), 'utf8');
    assert.match(log, /completed/);
    assert.doesNotMatch(log, /quince|MARK-|sk-ant|<<tool/);
  });
});
