import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { listSessions } from '../../src/sessions/list';
import { tool } from '../support/mock-api';
import { isAlive } from '../support/processes';
import { useSandbox } from '../support/sandbox';
import { cue, STAGEHAND } from '../support/stagehand';
import { needsTmux, startClaude, tmux } from '../support/terminal';
import { eventually, waitFor } from '../support/wait';
import { openWorkbench } from '../support/workbench';

const NEXT_KEY = process.platform === 'darwin' ? 'Control+Meta+J' : 'Control+Alt+J';
const QUESTION = {
  questions: [
    {
      question: 'Which colour?',
      header: 'Colour',
      multiSelect: false,
      options: ['Red', 'Blue'].map((label) => ({ label, description: label })),
    },
  ],
};

const dismiss = (pane) => pane.pressUntil('Escape', () => pane.registry()?.status === 'idle');

/** Takes the place of Anthropic's extension: it runs the real CLI as that does, and shows the links that it gets. */
const STAND_IN = {
  'stand-in/package.json': JSON.stringify({
    name: 'claude-code',
    publisher: 'anthropic',
    version: '1.0.0',
    engines: { vscode: '^1.104.0' },
    main: 'main.js',
    activationEvents: ['onUri'],
    contributes: { commands: [{ command: 'standIn.start', title: 'Start the Stand-In' }] },
  }),
  'stand-in/main.js': `
    const vscode = require('vscode');
    exports.activate = () => {
      vscode.window.registerUriHandler({ handleUri: (uri) => vscode.window.showInformationMessage(uri.path + '?' + uri.query) });
      vscode.commands.registerCommand('standIn.start', () => {
        const args = ['-p', '--verbose', '--input-format', 'stream-json', '--output-format', 'stream-json'];
        const env = { ...process.env, CLAUDE_CODE_ENTRYPOINT: 'claude-vscode' };
        const cwd = vscode.workspace.workspaceFolders[0].uri.fsPath;
        const cli = require('child_process').spawn(env.CLAUDE_PATH, args, { cwd, env, stdio: ['pipe', 'ignore', 'ignore'] });
        cli.stdin.write(JSON.stringify({ type: 'user', message: { role: 'user', content: 'Chat in the editor' } }) + '\\n');
      });
    };`,
};

describe('attention in the editor', () => {
  needsTmux();
  const box = useSandbox();
  let api, web, first, second, observer, trusting;

  const sessions = () => listSessions({ env: box.env, configDirs: [box.configDir] });
  const session = (what, check) => waitFor(what, async () => (await sessions()).find(check));
  const titled = async (title) => (await sessions()).find((each) => each.title === title);
  const row = (window, text) => window.row('Sessions', text);
  const terminalText = (window, text) => window.page.locator('.xterm-rows:visible', { hasText: text }).waitFor();
  const tab = (window, text) => window.page.locator('.tab.active', { hasText: text }).waitFor();
  const press = (window, notification, name) =>
    window.notification(notification).getByRole('button', { name, exact: true }).click();

  /** Toasts hide by themselves, so every one that appears is noted. */
  async function noteToasts({ page }) {
    await page.evaluate(() => {
      const toasts = (globalThis.toasts = new Map());
      new MutationObserver(() => {
        for (const toast of document.querySelectorAll('.notification-toast')) {
          toasts.set(toast, toast.querySelector('.notification-list-item-message')?.textContent || toasts.get(toast));
        }
      }).observe(document.body, { childList: true, subtree: true });
    });
  }
  const alerts = async ({ page }) =>
    (await page.evaluate(() => [...globalThis.toasts.values()])).filter((text) => /asked|finished/.test(text));

  /** Every page of a headless browser believes that it has the focus. */
  async function turnTo(window) {
    for (const each of [first, second]) {
      await each?.page.evaluate((focused) => {
        document.hasFocus = () => focused;
        dispatchEvent(new Event(focused ? 'focus' : 'blur'));
        document.dispatchEvent(new Event('visibilitychange'));
      }, each === window);
    }
    await window?.page.bringToFront();
    await window?.page.keyboard.press('Shift');
  }

  /** Leaves Restricted Mode, which cannot be entered again without a new window. */
  const trust = () =>
    (trusting ??= (async () => {
      await first.runCommand('Hailtree: New Agent');
      await press(first, 'Restricted Mode', 'Manage Workspace Trust');
      await first.page
        .getByRole('button', { name: /^Trust/ })
        .first()
        .click();
      await first.page.getByText('You trust this folder').waitFor();
      await cue(box, first, 'tidy');
    })());

  before(async () => {
    [api, web] = [box.repo('api'), box.repo('api/web')];
    box.write('api/.git/info/exclude', 'web\n.claude\nsecond\n');
    box.api.script('Touch a file', tool('Bash', { command: 'touch made' }));
    box.api.script('Ask me', tool('AskUserQuestion', QUESTION));
    box.trust(web);
    const settings = { 'extensions.confirmedUriHandlerExtensionIds': ['anthropic.claude-code'] };
    const otherExtensions = { ...STAND_IN, ...STAGEHAND };
    first = await openWorkbench(box, { folder: api, restricted: true, settings, otherExtensions });
    await first.showViews();
    observer = await box.connect();
  });

  let endProcesses;
  beforeEach(() => (endProcesses = box.checkpoint()));
  afterEach(async () => {
    for (const window of [first, second].filter(Boolean)) await cue(box, window, 'tidy');
    await endProcesses();
  });

  it('lists sessions in Restricted Mode, and starts nothing', async () => {
    await startClaude(box, { cwd: api, args: ['-n', 'Onlooker'] });
    await row(first, 'Onlooker').waitFor();
    for (const command of ['New Terminal Session', 'New Agent']) {
      await first.runCommand(`Hailtree: ${command}`);
      await first.notification('starts no Claude Code in Restricted Mode').waitFor();
      await cue(box, first, 'tidy');
      await first.notification('Restricted Mode').waitFor({ state: 'detached' });
    }
    assert.deepEqual([(await sessions()).length, await observer.call('agent/list')], [1, []]);
  });

  it('leads to the hook when a session is first blocked, shows the exact change, and answers with no restart', async () => {
    await trust();
    const log = path.join(box.root, 'claude.log');
    const logged = (text) =>
      waitFor(`"${text}" in Claude Code's log`, () => fs.readFileSync(log, 'utf8').includes(text));
    const claude = await startClaude(box, { cwd: api, args: ['-n', 'Release', '--debug-file', log] });
    await logged('Watching for changes in setting files');
    await claude.submit(tool('Bash', { command: 'touch first' }));
    await press(first, 'one hook', 'Install Hook…');
    assert.match(await first.dialog().innerText(), /settings\.json, and nothing else:[^]*\+.*"PermissionRequest"/);
    assert.equal((await box.json(['hook', 'status'])).installed, false);
    box.defer(() => box.hailtree(['hook', 'uninstall']));
    await first.dialog().getByRole('button', { name: 'Install', exact: true }).click();
    await first.notification('The hook is installed').waitFor();

    await logged('Settings changed from userSettings');
    await dismiss(claude);
    await claude.submit(tool('Bash', { command: 'touch second' }));
    await waitFor('the ask', async () => (await observer.call('ask/list')).length > 0);
    await first.contextMenu(row(first, /Release.*touch second/), 'Answer Session…');
    await first.page
      .locator('.quick-input-list')
      .getByText(/^touch\ssecond$/)
      .waitFor();
    await first.pick('Allow');
    await waitFor('the command to run', () => fs.existsSync(path.join(api, 'second')));
  });

  it('has a walkthrough whose buttons all lead to commands', async () => {
    // VS Code registers walkthroughs some seconds after it has started, and then adds them to this list.
    await first.runCommand('Welcome: Open Walkthrough...');
    await first.page.locator('.quick-input-list').getByText('Hailtree').first().waitFor();
    await first.runCommand('Hailtree: Open Walkthrough');
    await first.page.getByText('See every session').waitFor();
    await first.page.getByText('Answer without switching').click();
    await first.page.getByRole('button', { name: 'Review and Install the Hook' }).waitFor();

    const { contributes } = JSON.parse(
      fs.readFileSync(path.join(box.root, 'vscode/extensions/hailtree/package.json'), 'utf8'),
    );
    const known = [
      'hailtree.sessions.focus',
      'hailtree.needsYou.focus',
      ...contributes.commands.map(({ command }) => command),
    ];
    const linked = JSON.stringify(contributes.walkthroughs).match(/(?<=command:)[\w.]+/gi);
    assert.deepEqual(
      linked.filter((id) => !known.includes(id)),
      [],
    );
  });

  describe('with two windows and two sessions', () => {
    let login, router;

    before(async () => {
      await trust();
      [second, login, router] = await Promise.all([
        first.newWindow(web),
        startClaude(box, { cwd: api, args: ['-n', 'Fix login'] }),
        startClaude(box, { cwd: web, args: ['-n', 'Router'] }),
      ]);
      await second.showViews();
      await row(second, 'Router').waitFor();
      await Promise.all([first, second].map(noteToasts));
    });
    beforeEach(async () => {
      for (const { page } of [first, second]) await page.evaluate(() => globalThis.toasts.clear());
      await turnTo(first);
      // The client of a terminal that was closed takes a moment to leave, and passes for one outside VS Code meanwhile.
      await waitFor('tmux to have no client', () => tmux(box, ['list-clients']) === '');
    });
    afterEach(async () => {
      await Promise.all([login, router].filter((pane) => pane.registry()?.status === 'waiting').map(dismiss));
      await row(first, /permission|question|working/).waitFor({ state: 'detached' });
    });

    /** Brings the terminal of "Fix login" into view in the first window. */
    async function showLogin() {
      await row(first, 'Fix login').click();
      await terminalText(first, 'Fix login');
    }

    /** "Fix login" waits longer, for the answer to a question. */
    async function blockBoth() {
      await login.submit('Ask me');
      await row(first, /question.*Fix login/).waitFor();
      await router.submit('Touch a file');
      await row(first, /permission.*Router/).waitFor();
    }

    async function leaveAndReturnTo(window) {
      await turnTo(undefined);
      await waitFor('absence', async () => (await observer.call('attention/presence')).inactiveSince);
      await turnTo(window);
      await eventually(async () => assert.equal((await observer.call('attention/presence')).inactiveSince, null));
    }

    it('tells the runner whether the user is there', () => leaveAndReturnTo(first));

    it('notifies in the window in use only, with a button that attaches to the tmux pane', async () => {
      await login.submit('Touch a file');
      await first.notification('asked for permission').waitFor();
      await press(first, 'asked for permission', 'Go to Session');
      await terminalText(first, 'touch made');
      assert.deepEqual([await alerts(first), await alerts(second)], [['“Fix login” in api asked for permission.'], []]);
    });

    it('does not notify for the session in view, or for a kind that is silenced', async () => {
      await showLogin();
      await first.runCommand('Terminal: Move Terminal into Editor Area');
      await tab(first, 'Fix login');
      await login.submit('Ask me');
      await router.submit('Finish');
      await Promise.all([row(first, /question.*Fix login/).waitFor(), row(first, /finished.*Router/).waitFor()]);
      // Notifications keep their order, so once this one is there, no earlier one can still come.
      await router.submit('Touch a file');
      await first.notification('“Router” in web asked for permission').waitFor();
      assert.deepEqual([(await alerts(first)).length, await alerts(second)], [1, []]);
    });

    it('goes through blocked sessions by key, longest wait first, also from a terminal', async () => {
      await blockBoth();
      await first.page.keyboard.press(NEXT_KEY);
      await first.page.locator('.xterm.focus', { hasText: 'Which colour?' }).waitFor();
      await first.page.keyboard.press(NEXT_KEY);
      await terminalText(first, 'touch made');
      assert.equal(tmux(box, ['list-clients']).trim().split('\n').length, 2);
    });

    it('goes to a terminal in another window', async () => {
      await showLogin();
      await row(first, 'Router').click();
      await terminalText(first, 'Router');
      await turnTo(second);
      await row(second, 'Fix login').click();
      await terminalText(first, 'Fix login');
      await second.notification('is now shown in the window “api').waitFor();
      assert.equal(await second.page.locator('.xterm').count(), 0);
    });

    it('snoozes a row in every window until its state changes', async () => {
      const badge = (window, count) =>
        window.page.locator('.activitybar .badge[aria-label^="Hailtree"]', { hasText: count }).waitFor();
      await blockBoth();
      await badge(first, '2');
      await turnTo(second);
      await row(second, /permission.*Router/).waitFor();
      await second.contextMenu(row(second, 'Fix login'), 'Snooze Session');
      await Promise.all([badge(first, '1'), badge(second, '1')]);
      await Promise.all([login, router].map(dismiss));
      assert.equal((await titled('Fix login')).snoozed, false);
    });

    it('groups sessions that stop together, and marks all read', async () => {
      box.defer(() => first.configure({}));
      await first.configure({ 'hailtree.notifications.finished': true });
      // A window reports its settings along with the user's return, so after this the runner has them.
      await leaveAndReturnTo(second);
      // Held back until both have finished, the runner gets the two at one time.
      const runner = box.runnerPid();
      process.kill(runner, 'SIGSTOP');
      try {
        await Promise.all([login, router].map((pane) => pane.submit('<<say Together>>')));
        const hasFinished = ({ preview, reason }) => preview === 'Together' && reason === 'finished';
        await waitFor('both to finish', async () => (await sessions()).filter(hasFinished).length === 2);
      } finally {
        process.kill(runner, 'SIGCONT');
      }
      await second.notification('2 sessions asked for you').waitFor();
      const unread = async () => (await sessions()).filter((each) => each.unread).length;
      assert.equal(await unread(), 2);

      await turnTo(first);
      await showLogin();
      await eventually(async () => assert.equal((await titled('Fix login')).unread, false));
      assert.equal(await unread(), 1);
      await first.runCommand('Hailtree: Mark All Read');
      await eventually(async () => assert.equal(await unread(), 0));
    });

    it('shows changes, the transcript and the folder of a row, and copies its resume command', async () => {
      await login.submit('Review the login');
      await row(second, /finished.*Fix login.*ok/).waitFor();
      await turnTo(second);
      box.write('api/README.md', 'A rewritten line\n');
      box.write('api/notes.txt', 'A new file\n');
      await second.contextMenu(row(second, 'Fix login'), 'Review Changes');
      await tab(second, 'Changes of Fix login');
      for (const text of [/#\sapi/, /A\srewritten\sline/, /A\snew\sfile/])
        await second.page.locator('.multiDiffEntry').getByText(text).first().waitFor();

      await second.contextMenu(row(second, 'Fix login'), 'Open Transcript');
      await second.webview().getByText('Review the login').first().waitFor();

      await second.contextMenu(row(second, 'Fix login'), 'Copy Resume Command');
      await eventually(async () =>
        assert.equal(
          await second.page.evaluate(() => navigator.clipboard.readText()),
          `cd ${api} && claude --resume ${login.registry().sessionId}`,
        ),
      );

      const opened = second.page.context().waitForEvent('page');
      await second.contextMenu(row(second, 'Fix login'), 'Open Folder in New Window');
      const page = await opened;
      await page.waitForURL((url) => url.searchParams.get('folder') === api, { waitUntil: 'commit' });
      await page.close();
    });

    it('ends a session only after confirmation', async () => {
      const doomed = await startClaude(box, { cwd: web, args: ['-n', 'Doomed'] });
      await turnTo(second);
      for (const button of ['Cancel', 'End Session']) {
        assert.ok(isAlive(doomed.pid));
        await second.contextMenu(row(second, 'Doomed'), 'End Session…');
        await second.dialog().waitFor();
        await second.dialog().getByRole('button', { name: button }).click();
      }
      await row(second, 'Doomed').waitFor({ state: 'detached' });
      assert.deepEqual(
        [doomed, login, router].map(({ pid }) => isAlive(pid)),
        [false, true, true],
      );
    });

    it('starts a session in a new worktree, and finds its terminal again', async () => {
      await turnTo(second);
      await second.runCommand('Hailtree: New Terminal Session');
      await second.page.getByText('web, in a new worktree').waitFor();
      await second.pick('web, in a new worktree');
      const { repo, worktree, origin } = await session('the new session', (each) => each.worktree);
      assert.deepEqual(
        [repo, path.dirname(worktree), origin],
        [web, path.join(web, '.claude', 'worktrees'), 'terminal'],
      );
      await terminalText(second, 'Claude Code');

      await second.runCommand('Terminal: Create New Terminal');
      await second.page.locator('.xterm-rows:visible', { hasText: 'Claude Code' }).waitFor({ state: 'hidden' });
      await row(second, 'New session').click();
      await terminalText(second, 'Claude Code');
    });

    it('says why Claude Code makes no worktree of a repository that it does not trust yet', async () => {
      await turnTo(second);
      const fresh = box.repo('fresh');
      box.folder('fresh/only-here');
      await second.runCommand('Hailtree: New Terminal Session');
      await second.pick('Other Folder…');
      const input = second.page.locator('.quick-input-box input');
      const list = second.page.locator('.quick-input-list');
      // The dialog replaces what is typed before it has listed its first folder.
      await list.getByText('.git', { exact: true }).waitFor();
      await input.fill(`${fresh}/`);
      await list.getByText('only-here').waitFor();
      await second.page.getByRole('button', { name: 'Start Here' }).click();
      await second.pick('fresh, in a new worktree');
      await press(second, 'made no worktree of fresh', 'Start Without a Worktree');
      await terminalText(second, /trust/);
    });

    it("offers to answer an agent's ask, and goes to its panel", async () => {
      await turnTo(second);
      await observer.call('agent/create', { name: 'reviewer' });
      box.defer(() => observer.call('agent/delete', { name: 'reviewer' }));
      await observer.call('run/send', { agent: 'reviewer', prompt: 'Touch a file' });
      await second.notification('“reviewer” asked for permission').waitFor();
      await press(second, '“reviewer” asked for permission', 'Show Request');
      await second.pick('Deny');
      await eventually(async () => assert.deepEqual(await observer.call('ask/list'), []));
      await row(second, 'reviewer').click();
      await tab(second, 'reviewer');
    });

    it("opens a session of Anthropic's extension there, in the window that runs it", async () => {
      await second.runCommand('Start the Stand-In');
      const { sessionId, pid } = await session('its session', ({ origin }) => origin === 'editor');
      box.adopt(pid);
      // Until then the row may move from under the click.
      await row(first, 'Chat in the editor').filter({ hasText: 'finished' }).click();
      await second.notification(`/open?session=${sessionId}`).waitFor();
    });

    it('shows the transcript of a session that it cannot reach', async () => {
      const cli = box.spawn(
        box.env.CLAUDE_PATH,
        ['-p', '--verbose', '--input-format', 'stream-json', '--output-format', 'stream-json'],
        { cwd: api },
      );
      cli.stdin.write(`${JSON.stringify({ type: 'user', message: { role: 'user', content: 'Run from a script' } })}\n`);
      await session('its answer', ({ pid, reason }) => pid === cli.pid && reason === 'finished');
      await first.runCommand('Hailtree: Go to Session');
      await first.pick('Run from a script');
      await first.webview().getByText('Run from a script').first().waitFor();
    });
  });
});
