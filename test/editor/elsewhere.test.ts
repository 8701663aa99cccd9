import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { listSessions } from '../../src/sessions/list';
import { agentPage, openAgent, send } from '../support/panel';
import { isAlive } from '../support/processes';
import { box, discord, moveTo, runner, shop, useWindow, window } from '../support/shared-window';
import { ago, record, stageTranscript } from '../support/staged-session';
import { needsTmux, startClaude } from '../support/terminal';
import { eventually, waitFor } from '../support/wait';

describe('conversations from elsewhere, in the editor', () => {
  needsTmux();
  useWindow({ each: true });

  const press = (area, name) => area.getByRole('button', { name, exact: true }).click();
  const live = (what, check) =>
    waitFor(what, async () => (await listSessions({ env: box.env, configDirs: [box.configDir] })).find(check));
  const toldModel = (text) =>
    waitFor(`the model to get "${text}"`, () => box.api.requests.findLast(({ prompt }) => prompt.includes(text)));
  const terminal = () => window.page.locator('.xterm-rows:visible');

  /** A real session in tmux that has finished a turn. */
  async function startRelease() {
    const claude = await startClaude(box, { cwd: shop(), args: ['-n', 'Release'] });
    await claude.submit('<<say Shall I tag it?>>');
    await live('its answer', ({ pid, reason }) => pid === claude.pid && reason === 'finished');
    return claude;
  }

  async function exit(claude) {
    await claude.submit('/exit');
    await waitFor('the session to end', () => !isAlive(claude.pid));
  }

  it('replies to a terminal session from its row', async () => {
    await startRelease();
    await window.contextMenu(window.row('Sessions', /Release.*finished/), 'Reply to Session…');
    await window.answer('It said: Shall I tag it?', 'Yes, tag the quokka');
    await toldModel('Yes, tag the quokka');
  });

  describe('a past session', () => {
    const ended = () => window.row('History', /Release.*tokens/).filter({ hasNotText: 'live' });

    async function resume(text) {
      await window.runCommand('Hailtree: Resume Session');
      await window.page.getByPlaceholder('Type to search').fill(text);
      await window.page.locator('.quick-input-list .monaco-list-row', { hasText: text }).click();
    }

    it('is refused while it is live, is then listed by project and day, and is exported as Markdown', async () => {
      const claude = await startRelease();
      await claude.submit('Yes, tag the numbat');
      await live('the answer', ({ preview }) => preview === 'ok');
      await resume('numbat');
      await window.dialog().getByRole('button', { name: 'Fork' }).waitFor();
      await press(window.dialog(), 'Cancel');
      await exit(claude);
      await eventually(async () => {
        const rows = (await window.rows('History')).map(({ label, description }) => `${label}: ${description}`);
        assert.match(rows.join('\n'), /^shop: 1 · ~\n(Today|Yesterday): 1\nRelease: \d+[sm] · main · \d+ tokens$/);
      });

      await window.contextMenu(window.row('History', 'Release'), 'Export Session as Markdown');
      const input = window.page.locator('.quick-input-box input');
      await eventually(async () => assert.match(await input.inputValue(), /release\.md$/));
      await input.press('Enter');
      await window.page.locator('.tab.active', { hasText: 'release.md' }).waitFor();
      assert.match(fs.readFileSync(path.join(shop(), 'release.md'), 'utf8'), /Shall I tag it\?[^]*Yes, tag the numbat/);
    });

    it("goes on in a terminal of the window, where the shell's reply reaches it", async () => {
      const claude = await startRelease();
      const { sessionId } = claude.registry();
      await exit(claude);
      await window.row('Sessions', 'Release').waitFor({ state: 'detached' });
      await window.contextMenu(ended(), 'Resume Session');
      await window.pick('In a terminal');
      await terminal().getByText('● Shall I tag it?').waitFor();
      const { pid, cwd } = await live(
        'the session',
        (each) => each.sessionId === sessionId && each.source === 'registry',
      );
      box.adopt(pid);
      assert.equal(cwd, shop());
      await box.json(['reply', sessionId, 'Now push it']);
      await live('the answer', ({ reason }) => reason === 'finished');
      assert.match(JSON.stringify((await toldModel('Now push it')).body.messages), /Shall I tag it/);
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
      assert.equal((await runner.call('agent/get', { name: 'counter' })).cwd, shop());
    });
  });

  describe('a session in a terminal that takes no reply', () => {
    it('is ended on request, and an agent carries on with the reply', async function () {
      if (process.platform !== 'linux') this.skip();
      box.trust(shop());
      await runner.call('folder/trust', { folder: shop() });
      // `script` gives the CLI a terminal that is neither tmux's nor VS Code's.
      const command = `exec ${box.env.CLAUDE_PATH} --permission-mode default -n Faraway '<<say Out of reach>>'`;
      const script = box.spawn('script', ['-qec', command, '/dev/null'], { cwd: shop(), env: { TERM: 'xterm' } });
      const row = window.row('Sessions', /Faraway.*finished/);
      await row.waitFor();
      await window.contextMenu(row, 'Reply to Session…');
      await window.answer('It said: Out of reach', 'Carry on here');
      await press(window.dialog(), 'End and Continue as Agent');
      await window.answer('Name of the agent', 'heir');
      assert.match(JSON.stringify((await toldModel('Carry on here')).body.messages), /Out of reach/);
      await script.done;
      await agentPage(window, 'heir');
    });
  });

  describe('Discord', () => {
    const shows = ({ page }, text) => page.locator('.statusbar-item', { hasText: text });

    before(async () => {
      await window.runCommand('Hailtree: Set Up Discord');
      await window.answer('Reset Token', 'the client secret');
      await window.answer('That is not a bot token', ` Bot ${discord.token} `);
      await window.notification('Run /setup').waitFor();
      await discord.command('setup');
      await shows(window, 'Discord online').waitFor();
    });
    after(() => window.configure({}));

    it('is set up with a token as people paste it, which ends up in no file', () => {
      const files = fs.readdirSync(box.paths.home, { recursive: true }).map((name) => path.join(box.paths.home, name));
      const holdsToken = (file) => fs.statSync(file).isFile() && fs.readFileSync(file).includes(discord.token);
      assert.deepEqual(files.filter(holdsToken), []);
    });

    it('shows one conversation in the channel and in the panel', async () => {
      await runner.call('agent/create', { name: 'counter' });
      await openAgent(window, 'counter');
      await window.contextMenu(window.row('Agents', 'counter'), 'Link Agent to Discord');
      await discord.post('counter', 'Write here');
      discord.say('counter', '<<say Eight by now>>');
      await window.webview().getByRole('article', { name: 'Answer' }).getByText('Eight by now').waitFor();
      await send(window.webview(), '<<say Nine at the desk>>');
      await discord.post('counter', /^Nine at the desk/);
    });

    it("lends an agent's conversation to a terminal, and says whose rules apply there", async () => {
      box.trust((await runner.call('agent/create', { name: 'lender' })).cwd);
      await box.json(['run', 'lender', '<<say Nine at the desk>>']);
      await runner.call('bridge/link', { agent: 'lender' });
      await window.contextMenu(window.row('Agents', 'lender'), 'Open Agent in Terminal');
      await window.notification('your own settings apply').waitFor();
      await terminal().getByText('Nine at the desk').first().waitFor();
      await live('the terminal', ({ origin, agent }) => origin === 'terminal' && agent === 'lender');
      discord.say('lender', '<<say Ten, once it is back>>');
      await discord.post('lender', '⏸️');
      await window.runCommand('Terminal: Kill All Terminals');
      await discord.post('lender', /^Ten, once/);
    });

    it('has one login for two windows, outlasts either, and ends with the setting', async () => {
      const { pid } = await runner.call('bridge/status');
      const second = await window.newWindow();
      await shows(second, 'Discord online').waitFor();
      await window.page.close();
      await moveTo(second);
      await discord.command('agents');
      assert.deepEqual([discord.logins(), (await runner.call('bridge/status')).pid], [1, pid]);

      box.defer(() => window.configure({ 'hailtree.discord.enabled': true }));
      await window.configure({ 'hailtree.discord.enabled': false });
      await waitFor('the bridge to end', () => !isAlive(pid) && discord.connections() === 0);
      await shows(second, 'Discord').waitFor({ state: 'hidden' });
    });
  });
});
