import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { projectDir } from '../../../src/claude/config-dir';
import { listSubagentFiles } from '../../../src/claude/subagent-files';
import { readMarks } from '../../../src/sessions/marks';
import { installHook } from '../../../src/setup/hook/install';
import { startBackground } from '../../support/background';
import { elicit, elicitVisit, FORM_SERVERS, FORM_TOOL, lastFormAnswer, ORDER } from '../../support/forms';
import { tool } from '../../support/mock-api';
import { signal } from '../../support/processes';
import { CLAUDE, DIST } from '../../support/project';
import { useSandbox } from '../../support/sandbox';
import { needsTmux, startClaude } from '../../support/terminal';
import { eventually, waitFor } from '../../support/wait';

describe('the hook beyond the main thread of a terminal', () => {
  needsTmux();
  const box = useSandbox();
  let runner, cwd, formArgs, opened, settled;

  async function connect() {
    runner = await box.connect('editor');
    runner.on('ask/opened', (ask) => opened.push(ask));
    runner.on('ask/settled', ({ ask, settlement }) => settled.set(ask.id, settlement));
  }
  const away = (mode) => box.json(['away', mode]);

  before(async () => {
    cwd = box.folder('project');
    formArgs = [`--mcp-config=${box.write('mcp.json', JSON.stringify(FORM_SERVERS))}`, `--allowedTools=${FORM_TOOL}`];
    await installHook(box.env, box.configDir, DIST);
    await connect();
  });
  beforeEach(() => {
    opened = [];
    settled = new Map();
  });

  const bash = (command) => tool('Bash', { command });
  const delegate = (prompt, more = {}) => tool('Agent', { description: 'Help', prompt, ...more });
  const made = (name) => waitFor(name, () => fs.existsSync(path.join(cwd, name)));
  const untilThere = (name) => bash(`touch ${name}.started; until [ -e ${name} ]; do sleep 0.05; done`);
  const nthAsk = (n) => waitFor(`ask ${n}`, () => opened[n - 1]);
  const outcome = (ask) => waitFor('the ask to be settled', () => settled.get(ask.id));
  const answer = (ask, decision, more = {}) => runner.call('ask/answer', { id: ask.id, decision, ...more });
  const serverGets = (expected) => eventually(() => assert.deepEqual(lastFormAnswer(box.api), expected));

  /** A session as Anthropic's extension runs one, with the test in the extension's place. */
  function host(entrypoint, prompt) {
    const args = ['--verbose', '--input-format=stream-json', '--output-format=stream-json'];
    const asks = ['--permission-prompt-tool=stdio', '--permission-mode=default', ...formArgs];
    const child = box.spawn(CLAUDE, [...args, ...asks], { cwd, env: { CLAUDE_CODE_ENTRYPOINT: entrypoint } });
    const send = (frame) => child.stdin.write(`${JSON.stringify(frame)}\n`);
    const frames = () =>
      child.output.stdout
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    send({ type: 'user', message: { role: 'user', content: prompt } });
    return {
      frame: (type, n = 1) => waitFor(`${type} ${n}`, () => frames().filter((each) => each.type === type)[n - 1]),
      allow({ request_id, request }) {
        const response = { behavior: 'allow', updatedInput: request.input };
        send({ type: 'control_response', response: { subtype: 'success', request_id, response } });
      },
      end: () => (child.kill(), child.done),
    };
  }

  describe('runs beside the dialog', () => {
    before(() => away('off'));

    for (const entrypoint of ['claude-vscode', 'claude-desktop']) {
      it(`of ${entrypoint}, and the first answer counts`, async () => {
        const session = host(entrypoint, `${bash(`touch ${entrypoint}`)}<<then>>${untilThere(`${entrypoint}-go`)}`);
        await answer(await nthAsk(1), 'allow');
        await made(entrypoint);
        await session.frame('control_cancel_request');
        const second = await nthAsk(2);
        session.allow(await session.frame('control_request', 2));
        assert.deepEqual(await outcome(second), { outcome: 'withdrawn', by: 'window' });
        await session.end();
      });
    }

    it("of a background subagent in Anthropic's extension", async () => {
      const session = host('claude-vscode', delegate(bash('touch hosted'), { run_in_background: true }));
      await session.frame('control_request');
      await answer(await nthAsk(1), 'allow');
      await made('hosted');
      await session.end();
    });

    it("but not in a headless run that the extension's session starts", async () => {
      await away('on');
      const [prompt, result] = [box.write('nested', elicit(ORDER) + bash('touch nested')), box.write('result', '')];
      const nested = `claude -p --output-format=json --permission-mode=default ${formArgs.join(' ')}`;
      const session = host('claude-vscode', bash(`${nested} < ${prompt} > ${result}`));
      await answer(await nthAsk(1), 'allow');
      await session.frame('result');
      assert.equal(JSON.parse(fs.readFileSync(result, 'utf8')).permission_denials.length, 1);
      assert.equal(opened.length, 1);
      await Promise.all([session.end(), away('off')]);
    });

    it('of a background session', async () => {
      const { sessionId } = await startBackground(box, bash('touch job'), { cwd });
      const ask = await nthAsk(1);
      assert.equal(ask.sessionId, sessionId);
      await answer(ask, 'allow');
      await made('job');
    });

    it('of foreground subagents, whose parallel prompts it keeps apart', async () => {
      const claude = await startClaude(box, { cwd, env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' } });
      await claude.submit(delegate(bash('touch left')) + delegate(bash('touch right')));
      await nthAsk(2);
      await claude.waitForText('1. Yes');
      const shown = /^ touch (\w+)$/m.exec(claude.screen())[1];
      const [first, second] = opened[0].input.command.endsWith(shown) ? opened : opened.toReversed();
      await claude.pressUntil('Enter', () => fs.existsSync(path.join(cwd, shown)));
      assert.equal((await outcome(first)).by, 'terminal');
      await answer(second, 'allow');
      await made(shown === 'left' ? 'right' : 'left');

      await claude.waitForStatus('idle');
      await claude.submit(delegate(untilThere('sub-go')));
      const slow = await nthAsk(3);
      await claude.pressUntil('Enter', () => fs.existsSync(path.join(cwd, 'sub-go.started')));
      assert.equal((await outcome(slow)).by, 'terminal');
      box.write(path.join(cwd, 'sub-go'), '');
    });
  });

  describe('holds a dialog back while the user is away', () => {
    let claude;
    before(async () => {
      const env = { CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: '1' };
      claude = await startClaude(box, { cwd, env, args: [...formArgs, '--teammate-mode=in-process'] });
    });
    beforeEach(() => away('on'));
    afterEach(async () => {
      await claude.waitForStatus('idle');
      assert.doesNotMatch(claude.screen(), /hook error/i);
      assert.deepEqual(Object.keys(readMarks(box.paths.marks).held), []);
    });

    const row = async () => (await box.json(['list'])).find(({ pid }) => pid === claude.pid);
    async function hold(script) {
      const [prompt, n] = [`turn${box.api.requests.length}`, opened.length + 1];
      box.api.script(prompt, script);
      await claude.submit(prompt);
      return nthAsk(n);
    }
    async function acceptInTerminal(name) {
      await claude.waitForText('1. Yes');
      await claude.pressUntil('Enter', () => fs.existsSync(path.join(cwd, name)));
    }

    it("for a background subagent's prompts, with the session blocked, until the user returns", async () => {
      const first = await hold(delegate(`${bash('touch away')}<<then>>${bash('touch back')}`));
      const { blocked, reason } = await row();
      assert.deepEqual([blocked, reason], [true, 'permission']);
      assert.match((await box.hailtree(['list'])).stdout, /Bash: touch away/);
      assert.equal(claude.registry().status, 'busy');
      await answer(first, 'allow');
      await made('away');

      const second = await nthAsk(2);
      await away('off');
      assert.deepEqual(await outcome(second), { outcome: 'withdrawn', by: 'hand-back' });
      await assert.rejects(answer(second, 'allow'), /went back to its terminal/);
      await acceptInTerminal('back');
    });

    it('for a form, which is filled in from the shell', async () => {
      const { id } = await hold(elicit(ORDER));
      assert.equal((await row()).reason, 'form');
      assert.match((await box.hailtree(['asks'])).stdout, /email \(Your email, required\)[^]*allow --field NAME=VALUE/);
      const fill = (...fields) => box.hailtree(['answer', id, 'allow', ...fields.flatMap((each) => ['--field', each])]);
      const refused = await fill('email=ada@example.com', 'size=s', 'count=11');
      assert.deepEqual([refused.code, /"count" takes a whole number from 1 to 10/.test(refused.stderr)], [1, true]);
      assert.match((await fill('mail=ada')).stderr, /names no field.*email, count/);
      assert.equal((await fill('email=ada@example.com', 'size=Large', 'extras=ham', 'extras=egg', 'note=a=b')).code, 0);
      const typed = { email: 'ada@example.com', size: 'l', extras: ['ham', 'egg'], note: 'a=b' };
      await serverGets({ action: 'accept', content: { ...typed, count: 2, express: false } });
    });

    it('for a page to open and a form to decline, until the server takes one back or the user returns', async () => {
      const cancelOn = path.join(box.root, 'cancel');
      const steps = [
        elicitVisit('https://example.invalid/in'),
        elicit(ORDER),
        elicit(ORDER, { cancelOn }),
        elicit(ORDER),
      ];
      await answer(await hold(steps.join('<<then>>')), 'allow');
      await serverGets({ action: 'accept' });
      await answer(await nthAsk(2), 'deny');
      await serverGets({ action: 'decline' });
      const cancelled = await nthAsk(3);
      box.write(cancelOn, '');
      assert.deepEqual(await outcome(cancelled), { outcome: 'withdrawn', by: null });
      await nthAsk(4);
      await away('off');
      await claude.waitForText('requests your input');
      await claude.pressUntil('Escape', () => claude.registry()?.status !== 'waiting');
    });

    it("for a background session's form", async () => {
      await startBackground(box, elicit({ type: 'object', properties: { ok: { type: 'boolean' } } }), {
        cwd,
        args: formArgs,
      });
      await answer(await nthAsk(1), 'allow', { choices: [['yes']] });
      await serverGets({ action: 'accept', content: { ok: true } });
    });

    it("for a form in Anthropic's extension, but never in Claude Desktop, where no return is seen", async () => {
      const desktop = host('claude-desktop', elicit(ORDER));
      await desktop.frame('control_request');
      assert.deepEqual(opened, []);
      const editor = host('claude-vscode', elicit(ORDER));
      assert.equal((await nthAsk(1)).kind, 'form');
      await away('off');
      assert.equal((await editor.frame('control_request')).request.subtype, 'elicitation');
      await Promise.all([desktop.end(), editor.end()]);
    });

    it('until the subagent is stopped', async () => {
      const ask = await hold(delegate(bash('touch never')));
      const transcript = path.join(projectDir(box.configDir, cwd), `${ask.sessionId}.jsonl`);
      const { id: task_id } = await waitFor("the subagent's transcript", () =>
        listSubagentFiles(transcript).find(({ file }) => fs.readFileSync(file, 'utf8').includes('touch never')),
      );
      await claude.submit(tool('TaskStop', { task_id }));
      assert.deepEqual(await outcome(ask), { outcome: 'withdrawn', by: null });
    });

    it('until nothing is left that could answer', async () => {
      await hold(delegate(bash('touch unheard')));
      runner.dispose();
      await acceptInTerminal('unheard');
      await connect();
    });

    it('until the runner freezes', async () => {
      const ask = await hold(delegate(bash('touch frozen')));
      const pid = box.runnerPid();
      signal(pid, 'SIGSTOP');
      await acceptInTerminal('frozen').finally(() => signal(pid, 'SIGCONT'));
      assert.equal((await outcome(ask)).outcome, 'withdrawn');
    });

    it('until the runner dies', async () => {
      await hold(delegate(bash('touch crashed')));
      signal(box.runnerPid(), 'SIGKILL');
      await acceptInTerminal('crashed');
      await eventually(async () => assert.equal((await row()).blocked, false));
      await connect();
    });

    it("for an in-process teammate's prompt", async () => {
      await answer(await hold(delegate(bash('touch teamed'), { name: 'bob' })), 'allow');
      await made('teamed');
    });
  });
});
