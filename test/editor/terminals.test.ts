import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { listSessions } from '../../src/sessions/list';
import { installHook } from '../../src/setup/hook/install';
import { tool } from '../support/mock-api';
import { isAlive } from '../support/processes';
import { DIST } from '../support/project';
import { useSandbox } from '../support/sandbox';
import { cue, STAGEHAND } from '../support/stagehand';
import { needsTmux, startClaude, tmux } from '../support/terminal';
import { waitFor } from '../support/wait';
import { openWorkbench } from '../support/workbench';

/** Has the rule of Microsoft's two Python extensions, and notes what it did with each terminal. */
const PYTHON = {
  'python/package.json': JSON.stringify({
    name: 'python',
    publisher: 'test',
    version: '1.0.0',
    engines: { vscode: '^1.104.0' },
    main: 'main.js',
    contributes: { commands: [{ command: 'python.start', title: 'Start Python' }] },
  }),
  'python/main.js': `
    const { commands, window } = require('vscode');
    const [fs, file] = [require('fs'), process.env.HOME + '/python.log'];
    const log = (word) => fs.appendFileSync(file, word + ' ');
    exports.activate = () => {
      commands.registerCommand('python.start', () => log('started'));
      window.onDidOpenTerminal((terminal) => {
        if (!fs.readFileSync(file, 'utf8').includes('started')) return;
        if (terminal.creationOptions.hideFromUser) return log('skipped');
        terminal.sendText('source .venv/bin/activate');
        log('activated');
      });
    };`,
};

describe('the terminals that Hailtree opens', () => {
  needsTmux();
  const box = useSandbox();
  let window, runner, folder, endProcesses;

  const session = (what, check) =>
    waitFor(what, async () => (await listSessions({ env: box.env, configDirs: [box.configDir] })).find(check));
  const screen = (text) => window.page.locator('.xterm-rows:visible', { hasText: text });
  const row = (text) => window.row('Sessions', text);
  const pythonLog = () => path.join(box.home, 'python.log');
  const pythonDid = (what) => waitFor(what, () => fs.readFileSync(pythonLog(), 'utf8').trim() === what);

  async function startPython() {
    await window.runCommand('Start Python');
    await pythonDid('started');
  }

  before(async () => {
    folder = box.repo('shop');
    box.trust(folder);
    box.write('shop/.claude/settings.local.json', JSON.stringify({ permissions: { defaultMode: 'default' } }));
    await installHook(box.env, box.configDir, DIST);
    const settings = { 'terminal.integrated.enablePersistentSessions': true };
    window = await openWorkbench(box, { folder, settings, otherExtensions: { ...PYTHON, ...STAGEHAND } });
    await window.showViews();
    await window.unfold('Needs You', false);
    runner = await box.connect();
  });
  beforeEach(() => {
    endProcesses = box.checkpoint();
    box.write(pythonLog(), '');
  });
  afterEach(async () => {
    await cue(box, window, 'tidy');
    await endProcesses();
    await row(/./).waitFor({ state: 'detached' });
  });

  async function newSession() {
    await window.runCommand('Hailtree: New Terminal Session');
    await window.pick('shop');
    await screen('❯').waitFor();
    const started = await session('the new session', ({ sessionId, state }) => sessionId && state === 'idle');
    box.adopt(started.pid);
    return started;
  }

  /** Types a prompt as a person does, and leaves the focus in the terminal. */
  async function prompt(text, script) {
    box.api.script(text, script);
    await window.page.locator('.xterm-screen:visible').click();
    await window.page.keyboard.type(text);
    await screen(text).waitFor();
    await waitFor('the prompt to be sent', async () => {
      await window.page.keyboard.press('Enter');
      return waitFor('the model', () => box.api.requests.some((each) => each.prompt.includes(text)), 1500);
    });
  }

  async function hidePanel() {
    await window.page.getByRole('button', { name: /^Hide Panel/ }).click();
    await screen('').waitFor({ state: 'detached' });
  }

  /** A command that needs no permission, and runs until the function that comes with it is called. */
  function gate(name) {
    const file = path.join(folder, name);
    execFileSync('mkfifo', [file]);
    return [tool('Bash', { command: `cat ${name}` }), () => fs.promises.writeFile(file, 'go')];
  }

  it('are left alone by the Python extension, and come back after a reload', async () => {
    await startPython();
    const { pid } = await newSession();
    await window.runCommand('Terminal: Create New Terminal');
    await pythonDid('started skipped activated');
    await screen('source').waitFor();
    await window.runCommand('Terminal: Kill the Active Terminal Instance');
    await screen('❯').waitFor();
    await prompt('Before the reload', '<<say Still here>>');
    await screen('Still here').waitFor();

    await window.reload();
    await screen('Still here').waitFor();
    await hidePanel();
    await row('Before the reload').click();
    await screen('Still here').waitFor();
    assert.ok(isAlive(pid));
  });

  it('go on after Ctrl+Z when the user goes to the session, and end with no error', async () => {
    const { pid } = await newSession();
    await window.page.keyboard.press('Control+z');
    await screen('is suspended').waitFor();
    await row('New session').click();
    await screen('❯').waitFor();
    await prompt('Are you there', '<<say Wide awake>>');
    await screen('Wide awake').waitFor();

    await window.contextMenu(row('Are you there'), 'End Session…');
    await window.dialog().getByRole('button', { name: 'End Session' }).click();
    // VS Code reports an exit code before it closes the terminal.
    await window.page.locator('.xterm').waitFor({ state: 'detached' });
    assert.deepEqual([isAlive(pid), await window.notification(/exit code/).count()], [false, 0]);
  });

  it('are named after the session that tmux shows in them', async () => {
    await startPython();
    const [login, router] = await Promise.all(
      ['Fix login', 'Router'].map((name) => startClaude(box, { cwd: folder, args: ['-n', name] })),
    );
    tmux(box, ['join-pane', '-s', router.id, '-t', login.id]);
    for (const name of ['Fix login', 'Router']) {
      await row(name).click();
      // Otherwise this row's tooltip comes to lie over the next row.
      await window.page.mouse.move(800, 300);
      await window.page.locator('.single-terminal-tab', { hasText: `${name} (tmux)` }).waitFor();
      await waitFor('a client', () => tmux(box, ['list-clients']));
    }
    await pythonDid('started skipped');
  });

  it('notify of a request behind a hidden panel, in words that outlast it', async () => {
    await newSession();
    const [wait, open] = gate('request');
    await prompt('Make a file', `${wait}<<then>>${tool('Bash', { command: 'touch made' })}<<then>><<say Made>>`);
    await hidePanel();
    await open();
    const toast = window.notification('“Make a file” in shop asked for permission');
    await toast.hover();
    const [{ id }] = await runner.call('ask/list');
    await runner.call('ask/answer', { id, decision: 'allow' });
    await row(/Make a file.*unread/).waitFor();
    await toast.getByRole('button', { name: 'Show Request' }).click();
    await window.webview().getByText('touch made').first().waitFor();
  });

  it('keep an answer unread behind a hidden panel, also after a reply, until the user gives them input', async () => {
    const { sessionId } = await newSession();
    const [wait, open] = gate('answer');
    await prompt('Think it over', `${wait}<<then>><<say First answer>>`);
    await window.runCommand('Terminal: Create New Terminal');
    await window.page.locator('.xterm.focus', { hasText: /shop[#$]/ }).waitFor();
    const [, closeShell] = gate('shell');
    await window.page.keyboard.type('cat shell; exit\n');
    await screen('cat shell').waitFor();
    await hidePanel();
    await open();
    await row(/unread/).waitFor();
    // That makes the session's terminal the active one.
    await closeShell();
    const staysUnread = async (preview) => {
      await session(preview, (each) => each.preview === preview && each.unread);
      // A window that took it for seen would mark it within a second.
      await assert.rejects(waitFor('it to be read', async () => !(await session('it', Boolean)).unread, 2500));
    };
    await staysUnread('First answer');
    const { via } = await runner.call('terminal/reply', { sessionId, text: '<<say Second answer>>' });
    assert.equal(via, 'typed');
    await staysUnread('Second answer');

    await window.page.keyboard.press('Control+`');
    await screen('Second answer').waitFor();
    // Linux notes one input in eight seconds.
    await waitFor('it to be read', async () => {
      await window.page.keyboard.press('ArrowLeft');
      return !(await session('it', Boolean)).unread;
    });
  });
});
