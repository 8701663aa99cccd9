import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { tool } from '../support/mock-api';
import { CLI } from '../support/project';
import { useSandbox } from '../support/sandbox';
import { needsTmux, startPane } from '../support/terminal';
import { waitFor } from '../support/wait';
import { ALLOW_BASH, bash, itOnUnix } from './agents/support';

const write = (file, content) => tool('Write', { file_path: file, content });
/** A shell command that prints a word, and then waits for a file. */
const until = (file) => `echo begun; until [ -e '${file}' ]; do sleep 0.1; done`;

describe('from a task to merged work in the shell', () => {
  const box = useSandbox();
  let lastRepo = 0;
  const newRepo = () => box.repo(`repo-${++lastRepo}`);
  const create = (name, folder, ...flags) =>
    box.json(['agent', 'create', name, '--folder', folder, '--worktree', '--trust', '--permissions', 'edit', ...flags]);
  const printed = (child, stream, pattern) => waitFor(`${pattern}`, () => pattern.test(child.output[stream]));
  const text = (...parts) => fs.readFileSync(path.join(...parts), 'utf8');
  const jsonLines = (stdout) =>
    stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
  async function expect(args, code, { stdout = /^/, stderr = /^/ }, options = {}) {
    const result = await box.hailtree(args, options);
    assert.equal(result.code, code, result.stderr);
    assert.match(result.stdout, stdout);
    assert.match(result.stderr, stderr);
    return result;
  }
  /** An agent whose edit of the README conflicts with a commit on `main`. */
  async function inConflict(name) {
    const folder = newRepo();
    const agent = await create(name, folder);
    box.write(path.join(agent.cwd, 'README.md'), 'theirs\n');
    box.write(path.join(folder, 'README.md'), 'mine\n');
    box.git(folder, 'commit', '-qam', 'Mine');
    return { ...agent, folder };
  }

  itOnUnix('goes all the way: task, steer, diff, undo, merge and delete', async () => {
    const cwd = newRepo();
    box.write(path.join(cwd, '.git/info/exclude'), '.env\n.worktreeinclude\nready\n');
    box.write(path.join(cwd, '.worktreeinclude'), '.env\n');
    box.write(path.join(cwd, '.env'), 'KEY=1');
    const prompt = 'Add a greeting';
    const question = bash('touch "$HOME/asked"');
    box.api.script(prompt, `${write('hello.txt', 'Hello\n')}<<then>>${question}<<then>><<say Greeted>>`);
    box.api.script('*', '<<say Greeted>>');
    const agent = await box.json(['task', '--trust', '--setup', 'cp .env ready'], { cwd, input: prompt });
    const { name } = agent;
    assert.deepEqual([name, agent.permissions, agent.target, agent.state], ['add-greeting', 'edit', 'main', 'held']);

    await expect(['wait', name], 0, {});
    assert.equal(text(agent.cwd, 'ready'), 'KEY=1');
    const steering = box.startHailtree(['run', name, 'Be polite', '--now', '--stream-json'], { input: '' });
    await printed(steering, 'stderr', /joins the running turn/);
    await box.json(['answer', (await box.json(['asks']))[0].id, 'allow']);
    const lines = jsonLines((await steering.done).stdout);
    const [first] = await box.json(['agent', 'runs', name]);
    assert.deepEqual([lines.at(-1).status, lines.at(-1).joined], ['completed', first.runId]);
    assert.deepEqual(
      lines.filter(({ type }) => ['prompt', 'text', 'run-end'].includes(type)).map((each) => each.text ?? each.type),
      ['Be polite', 'Greeted', 'run-end'],
    );

    const mistake = `Add more\n${'and more '.repeat(20)}${write('wrong.txt', 'Wrong\n')}`;
    await expect(['run', name, mistake], 0, {});
    await expect(['diff', name, '--stat'], 0, { stdout: /hello\.txt {2}\(new\)\n.*wrong\.txt.*\n2 files, \+2 −0/ });
    await expect(['agent', 'undo', name], 2, { stderr: /wrong\.txt[^]*Add --yes/ });
    assert.deepEqual((await box.json(['agent', 'undo', name, '--dry-run'])).files, ['wrong.txt']);
    assert.ok((await expect(['agent', 'undo', name, '--yes'], 0, {})).stdout.includes(mistake));

    await expect(['agent', 'merge', name], 2, { stderr: /hello\.txt[^]*Add --yes/ });
    const merge = await box.json(['agent', 'merge', name, '--squash', '--message', '-Greet', '--yes']);
    assert.deepEqual([merge.merged, merge.into, merge.commit], [true, 'main', box.git(cwd, 'rev-parse', 'HEAD')]);
    assert.equal(box.git(cwd, 'show', '--format=%s', '--name-only'), '-Greet\n\nhello.txt');
    await box.json(['agent', 'delete', name, '--yes']);
    assert.deepEqual([box.git(cwd, 'branch'), fs.existsSync(agent.cwd)], ['* main', false]);
  });

  it('says what is wrong with a task or its flags, and gives a piped prompt back', async () => {
    const cwd = newRepo();
    await expect(['task', ' '], 2, { stderr: /prompt is empty/ }, { cwd });
    await expect(['task'], 1, { stderr: /Long\nstory[^]*Add --trust/ }, { cwd, input: 'Long\nstory' });
    await expect(['task', 'Work', '--trust'], 1, { stderr: /needs a git repository[^]*--folder/ });
    await expect(['agent', 'create', 'x', '--base', 'main'], 2, { stderr: /--base needs --worktree/ });
    await expect(['agent', 'create', 'x', '--effort', 'huge'], 2, { stderr: /low, medium/ });
    await expect(['run', 'x', 'Hi', '--now', '--plan'], 2, { stderr: /cannot be used with/ });
  });

  it('passes on a base, an effort and plan mode', async () => {
    const folder = newRepo();
    box.git(folder, 'branch', 'next');
    const { target, effort } = await create('planner', folder, '--base', 'next', '--effort', 'high');
    assert.deepEqual([target, effort], ['next', 'high']);
    assert.equal((await box.json(['agent', 'update', 'planner', '--effort', 'default'])).effort, null);
    assert.equal((await box.json(['run', 'planner', 'Think', '--plan'])).plan, true);
  });

  itOnUnix('shows a set-up to a waiting run, fails with it, and lets it be mended or skipped', async () => {
    const [folder, go] = [newRepo(), path.join(box.root, 'go')];
    await create('unready', folder, '--setup', `${until(go)}; echo broken; exit 3`);
    const followers = [
      ['run', 'unready', 'Hi', '--stream-json'],
      ['agent', 'setup', 'unready', '--json'],
    ].map((args) => box.startHailtree(args, { input: '' }));
    for (const follower of followers) await printed(follower, 'stderr', /^begun$/m);
    box.write(go, '');
    const [run, setup] = await Promise.all(followers.map(({ done }) => done));
    for (const { code, stderr } of [run, setup]) {
      assert.deepEqual([code, stderr.match(/^(begun|broken)$/gm)], [1, ['begun', 'broken']], stderr);
      assert.match(stderr, /--skip/);
    }
    assert.equal(jsonLines(run.stdout).at(-1).errorCode, 'setup-failed');
    assert.match(JSON.parse(setup.stdout).setup.error, /3/);

    await expect(['wait', 'unready'], 1, { stderr: /code 3[^]*--skip/ });
    await expect(['agent', 'setup', 'unready'], 1, { stdout: /^begun\nbroken\n$/ });
    await create('impatient', folder);
    await expect(['agent', 'setup', 'impatient', '--skip'], 0, { stdout: /without its set-up/ });
    await expect(['agent', 'setup', 'unready', '--command', 'echo mended'], 0, { stdout: /^mended\nunready is ready/ });
    const { name, setup: remembered } = await box.json(['agent', 'fork', 'unready', 'ready-too']);
    assert.equal(remembered.command, 'echo mended');
    await expect(['run', name, '<<say Here>>'], 0, { stdout: /^Here\n$/ });
  });

  itOnUnix('asks the sender of a message that has joined a turn what that turn asks', async () => {
    const { settingsFile } = await box.json(['agent', 'create', 'busy']);
    fs.writeFileSync(settingsFile, JSON.stringify({ permissions: { ...ALLOW_BASH.permissions, ask: ['Write'] } }));
    const go = path.join(box.root, 'go-on');
    const script = `${bash(until(go))}<<then>>${write('late.txt', 'late')}`;
    const opener = box.startHailtree(['run', 'busy', script], { input: '' });
    await printed(opener, 'stderr', /→/);
    const joiner = box.startHailtree(['run', 'busy', write('late.txt', 'late'), '--now'], { input: '' });
    await printed(joiner, 'stderr', /joins the running turn/);
    box.write(go, '');
    await printed(joiner, 'stderr', /hailtree answer \w+ allow/);
    await box.json(['answer', (await box.json(['asks']))[0].id, 'deny']);
    for (const { code, stdout } of [await joiner.done, await opener.done])
      assert.deepEqual([code, stdout], [0, 'done\n']);
  });

  it('pipes a patch byte for byte, and says who else changes its files', async () => {
    const folder = newRepo();
    const [one] = [await create('one', folder), await create('two', folder)].map(({ cwd, name }) => {
      box.write(path.join(cwd, 'README.md'), `${name}\n`);
      return cwd;
    });
    await expect(['diff', (await create('idle', folder)).name], 0, { stdout: /^$/, stderr: /idle has no changes/ });
    const files = { 'alt ü.txt': Buffer.from('gr\xfcn\x1b[2J\r\n', 'latin1'), '-logo.png': Buffer.from([137, 0, 1]) };
    for (const [name, bytes] of Object.entries(files)) box.write(path.join(one, name), bytes);
    const patch = execFileSync(process.execPath, [CLI, 'diff', 'one'], { env: box.env, stdio: 'pipe' });
    execFileSync('git', ['apply'], { cwd: folder, env: box.env, input: patch, stdio: 'pipe' });
    for (const [name, bytes] of Object.entries(files))
      assert.deepEqual(fs.readFileSync(path.join(folder, name)), bytes);

    await expect(['diff', 'one'], 0, { stderr: /README\.md {2}\(also changed by two\)/ });
    await expect(['diff', 'one', '--stat'], 0, { stdout: /^binary +-logo\.png {2}\(new\)$/m });
    const {
      base,
      files: [{ added, removed, alsoChangedBy }],
    } = await box.json(['diff', 'two']);
    assert.deepEqual([base, added, removed, alsoChangedBy], [box.git(folder, 'rev-parse', 'HEAD'), 1, 1, ['one']]);

    await expect(['run', 'two', 'Hi'], 0, {});
    const watcher = await box.connect();
    await watcher.call('session/watch', {});
    await waitFor('the figures', async () => (await watcher.call('agent/get', { name: 'two' })).overlaps.length > 0);
    await expect(['agent', 'list'], 0, { stdout: /CHANGES +OVERLAPS[^]*^two +idle +\+1 −1 +one /m });
    await expect(['list'], 0, { stdout: /CHANGES +OVERLAPS[^]* \+1 −1 +one / });
    watcher.dispose();
  });

  it('says which files of a shared checkout a session has edited', async () => {
    const folder = newRepo();
    await box.json(['agent', 'create', 'sharer', '--folder', folder, '--trust', '--permissions', 'edit']);
    await expect(['run', 'sharer', write('its.txt', 'its\n')], 0, {});
    box.write(path.join(folder, 'mine.txt'), 'mine\n');
    const stdout = /its\.txt {2}\(new, edited by this session\)\n.*mine\.txt {2}\(new\)\n.*this session edited 1 of/;
    await expect(['diff', 'sharer', '--stat'], 0, { stdout });
  });

  it('exits with 1 for conflicts and for edits in the way, and still prints the JSON', async () => {
    await inConflict('clash');
    const { stdout } = await expect(['agent', 'merge', 'clash', '--yes', '--json'], 1, { stderr: /--catch-up/ });
    const { merged, commit, conflicts } = JSON.parse(stdout);
    assert.deepEqual([merged, commit, conflicts], [false, null, ['README.md']]);
    await expect(['agent', 'merge', 'clash', '--catch-up'], 1, { stdout: /README\.md/, stderr: /hailtree wait clash/ });
    await expect(['wait', 'clash'], 0, {});
    assert.match((await box.json(['agent', 'runs', 'clash']))[0].prompt, /README\.md/);

    const { folder } = await inConflict('blocked');
    box.git(folder, 'reset', '-q', 'HEAD~1');
    await expect(['agent', 'merge', 'blocked', '--yes'], 1, { stdout: /in the way.*\n {2}README\.md/ });
    box.git(folder, 'branch', '-m', 'trunk');
    box.git(folder, 'checkout', '-q', '.');
    await expect(['agent', 'merge', 'blocked', '--yes'], 1, { stderr: /--into BRANCH/ });
    await expect(['agent', 'merge', 'blocked', '--yes', '--into', 'trunk'], 0, {
      stdout: /into trunk[^]*agent delete/,
    });
  });

  describe('on a terminal', () => {
    needsTmux();
    const onTerminal = (args, { line = '"$@"', cwd = box.home } = {}) =>
      startPane(box, ['bash', '-c', `${line}; echo "exit $?"`, 'bash', process.execPath, CLI, ...args], { cwd });
    async function reply(pane, question, answer) {
      await pane.waitForText(new RegExp(`${question}\\? \\[y/N\\]\\s*$`));
      pane.type(answer);
      pane.keys('Enter');
    }

    it("asks for a task's folder also after a piped prompt, and asks before an undo", async () => {
      box.api.script('Write notes', write('notes.txt', 'notes'));
      const pane = onTerminal(['task'], { line: 'echo Write notes | "$@"', cwd: newRepo() });
      await reply(pane, 'Trust this folder', 'y');
      await pane.waitForText(/Started write-notes in [^]*exit 0/);
      await expect(['wait', 'write-notes'], 0, {});
      const { cwd } = await box.json(['agent', 'show', 'write-notes']);

      const stale = onTerminal(['agent', 'undo', 'write-notes']);
      await stale.waitForText('Undo it?');
      await expect(['run', 'write-notes', 'Thanks'], 0, {});
      await reply(stale, 'Undo it', 'y');
      await stale.waitForText('exit 1');
      assert.equal(text(cwd, 'notes.txt'), 'notes');
      await box.json(['agent', 'undo', 'write-notes', '--yes']);
      const again = onTerminal(['agent', 'undo', 'write-notes']);
      await reply(again, 'Undo it', 'y');
      await again.waitForText(/is kept in [^]*The message was:\nWrite notes\nexit 0/);
    });

    it("follows a new agent's set-up, and shows what a patch would hide", async () => {
      const flags = ['--folder', newRepo(), '--worktree', '--trust', '--setup', 'echo in$((1))stalled'];
      await onTerminal(['agent', 'create', 'shown', ...flags]).waitForText(/^in1stalled\nSend it a message.*\nexit 0/m);
      const { cwd } = await box.json(['agent', 'show', 'shown']);
      box.write(path.join(cwd, 'a.png'), Buffer.from([137, 0, 1]));
      box.write(path.join(cwd, 'b.txt'), 'safe\x1b[2Jtext\n');
      await onTerminal(['diff', 'shown']).waitForText(/^Binary file\ndiff [^]*^\+safe‹U\+001B›\[2Jtext\nexit 0/m);
    });

    it('offers to catch up, merges only what it has listed, and offers to delete', async () => {
      const { folder, cwd } = await inConflict('behind');
      box.api.script('*', `${tool('Read', { file_path: 'README.md' })}<<then>>${write('README.md', 'theirs\n')}`);
      const first = onTerminal(['agent', 'merge', 'behind']);
      await reply(first, 'up to date', 'y');
      await first.waitForText('Merge?');
      box.write(path.join(cwd, 'unseen.txt'), '');
      await reply(first, 'Merge', 'y');
      await first.waitForText('exit 1');
      assert.equal(text(folder, 'README.md'), 'mine\n');

      const second = onTerminal(['agent', 'merge', 'behind']);
      await reply(second, 'Merge', 'y');
      await reply(second, 'Delete behind', 'y');
      await second.waitForText('exit 0');
      assert.deepEqual([text(folder, 'README.md'), fs.existsSync(cwd)], ['theirs\n', false]);
    });
  });
});
