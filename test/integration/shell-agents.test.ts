import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { tool } from '../support/mock-api';
import { CLI } from '../support/project';
import { useSandbox } from '../support/sandbox';
import { needsTmux, startPane } from '../support/terminal';
import { eventually, waitFor } from '../support/wait';

const touch = (file) => tool('Bash', { command: `touch ${file}` });
const options = (...labels) => labels.map((label) => ({ label, description: `About ${label}` }));
const TWO_QUESTIONS = tool('AskUserQuestion', {
  questions: [
    { question: 'Which colour?', header: 'Colour', options: options('Red', 'Blue'), multiSelect: false },
    { question: 'Which toppings?', header: 'Toppings', options: options('Ham', 'Egg', 'Leek'), multiSelect: true },
  ],
});

describe('agents in the shell', () => {
  const box = useSandbox();
  let bot;
  before(async () => {
    bot = await box.json(['agent', 'create', 'Bot', '--instructions', 'Answer in haiku.']);
  });
  afterEach(async function () {
    if (this.currentTest.isFailed()) await box.hailtree(['stop', 'bot']);
  });

  const lastMessage = () =>
    JSON.stringify(box.api.requests.at(-1).body.messages.findLast(({ role }) => role === 'user'));
  const lastRun = async (name = 'bot') => (await box.json(['agent', 'runs', name, '--limit', '1']))[0];
  const printed = (child, stream, pattern) => waitFor(`${pattern}`, () => pattern.exec(child.output[stream]));
  const askId = async (child) => (await printed(child, 'stderr', /hailtree answer (\w+) allow/))[1];
  async function refused(args, code, message, spawnOptions = {}) {
    const result = await box.hailtree(args, spawnOptions);
    assert.match(result.stderr, message);
    assert.deepEqual({ code: result.code, stdout: result.stdout }, { code, stdout: '' });
  }

  describe('an answer that breaks off', () => {
    it('is said to be taken back, and is no part of the run', async () => {
      await box.json(['agent', 'create', 'waverer']);
      const { stdout, stderr } = await box.hailtree(['run', 'waverer', '<<say Lost>><<cut drop>><<say Kept>>']);
      assert.deepEqual([stdout, (await lastRun('waverer')).text], ['Lost\n\nKept\n', 'Kept']);
      assert.match(stderr, /taken the text above back/);
      await box.json(['agent', 'delete', 'waverer', '--yes']);
    });
  });

  describe('agent', () => {
    it('creates and lists', async () => {
      const workspace = path.join(box.paths.workspaces, 'bot');
      assert.deepEqual([bot.name, bot.workspace, bot.cwd, bot.sessionId], ['bot', workspace, workspace, null]);
      assert.match(fs.readFileSync(bot.instructionsFile, 'utf8'), /Answer in haiku\./);
      assert.deepEqual(await box.json(['agent', 'list']), [bot]);
      const { stdout } = await box.hailtree(['agent', 'list']);
      assert.match(stdout, /^NAME .*\nbot +idle +ask +default +never +~.\.hailtree.workspaces.bot\n$/);
    });

    it('needs consent for a folder, which it takes as typed', async () => {
      const cwd = box.repo('home/my repo');
      await refused(['agent', 'create', 'here', '--folder', '.'], 1, /--trust/, { cwd });
      assert.equal((await box.json(['agent', 'create', 'here', '--folder', '.', '--trust'], { cwd })).cwd, cwd);
      const { stdout } = await box.hailtree(['agent', 'create', 'apart', '--folder', '~/my repo', '--worktree']);
      assert.match(stdout, /^Created apart in .*, on the branch \S+\.\n/);
    });

    it('agrees to no folder for an agent that could not be made, and manages the list', async () => {
      const before = await box.json(['trust', 'list']);
      await refused(['agent', 'create', 'x', '--folder', '~', '--worktree', '--trust'], 1, /needs a git repository/);
      assert.deepEqual(await box.json(['trust', 'list']), before);

      const cwd = box.folder('agreed');
      assert.deepEqual(await box.json(['trust', 'add', '.'], { cwd }), [...before, cwd].sort());
      await box.json(['agent', 'create', 'below', '--folder', box.folder('agreed/below')]);
      await refused(['trust', 'remove', 'below'], 1, /trusted as a part of .*agreed\. Remove that one/, { cwd });
      assert.match((await box.hailtree(['trust', 'remove', `${cwd}/`])).stdout, /no longer trusted.*until.*: below/);
      await refused(['agent', 'create', 'x', '--folder', cwd], 1, /--trust/);
      await refused(['agent', 'fork', 'below', 'x'], 1, /hailtree trust add/);
      await refused(['trust', 'remove', cwd], 1, /not a trusted folder/);
      await refused(['trust', 'add', path.join(cwd, 'missing')], 1, /does not exist/);
      await refused(['trust', 'add', ''], 2, /empty/);
      await box.json(['agent', 'delete', 'below', '--yes']);

      await box.json(['trust', 'add', cwd]);
      fs.rmSync(cwd, { recursive: true });
      assert.deepEqual(await box.json(['trust', 'remove', cwd]), before);
      await assert.rejects((await box.connect('discord')).call('folder/trust', { folder: box.home }), {
        code: 'not-from-discord',
      });
    });

    it('fails a run at once without a CLI, and holds one that is detached', async () => {
      const env = { CLAUDE_PATH: path.join(box.root, 'no-claude') };
      await refused(['run', 'bot', 'waited for'], 1, /no-claude does not exist/, { env });
      await box.json(['run', 'bot', 'detached', '--detach'], { env });
      await waitFor('the hold', async () => /no-claude/.test((await box.json(['agent', 'show', 'bot'])).heldBecause));
      assert.deepEqual(
        (await box.json(['stop', 'bot'])).map(({ prompt }) => prompt),
        ['detached'],
      );
    });

    it('changes only the options that are named', async () => {
      await box.json(['agent', 'create', 'tuned']);
      const update = async (...flags) => {
        const { permissions, model, dailyBudgetUsd, bare } = await box.json(['agent', 'update', 'tuned', ...flags]);
        return [permissions, model, dailyBudgetUsd, bare];
      };
      assert.deepEqual(await update('--model', 'haiku', '--daily-budget', '$2.50', '--bare'), [
        'ask',
        'haiku',
        2.5,
        true,
      ]);
      assert.deepEqual(await update('--permissions', 'edit'), ['edit', 'haiku', 2.5, true]);
      assert.match((await box.hailtree(['agent', 'show', 'tuned'])).stdout, /Daily budget +\$2\.50\n/);
      assert.deepEqual(await update('--model', 'default', '--daily-budget', 'none', '--no-bare'), [
        'edit',
        null,
        null,
        false,
      ]);
    });

    it('deletes only with --yes, and lists what goes', async () => {
      const { workspace } = await box.json(['agent', 'create', 'doomed', '--folder', box.repo('home/site'), '--trust']);
      await refused(['agent', 'delete', 'doomed'], 2, /^This removes:\n[^]*Add --yes/);
      const plan = await box.json(['agent', 'delete', 'doomed', '--dry-run']);
      assert.ok(fs.existsSync(workspace));
      assert.deepEqual(await box.json(['agent', 'delete', 'doomed', '--yes']), plan);
      assert.ok(!fs.existsSync(workspace));
    });

    const mistakes = [
      ['agent create x --permissions all', 2, /ask, edit, read-only, personal/],
      ['agent create x --daily-budget 1,5', 2, /above zero/],
      ['agent create x --worktree', 2, /needs --folder/],
      ['agent create x --fork', 2, /needs --from-session/],
      ['agent create bot', 1, /bot/],
      ['agent update bot', 2, /Say what to change/],
      ['agent runs bot --limit -1', 2, /whole number/],
      ['agent open bot', 2, /needs a terminal/],
      ['run nobody hello', 1, /nobody/],
      ['run bot', 2, /prompt is empty/],
      ['run bot --attach -', 2, /only once/],
      ['run bot hi --attach missing.txt', 1, /missing\.txt does not exist/],
      ['run bot hi --attach .', 1, /is a folder/],
      [`run bot hi${' --attach x'.repeat(11)}`, 1, /at most 10 attachments/],
      ['answer 123 allow', 1, /No ask has the id 123/],
      ['answer 123 yes', 2, /allow, always, deny/],
      ['answer 123 allow --message hi', 2, /goes with deny/],
    ];
    for (const [line, code, message] of mistakes) {
      it(`refuses "${line.slice(0, 40)}"`, () => refused(line.split(' '), code, message));
    }
  });

  describe('run', () => {
    it('prints what the agent says on stdout, and what it does on stderr', async () => {
      const look = tool('Bash', { command: 'echo hi' });
      const result = await box.hailtree([
        'run',
        'bot',
        `<<think hm>><<say Let me look.>>${look}<<then>><<say It \u001b[31mworks.>>`,
      ]);
      assert.deepEqual(result, { code: 0, stdout: 'Let me look.\n\nIt works.\n', stderr: '→ Bash: echo hi\n' });
    });

    it('prints one JSON value, the same as in the list of runs', async () => {
      const run = await box.json(['run', 'bot', '<<say Grüße 世界>><<usage 300 7>>']);
      const { agent, origin, status, text, error, tokens } = run;
      assert.deepEqual(
        { agent, origin, status, text, error, tokens },
        {
          agent: 'bot',
          origin: 'cli',
          status: 'completed',
          text: 'Grüße 世界',
          error: null,
          tokens: { input: 300, output: 7, cacheCreation: 0, cacheRead: 0 },
        },
      );
      assert.deepEqual(await lastRun(), run);
      assert.match(
        (await box.hailtree(['agent', 'runs', 'bot'])).stdout,
        /completed .* 307 +0% +\$0\.\d+ +cli +<<say Grüße/,
      );
    });

    it('reads the prompt from stdin, also as PowerShell saves it', async () => {
      const input = Buffer.from('\ufeff--version\r\nzwölf\r\n', 'utf16le');
      assert.equal((await box.json(['run', 'bot'], { input })).prompt, '--version\nzwölf');
    });

    it('refuses stdin that is binary, or that is too long before it has ended', async () => {
      await refused(['run', 'bot'], 2, /not text/, { input: Buffer.from([137, 80, 78, 71, 0, 0]) });
      await refused(['run', 'bot'], 2, /stdin.*Save it as UTF-8/, { input: Buffer.from('Größe', 'latin1') });
      const child = box.startHailtree(['run', 'bot']);
      child.stdin.write('x'.repeat(5_000_000));
      assert.match((await child.done).stderr, /over the limit of 2 MB/);
    });

    it('attaches files and stdin', async () => {
      box.write('home/my notes.txt', 'from a file');
      const args = ['run', 'bot', '--attach', 'my notes.txt', '--attach', '-', 'Read these'];
      const { attachments } = await box.json(args, { input: 'from a pipe' });
      assert.deepEqual(
        attachments.map((file) => fs.readFileSync(file, 'utf8')),
        ['from a file', 'from a pipe'],
      );
    });

    it("attaches the shell's own pipes", async function () {
      if (process.platform === 'win32') this.skip();
      const line = '"$0" "$1" run bot Read --json --attach <(echo substituted)';
      const { stdout } = await box.spawn('bash', ['-c', line, process.execPath, CLI], { input: '' }).done;
      assert.equal(fs.readFileSync(JSON.parse(stdout).attachments[0], 'utf8'), 'substituted\n');
    });

    it('passes on the rules for one run', async () => {
      await box.json(['run', 'bot', '--allowed-tools', 'Bash(touch *)', '--disallowed-tools', 'Edit', touch('ruled')]);
      assert.ok(fs.existsSync(path.join(bot.cwd, 'ruled')));
      assert.ok(!box.api.requests.at(-1).body.tools.some(({ name }) => name === 'Edit'));
    });

    it('exits with 1 when the run fails, and still prints its JSON', async () => {
      const result = await box.hailtree(['run', 'bot', '<<usage 900000 20>>', '--max-budget-usd', '0.01', '--json']);
      assert.deepEqual([result.code, JSON.parse(result.stdout).status], [1, 'failed']);
      assert.match(result.stderr, /^hailtree: .*budget/);
    });

    it('does not report success when its reader leaves before the run has ended', async () => {
      const child = box.startHailtree(['run', 'bot', '<<slow 600 50>>'], { input: '' });
      await waitFor('the first words', () => child.output.stdout);
      child.stdout.destroy();
      assert.equal((await child.done).code, 1);
      await box.json(['stop', 'bot']);
    });

    it('says how to answer an ask, and waits', async () => {
      const child = box.startHailtree(['run', 'bot', touch('asked')]);
      const id = await askId(child);
      const [ask] = await box.json(['asks']);
      assert.deepEqual([ask.id, ask.agent, ask.kind, ask.input.command], [id, 'bot', 'permission', 'touch asked']);
      assert.match((await box.hailtree(['asks'])).stdout, /^bot asks: Run a command\n {2}│ touch asked\n/);
      await refused(['answer', id, 'allow', '--choice', 'Yes'], 2, /not a question/);

      const second = box.startHailtree(['run', 'bot', '<<say second>>']);
      await printed(second, 'stderr', /Queued behind another message\.\nAn earlier message waits for an answer/);
      assert.equal((await box.hailtree(['answer', id, 'allow'])).stdout, 'Allowed: Run a command\n');
      assert.match((await child.done).stderr, /Allowed in the shell\.\n$/);
      assert.equal((await second.done).stdout, 'second\n');
      assert.ok(fs.existsSync(path.join(bot.cwd, 'asked')));
      await refused(['answer', id, 'deny'], 1, /already allowed/);
    });

    it('takes the answers to questions', async () => {
      const child = box.startHailtree(['run', 'bot', TWO_QUESTIONS]);
      const id = await askId(child);
      await refused(['answer', id, 'allow', '--choice', 'blue'], 1, /"Which toppings\?" needs at least one choice/);
      const { stdout } = await box.hailtree([
        'answer',
        id,
        'allow',
        '--choice',
        'blue',
        '--choice',
        'Ham',
        '--choice',
        'Egg',
      ]);
      assert.equal(stdout, 'Answered: Blue; Ham, Egg\n');
      await child.done;
      assert.match(lastMessage(), /Blue.*Ham, Egg/);
    });

    it('streams, and on Ctrl+C stops its own run only', async function () {
      if (process.platform === 'win32') this.skip();
      const child = box.startHailtree(['run', 'bot', '<<slow 5000 50>>']);
      await printed(child, 'stdout', /word0 word1/);
      const queued = await box.json(['run', 'bot', '<<say later>>', '--detach']);
      assert.equal(queued.status, 'queued');
      child.kill('SIGINT');
      const { code, stdout, stderr } = await child.done;
      assert.deepEqual([code, stdout.at(-1)], [1, '\n']);
      assert.match(stderr, /stopped/);
      await waitFor('the queued run', async () => (await lastRun()).text === 'later');
    });

    it('is ended by stop, with the queue', async () => {
      const child = box.startHailtree(['run', 'bot', '<<slow 5000 50>>']);
      await printed(child, 'stdout', /word0/);
      await box.hailtree(['run', 'bot', 'never', '--detach']);
      assert.equal((await box.hailtree(['stop', 'bot'])).stdout, 'Stopped: <<slow 5000 50>>\nWithdrew: never\n');
      assert.equal((await child.done).code, 1);
      assert.deepEqual(await box.json(['stop', 'bot']), []);
    });

    it('outlives its runner: the running message is interrupted, and the queued one runs once', async () => {
      const running = box.startHailtree(['run', 'bot', '<<slow 5000 50>>', '--json']);
      await waitFor('the run to start', async () => (await lastRun()).status === 'running');
      const queued = box.startHailtree(['run', 'bot', '<<say survived>>']);
      await printed(queued, 'stderr', /Queued/);
      process.kill(box.runnerPid(), 'SIGKILL');
      assert.equal(JSON.parse((await running.done).stdout).status, 'interrupted');
      const { code, stdout } = await queued.done;
      assert.deepEqual({ code, stdout }, { code: 0, stdout: 'survived\n' });
      assert.equal(box.api.requests.filter(({ prompt }) => prompt.endsWith('<<say survived>>')).length, 1);
    });

    it('starts no new runner after the user has stopped it', async () => {
      const running = box.startHailtree(['run', 'bot', '<<slow 5000 50>>']);
      await printed(running, 'stdout', /word0/);
      const queued = box.startHailtree(['run', 'bot', '<<say afterwards>>']);
      await printed(queued, 'stderr', /Queued/);
      await box.hailtree(['runner', 'stop']);
      assert.equal((await running.done).code, 1);
      assert.match((await queued.done).stderr, /The message stays queued/);
      assert.deepEqual(await box.json(['asks']), []);
      assert.equal((await box.json(['runner', 'status'])).running, false);
      await waitFor('the queued run', async () => (await lastRun()).text === 'afterwards');
    });
  });

  describe('the conversation', () => {
    before(async () => {
      box.api.script('First', `${tool('Bash', { command: 'echo hi' })}<<then>><<say One.>>`);
      box.api.script('Second', '<<say Two.>>');
      await box.json(['agent', 'create', 'talker']);
      for (const prompt of ['First', 'Second']) await box.json(['run', 'talker', prompt]);
    });

    it('is printed by history', async () => {
      const { stdout } = await box.hailtree(['agent', 'history', 'talker']);
      assert.equal(stdout, '> First\n\n→ Bash: echo hi\n\nOne.\n\n> Second\n\nTwo.\n');
      const items = await box.json(['agent', 'history', 'talker', '--limit', '1']);
      assert.deepEqual(
        items.map(({ role, text }) => `${role}: ${text}`),
        ['user: Second', 'assistant: Two.'],
      );
    });

    it('goes on in a fork, and in an agent made from its session', async () => {
      const { sessionId } = await box.json(['agent', 'show', 'talker']);
      await box.json(['agent', 'fork', 'talker', 'twin']);
      await refused(['agent', 'create', 'heir', '--from-session', sessionId, '--trust'], 1, /--fork/);
      await box.json(['agent', 'create', 'heir', '--from-session', sessionId, '--fork', '--trust']);
      for (const name of ['twin', 'heir']) {
        assert.notEqual((await box.json(['run', name, 'Third'])).sessionId, sessionId);
        assert.match(JSON.stringify(box.api.requests.at(-1).body.messages), /Two\./);
      }
    });

    it("has a command's output as a notice, not as the model's words", async () => {
      await box.json(['agent', 'fork', 'talker', 'gauge']);
      await box.json(['run', 'gauge', '/context']);
      await eventually(async () => {
        const { role, text } = (await box.json(['agent', 'history', 'gauge'])).at(-1);
        assert.deepEqual([role, /Context Usage/.test(text)], ['notice', true]);
      });
    });

    it('is compacted and cleared', async () => {
      await box.json(['agent', 'fork', 'talker', 'copy']);
      await box.json(['run', 'copy', 'Third']);
      assert.equal((await box.json(['agent', 'compact', 'copy'])).status, 'completed');
      assert.match((await box.hailtree(['agent', 'history', 'copy'])).stdout, /\(.*compact/i);
      assert.equal((await box.json(['agent', 'clear', 'copy'])).sessionId, null);
      assert.deepEqual(await box.json(['agent', 'history', 'copy']), []);
    });
  });

  describe('on a terminal', () => {
    needsTmux();
    const onTerminal = (args, line = '"$@"') =>
      startPane(box, ['bash', '-c', `${line}; echo "exit $?"`, 'bash', process.execPath, CLI, ...args]);
    async function reply(pane, question, text) {
      await waitFor(`the question "${question}"`, () => pane.screen().trimEnd().endsWith(question));
      if (text) pane.type(text);
      pane.keys('Enter');
    }

    it('asks, also when the prompt came through a pipe', async () => {
      box.api.script('Piped', `${touch('always')}<<then>>${tool('Bash', { command: 'mkdir denied' })}`);
      const pane = onTerminal(['run', 'bot'], 'echo Piped | "$@"');
      await reply(pane, '[n]o:', 'a');
      await pane.waitForText(/^ {2}mkdir denied/m);
      await reply(pane, '[n]o:', 'n');
      await reply(pane, '(optional)', 'Use the other folder');
      await pane.waitForText(/done\n.* tokens .*\nexit 0/);
      assert.match(fs.readFileSync(bot.settingsFile, 'utf8'), /touch always/);
      assert.match(lastMessage(), /Use the other folder/);
    });

    it("shows Claude Code's warning, and takes no single key for a yes", async () => {
      const pane = onTerminal(['run', 'bot', tool('Bash', { command: 'rmdir ~' })]);
      await pane.waitForText(/rmdir ~\nWarning: Dangerous rm/);
      assert.match((await box.hailtree(['asks'])).stdout, /Warning: Dangerous rm.*\n.* deny .*\n.* allow\n$/);
      const [{ warning, defaultToNo, rules }] = await box.json(['asks']);
      assert.deepEqual([/^Dangerous rm/.test(warning), defaultToNo, rules], [true, true, []]);
      await reply(pane, 'Enter for no:', 'y');
      await pane.waitForText(/no: y\n.*for no:/);
      pane.keys('Enter');
      await pane.waitForText('exit 0');
      assert.deepEqual(
        (await lastRun()).asks.map(({ outcome }) => outcome),
        ['deny'],
      );
    });

    it('opens an agent with its own login, whatever CLAUDE_CONFIG_DIR is here', async () => {
      const shim = box.program('telling/claude', '#!/bin/sh\necho "config: ${CLAUDE_CONFIG_DIR-unset}"\n');
      const opened = { unnamed: [undefined, 'unset'], named: [box.configDir, box.configDir] };
      for (const [name, [CLAUDE_CONFIG_DIR, expected]] of Object.entries(opened)) {
        await box.json(['agent', 'create', name], { env: { CLAUDE_CONFIG_DIR } });
        await box.json(['run', name, 'hello']);
        const line = `export CLAUDE_PATH='${shim}'; ${CLAUDE_CONFIG_DIR ? 'env -u CLAUDE_CONFIG_DIR' : 'CLAUDE_CONFIG_DIR=/other'} "$@"`;
        await onTerminal(['agent', 'open', name], line).waitForText(`config: ${expected}\n`);
      }
    });

    it('puts questions one by one', async () => {
      const pane = onTerminal(['run', 'bot', TWO_QUESTIONS]);
      await reply(pane, 'A number, or your own answer:', 'Mauve');
      await reply(pane, 'Numbers, or your own answer:', '1, 3');
      await pane.waitForText('exit 0');
      assert.match(lastMessage(), /Mauve.*Ham, Leek/);
    });

    it('ignores what was typed ahead, and takes back a question that is answered elsewhere', async () => {
      const first = box.startHailtree(['run', 'bot', touch('gate')]);
      const gate = await askId(first);
      const pane = onTerminal(['run', 'bot', touch('ahead')]);
      await pane.waitForText('Queued');
      pane.keys('y', 'Enter');
      await pane.waitForText(/^y$/m);
      await box.json(['answer', gate, 'deny']);
      await pane.waitForText('Allow?');
      await box.json(['answer', (await box.json(['asks']))[0].id, 'deny']);
      await pane.waitForText(/Denied in the shell\.[^]*exit 0/);
      assert.ok(!fs.existsSync(path.join(bot.cwd, 'ahead')));
    });

    it('stops the run on Ctrl+C at a question', async () => {
      const pane = onTerminal(['run', 'bot', touch('interrupted')]);
      await pane.waitForText('Allow?');
      pane.keys('C-c');
      await pane.waitForText('exit 1');
      assert.equal((await lastRun()).status, 'stopped');
    });

    it('asks before it trusts a folder or deletes an agent', async () => {
      const create = onTerminal(['agent', 'create', 'visitor', '--folder', box.folder('elsewhere')]);
      await reply(create, 'Trust this folder? [y/N]', 'y');
      await create.waitForText(/Created visitor[^]*exit 0/);
      const decline = onTerminal(['agent', 'delete', 'visitor']);
      await reply(decline, 'Delete visitor? [y/N]', '');
      await decline.waitForText(/Nothing was deleted\.\nexit 1/);
      const agree = onTerminal(['agent', 'delete', 'visitor']);
      await reply(agree, 'Delete visitor? [y/N]', 'y');
      await agree.waitForText(/Removed:[^]*exit 0/);
    });

    it("opens an agent's conversation, and its messages wait until that is over", async () => {
      const { cwd } = await box.json(['agent', 'create', 'lent']);
      await box.json(['run', 'lent', '<<say Said as an agent.>>']);
      box.trust(cwd);
      const pane = onTerminal(['agent', 'open', 'lent']);
      await pane.waitForText(/● Said as an agent\.[^]*^❯/m);
      const waiting = box.startHailtree(['run', 'lent', 'Back again']);
      await printed(waiting, 'stderr', /The message waits/);
      await pane.submit('<<say Said in the terminal.>>');
      await pane.waitForText('● Said in the terminal.');
      await pane.submit('/exit');
      await pane.waitForText('exit 0');
      assert.equal((await waiting.done).code, 0);
      const request = box.api.requests.findLast(({ prompt }) => prompt.endsWith('Back again'));
      assert.match(JSON.stringify(request.body.messages), /Said in the terminal/);
    });
  });
});
