import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { installHook } from '../../../src/setup/hook/install';
import { tool } from '../../support/mock-api';
import { childrenOf, isAlive, signal } from '../../support/processes';
import { CLAUDE, DIST } from '../../support/project';
import { useSandbox } from '../../support/sandbox';
import { needsTmux, startClaude } from '../../support/terminal';
import { waitFor } from '../../support/wait';

describe('answering a terminal session', () => {
  needsTmux();
  const box = useSandbox();
  let runner, claude, cwd, home;
  let opened, settled;

  async function connect() {
    runner = await box.connect('editor');
    runner.on('ask/opened', (ask) => opened.push(ask));
    runner.on('ask/settled', ({ ask, settlement }) => settled.set(ask.id, settlement));
  }

  before(async () => {
    cwd = box.folder('my prøject');
    await installHook(box.env, box.configDir, DIST);
    await connect();
    // With no Node on it.
    const PATH = box.folder('few programs');
    for (const name of ['sh', 'bash', 'touch', 'mkdir', 'sleep']) {
      fs.symlinkSync(['/bin', '/usr/bin'].map((folder) => `${folder}/${name}`).find(fs.existsSync), `${PATH}/${name}`);
    }
    claude = await startClaude(box, { cwd, env: { PATH } });
    home = box.paths.home;
  });
  beforeEach(() => {
    opened = [];
    settled = new Map();
  });

  const bash = (command) => tool('Bash', { command });
  const exists = (name) => fs.existsSync(path.join(cwd, name));
  const nthAsk = (n) => waitFor(`ask ${n}`, () => opened[n - 1]);
  const outcome = (ask) => waitFor('the ask to be settled', () => settled.get(ask.id));
  const answer = (ask, decision, more = {}) => runner.call('ask/answer', { id: ask.id, decision, ...more });
  const lastResults = () => JSON.stringify(box.api.requests.findLast(({ step }) => step > 0).body.messages.slice(-2));

  /** Without /proc, the hooks cannot be told from the CLI's other children, and count as ended. */
  const hooks = (pid = claude.pid) =>
    childrenOf(pid).filter((child) => {
      const file = `/proc/${child}/cmdline`;
      return fs.existsSync(file) && isAlive(child) && fs.readFileSync(file, 'utf8').includes('hailtree-hook');
    });
  const hooksEnd = () => waitFor('the hooks to end', () => hooks().length === 0);

  /** Runs one turn, and checks that it leaves no ask and no hook behind. */
  async function turn(script, during) {
    const last = `turn${box.api.requests.length}`;
    box.api.script(last, `${script}<<then>><<say End of ${last}>>`);
    await claude.submit(last);
    if ((await during()) !== 'interrupted') await claude.waitForText(`End of ${last}`);
    await claude.waitForStatus('idle');
    await hooksEnd();
    assert.deepEqual(await runner.call('ask/list'), []);
    assert.doesNotMatch(claude.screen(), /hook error/i);
  }

  /** Says yes in the terminal, once: the ask has to go without another key. */
  async function acceptInTerminal(hasTakenEffect) {
    await claude.waitForText('1. Yes');
    await claude.pressUntil('Enter', hasTakenEffect);
  }
  const acceptWaiting = async () => {
    const { statusUpdatedAt } = await claude.waitForStatus('waiting');
    await acceptInTerminal(() => (claude.registry()?.statusUpdatedAt ?? 0) > statusUpdatedAt);
  };

  it('allows from the shell, with the dialog still up in the terminal', () =>
    turn(bash('touch allowed'), async () => {
      const { id } = await nthAsk(1);
      await claude.waitForText('Do you want to proceed?');
      const [ask] = await box.json(['asks']);
      assert.deepEqual(
        [ask.id, ask.agent, ask.sessionId, ask.kind, ask.tool, ask.input],
        [id, null, claude.registry().sessionId, 'permission', 'Bash', { command: 'touch allowed' }],
      );
      assert.ok(!exists('allowed'));
      assert.equal((await box.hailtree(['answer', id, 'allow'])).code, 0);
      await waitFor('the command to run', () => exists('allowed'));
    }));

  it('denies with a message that reaches the model', async () => {
    await turn(bash('touch denied'), async () => answer(await nthAsk(1), 'deny', { message: 'Use make instead' }));
    assert.ok(!exists('denied'));
    assert.match(lastResults(), /Use make instead/);
  });

  it('answers questions', async () => {
    const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
    const questions = [
      { question: 'Which colours?', header: 'Colour', options, multiSelect: true },
      { question: 'Which first?', header: 'First', options, multiSelect: false },
    ];
    await turn(tool('AskUserQuestion', { questions }), async () =>
      answer(await nthAsk(1), 'allow', { choices: [['Red', 'Blue'], ['Neither']] }),
    );
    assert.equal(opened[0].kind, 'question');
    assert.match(lastResults(), /Red, Blue.*Neither/);
  });

  it('sends a plan back, then approves it', async () => {
    const planner = await startClaude(box, { cwd, args: ['--permission-mode', 'plan'] });
    await planner.submit('<<say Ready to plan>>');
    await planner.waitForText('● Ready to plan');
    const told = JSON.stringify(box.api.requests.findLast(({ body }) => body.tools?.length).body.messages);
    const [file] = new RegExp(`${box.configDir}/plans/[\\w-]+\\.md`).exec(told);
    const write = tool('Write', { file_path: file, content: '# The plan\n' });
    box.api.script('plan', [write, tool('ExitPlanMode'), tool('ExitPlanMode'), '<<say On my way>>'].join('<<then>>'));
    await planner.submit('plan');
    const first = await nthAsk(1);
    assert.deepEqual([first.kind, first.input.plan], ['plan', '# The plan\n']);
    await answer(first, 'deny', { message: 'Think again' });
    await answer(await nthAsk(2), 'allow');
    await planner.waitForText('On my way');
    assert.match(lastResults(), /approved/);
    assert.doesNotMatch(planner.screen(), /plan mode on|auto mode on|accept edits on/);

    await planner.submit(bash('touch orphan'));
    const orphan = await nthAsk(3);
    const left = hooks(planner.pid);
    left.forEach((pid) => box.adopt(pid));
    signal(planner.pid, 'SIGKILL');
    assert.equal((await outcome(orphan)).outcome, 'withdrawn');
    await waitFor("the killed session's hook to end", () => !left.some(isAlive));
  });

  it('always allows for the session, and saves nothing', async () => {
    const settings = fs.readFileSync(path.join(box.configDir, 'settings.json'), 'utf8');
    await turn(`${bash('sh -c true')}<<then>>${bash('sh -c true')}`, async () => answer(await nthAsk(1), 'always'));
    assert.equal(opened.length, 1);
    assert.ok(!exists('.claude'));
    assert.equal(fs.readFileSync(path.join(box.configDir, 'settings.json'), 'utf8'), settings);
  });

  it('withdraws the ask on a yes in the terminal, while the command still runs', () =>
    turn(bash('touch started; until [ -e go ]; do sleep 0.05; done'), async () => {
      const ask = await nthAsk(1);
      await acceptWaiting();
      assert.deepEqual(await outcome(ask), { outcome: 'withdrawn', by: 'terminal' });
      await hooksEnd();
      await assert.rejects(answer(ask, 'deny'), { code: 'ask-settled' });
      box.write(path.join(cwd, 'go'), '');
    }));

  it('withdraws the ask on Esc', () =>
    turn(bash('touch escaped'), async () => {
      const ask = await nthAsk(1);
      await claude.pressUntil('Escape', () => claude.registry()?.status === 'idle');
      assert.deepEqual(await outcome(ask), { outcome: 'withdrawn', by: 'terminal' });
      return 'interrupted';
    }));

  it('keeps identical prompts in quick succession apart', async () => {
    const append = bash('echo x >> count');
    await turn(`${append}${append}<<then>>${append}<<then>>${append}`, async () => {
      const first = await nthAsk(1);
      await acceptWaiting();
      const second = await nthAsk(2);
      assert.equal((await outcome(first)).outcome, 'withdrawn');
      await assert.rejects(answer(first, 'allow'), { code: 'ask-settled' });
      await answer(second, 'deny');
      await answer(await nthAsk(3), 'allow');
      await answer(await nthAsk(4), 'deny');
    });
    assert.equal(fs.readFileSync(path.join(cwd, 'count'), 'utf8'), 'x\nx\n');
  });

  it('keeps parallel calls apart', async () => {
    const [, b, c] = ['a', 'b', 'c'].map((name) => box.write(`outside/${name}.txt`, `secret of ${name}`));
    const reads = ['../outside/a.txt', b, c].map((file_path) => tool('Read', { file_path }));
    await turn(reads.join(''), async () => {
      await nthAsk(3);
      const askFor = (name) => opened.find(({ input }) => input.file_path.endsWith(name));
      await acceptInTerminal(() => !claude.screen().includes('/outside/a.txt)'));
      assert.equal((await outcome(askFor('a.txt'))).by, 'terminal');
      await answer(askFor('c.txt'), 'allow');
      await answer(askFor('b.txt'), 'deny');
    });
    assert.deepEqual(lastResults().match(/secret of \w/g), ['secret of a', 'secret of c']);
  });

  it('settles only one of two identical parallel calls with each answer', async () => {
    const read = tool('Read', { file_path: box.write('outside/twin.txt', 'secret of twin') });
    await turn(read + read, async () => {
      await nthAsk(2);
      await answer(opened[0], 'allow');
      await waitFor('one dialog to go', () => !claude.screen().includes('1 of 2'));
      // By the time that another process has listed it, the runner has seen the first call's result.
      assert.equal((await box.json(['asks'])).length, 1);
      await answer(opened[1], 'deny', { message: 'Once is enough' });
    });
    assert.equal(lastResults().match(/secret of twin|Once is enough/g).length, 2);
  });

  describe('stays out of the way', () => {
    /** The dialog is up, the hook has gone without a word, and the terminal decides. */
    const leavesItToTheTerminal = (name, script = bash(`touch ${name}`)) =>
      turn(script, async () => {
        await claude.waitForStatus('waiting');
        await hooksEnd();
        assert.ok(!exists(name));
        await acceptWaiting();
        await waitFor('the tool to run', () => exists(name));
      });

    it("of a background subagent's request while the user is here", async () => {
      assert.equal((await box.hailtree(['away', 'off'])).code, 0);
      const task = { description: 'Help', prompt: bash('touch delegated') };
      await leavesItToTheTerminal('delegated', tool('Agent', task));
      assert.deepEqual(opened, []);
    });

    it('of a headless run', async () => {
      const args = ['-p', '--output-format', 'json', '--permission-mode', 'default'];
      const { stdout } = await box.spawn(CLAUDE, args, { cwd, input: bash('touch headless') }).done;
      assert.equal(JSON.parse(stdout).permission_denials.length, 1);
      assert.deepEqual(opened, []);
    });

    it('of an agent that loads the hook', async () => {
      await runner.call('agent/create', { name: 'own', permissions: 'personal' });
      await runner.call('run/send', { agent: 'own', prompt: bash('touch own') });
      await answer(await nthAsk(1), 'deny');
      await waitFor('the run to end', async () => (await runner.call('run/list', { agent: 'own' }))[0].endedAt);
      assert.deepEqual(
        opened.map(({ agent }) => agent),
        ['own'],
      );
    });

    it('of input that is no request', async () => {
      const launcher = path.join(box.paths.bin, 'hailtree-hook');
      const stranger = JSON.stringify({ hook_event_name: 'PermissionRequest', session_id: 'unknown' });
      const end = JSON.stringify({ hook_event_name: 'SessionEnd', session_id: claude.registry().sessionId });
      for (const input of ['', '{"torn', stranger, end]) {
        assert.deepEqual(await box.spawn(launcher, [], { input }).done, { code: 0, stdout: '', stderr: '' });
      }
    });

    it('when the runner is frozen', async () => {
      const pid = box.runnerPid();
      await turn(bash('touch frozen'), async () => {
        signal(pid, 'SIGSTOP');
        try {
          await claude.waitForStatus('waiting');
          await acceptWaiting();
          await hooksEnd();
        } finally {
          signal(pid, 'SIGCONT');
        }
      });
      assert.ok(exists('frozen'));
    });

    it('when the runner dies with the ask open, and when there is none', () =>
      turn(`${bash('touch crashed')}${bash('touch alone')}`, async () => {
        await nthAsk(1);
        signal(box.runnerPid(), 'SIGKILL');
        for (const name of ['crashed', 'alone']) {
          await claude.waitForStatus('waiting');
          await hooksEnd();
          assert.ok(!exists(name));
          await acceptWaiting();
          await waitFor('the command to run', () => exists(name));
        }
        assert.equal(box.runnerPid(), undefined);
        await connect();
      }));

    it('once Hailtree is removed, also for a request that fills the pipe', async () => {
      fs.renameSync(path.join(home, 'bin'), path.join(home, 'gone'));
      const content = 'line\n'.repeat(60_000);
      await leavesItToTheTerminal('big', tool('Write', { file_path: path.join(cwd, 'big'), content }));
    });
  });
});
