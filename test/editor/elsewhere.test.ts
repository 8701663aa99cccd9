import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { listSessions } from '../../src/sessions/list';
import { openDiscord } from '../support/bridge';
import { tool } from '../support/mock-api';
import { agentPage, openAgent, send } from '../support/panel';
import { isAlive } from '../support/processes';
import { useSandbox } from '../support/sandbox';
import { ago, record, stageTranscript } from '../support/staged-session';
import { needsTmux, startClaude } from '../support/terminal';
import { eventually, waitFor } from '../support/wait';
import { openWorkbench } from '../support/workbench';

describe('conversations from elsewhere, in the editor', () => {
  needsTmux();
  const box = useSandbox();
  let window, shop, claude, discord, runner;

  const press = (area, name) => area.getByRole('button', { name, exact: true }).click();
  const live = (what, check) =>
    waitFor(what, async () => (await listSessions({ env: box.env, configDirs: [box.configDir] })).find(check));
  const toldModel = (text) =>
    waitFor(`the model to get "${text}"`, () => box.api.requests.findLast(({ prompt }) => prompt.includes(text)));
  const terminal = () => window.page.locator('.xterm-rows:visible');

  before(async () => {
    shop = box.repo('home/shop');
    discord = await openDiscord(box);
    const silent = { 'hailtree.notifications.permission': false };
    [window, claude] = await Promise.all([
      openWorkbench(box, { folder: shop, settings: silent }),
      startClaude(box, { cwd: shop, args: ['-n', 'Release'] }),
    ]);
    await window.page.setViewportSize({ width: 1280, height: 1100 });
    await window.showViews();
    runner = await box.connect();
  });

  describe('a terminal session', () => {
    it('leads to the hook when it is first blocked, and the exact change is shown first', async () => {
      await claude.submit(tool('Bash', { command: 'touch first' }));
      await press(window.notification('one hook'), 'Install Hook…');
      assert.match(await window.dialog().innerText(), /settings\.json, and nothing else:[^]*\+.*"PermissionRequest"/);
      assert.equal((await box.json(['hook', 'status'])).installed, false);
      await press(window.dialog(), 'Install');
      await window.notification('The hook is installed').waitFor();
    });

    it('is answered from its row', async () => {
      // A running CLI takes up the new hook a few seconds later, and tells nobody when.
      await eventually(async () => {
        await claude.pressUntil('Escape', () => claude.registry().status === 'idle');
        await claude.submit(`${tool('Bash', { command: 'touch second' })}<<then>><<say Shall I tag it?>>`);
        await claude.waitForStatus('waiting');
        await waitFor('the ask', async () => (await runner.call('ask/list')).length > 0, 4000);
      });
      await window.contextMenu(window.row('Sessions', 'Release'), 'Answer Session…');
      await window.page
        .locator('.quick-input-list')
        .getByText(/^touch\ssecond$/)
        .waitFor();
      await window.pick('Allow');
      await waitFor('the command to run', () => fs.existsSync(path.join(shop, 'second')));
    });

    it('takes a reply from its row', async () => {
      await window.contextMenu(window.row('Sessions', /Release.*finished/), 'Reply to Session…');
      await window.answer('It said: Shall I tag it?', 'Yes, tag the quokka');
      await toldModel('Yes, tag the quokka');
    });
  });

  describe('a past session', () => {
    let sessionId;

    async function resume(text) {
      await window.runCommand('Hailtree: Resume Session');
      await window.page.getByPlaceholder('Type to search').fill(text);
      await window.page.locator('.quick-input-list .monaco-list-row', { hasText: text }).click();
    }

    it('is refused while it is live, and is then listed by project and day', async () => {
      ({ sessionId } = await live('the answer', ({ preview }) => preview === 'ok'));
      await resume('quokka');
      await window.dialog().getByRole('button', { name: 'Fork' }).waitFor();
      await press(window.dialog(), 'Cancel');
      await claude.submit('/exit');
      await waitFor('the session to end', () => !isAlive(claude.pid));
      await eventually(async () => {
        const rows = (await window.rows('History')).map(({ label, description }) => `${label}: ${description}`);
        assert.match(rows.join('\n'), /^shop: 1 · ~\n(Today|Yesterday): 1\nRelease: \d+[sm] · main · \d+ tokens$/);
      });
    });

    it('is exported as Markdown', async () => {
      await window.contextMenu(window.row('History', 'Release'), 'Export Session as Markdown');
      const input = window.page.locator('.quick-input-box input');
      await eventually(async () => assert.match(await input.inputValue(), /release\.md$/));
      await input.press('Enter');
      await window.page.locator('.tab.active', { hasText: 'release.md' }).waitFor();
      // The editor takes the focus after its tab has appeared, and would take it from the next test's menu.
      await window.page.locator('.editor-instance .monaco-editor.focused').waitFor();
      assert.match(fs.readFileSync(path.join(shop, 'release.md'), 'utf8'), /Shall I tag it\?[^]*Yes, tag the quokka/);
    });

    it("goes on in a terminal of the window, where the shell's reply reaches it", async () => {
      await window.contextMenu(window.row('History', 'Release'), 'Resume Session');
      await window.pick('In a terminal');
      await terminal().getByText('Yes, tag the quokka').waitFor();
      const { pid, cwd } = await live(
        'the session',
        (each) => each.sessionId === sessionId && each.source === 'registry',
      );
      box.adopt(pid);
      assert.equal(cwd, shop);
      await box.json(['reply', sessionId, 'Now push it']);
      await live('the answer', ({ reason }) => reason === 'finished');
      assert.match(JSON.stringify((await toldModel('Now push it')).body.messages), /quokka/);
      await window.runCommand('Terminal: Kill All Terminals');
      await waitFor('the session to end', () => !isAlive(pid));
    });

    it('goes on as an agent, in another folder if its own is gone', async () => {
      const records = [record.prompt('Count the wombats', { timestamp: ago(60) }), record.answer('Seven')];
      const linked = records.map((one, index) => ({ ...one, uuid: `u${index}`, parentUuid: index ? 'u0' : null }));
      stageTranscript(box, path.join(box.home, 'removed'), linked);
      await resume('wombats');
      await window.pick('As an agent');
      await press(window.dialog(), 'Use Open Folder');
      await window.answer('Name of the agent', 'counter');
      await press(window.dialog(), 'Trust Folder');
      const page = await agentPage(window, 'counter');
      await page.getByText('Seven').waitFor();
      await send(page, 'And now?');
      assert.match(JSON.stringify((await toldModel('And now?')).body.messages), /wombats/);
      assert.equal((await runner.call('agent/get', { name: 'counter' })).cwd, shop);
    });
  });

  describe('a session in a terminal that takes no reply', () => {
    it('is ended on request, and an agent carries on with the reply', async function () {
      if (process.platform !== 'linux') this.skip();
      // `script` gives the CLI a terminal that is neither tmux's nor VS Code's.
      const command = `exec ${box.env.CLAUDE_PATH} --permission-mode default -n Faraway '<<say Out of reach>>'`;
      const script = box.spawn('script', ['-qec', command, '/dev/null'], { cwd: shop, env: { TERM: 'xterm' } });
      const row = window.row('Sessions', /Faraway.*finished/);
      await row.waitFor();
      await window.contextMenu(row, 'Reply to Session…');
      await window.answer('It said: Out of reach', 'Carry on here');
      await press(window.dialog(), 'End and Continue as Agent');
      await window.answer('Name of the agent', 'heir');
      assert.match(JSON.stringify((await toldModel('Carry on here')).body.messages), /Out of reach/);
      await script.done;
      await agentPage(window, 'heir');
      await openAgent(window, 'counter');
    });
  });

  describe('Discord', () => {
    const shows = ({ page }, text) => page.locator('.statusbar-item', { hasText: text });

    it('is set up with a token as people paste it, which ends up in no file', async () => {
      await window.runCommand('Hailtree: Set Up Discord');
      await window.answer('Reset Token', 'the client secret');
      await window.answer('That is not a bot token', ` Bot ${discord.token} `);
      await window.notification('Run /setup').waitFor();
      await discord.command('setup');
      await shows(window, 'Discord online').waitFor();
      const files = fs.readdirSync(box.paths.home, { recursive: true }).map((name) => path.join(box.paths.home, name));
      const holdsToken = (file) => fs.statSync(file).isFile() && fs.readFileSync(file).includes(discord.token);
      assert.deepEqual(files.filter(holdsToken), []);
    });

    it('shows one conversation in the channel and in the panel', async () => {
      await window.contextMenu(window.row('Agents', 'counter'), 'Link Agent to Discord');
      await discord.post('counter', 'Write here');
      discord.say('counter', '<<say Eight by now>>');
      await window.webview().getByRole('article', { name: 'Answer' }).getByText('Eight by now').waitFor();
      await send(window.webview(), '<<say Nine at the desk>>');
      await discord.post('counter', /^Nine at the desk/);
    });

    it("lends an agent's conversation to a terminal, and says whose rules apply there", async () => {
      await window.contextMenu(window.row('Agents', 'counter'), 'Open Agent in Terminal');
      await window.notification('your own settings apply').waitFor();
      await terminal().getByText('Nine at the desk').first().waitFor();
      await live('the terminal', ({ origin, agent }) => origin === 'terminal' && agent === 'counter');
      discord.say('counter', '<<say Ten, once it is back>>');
      await discord.post('counter', '⏸️');
      await window.runCommand('Terminal: Kill All Terminals');
      await discord.post('counter', /^Ten, once/);
    });

    it('has one login for two windows, outlasts either, and ends with the setting', async () => {
      const { pid } = await runner.call('bridge/status');
      const second = await window.newWindow(box.folder('home/other'));
      await shows(second, 'Discord online').waitFor();
      await window.page.close();
      await discord.command('agents');
      assert.deepEqual([discord.logins(), (await runner.call('bridge/status')).pid], [1, pid]);

      window.configure({ 'hailtree.discord.enabled': false });
      await waitFor('the bridge to end', () => !isAlive(pid) && discord.connections() === 0);
      await shows(second, 'Discord').waitFor({ state: 'hidden' });
    });
  });
});
