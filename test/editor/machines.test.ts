import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { needsSshd, startMachine } from '../support/machine';
import { tool } from '../support/mock-api';
import { agentPage, send, transferFile } from '../support/panel';
import { isAlive } from '../support/processes';
import { addComment, reviewLine } from '../support/review';
import { box, runner, shop, showCards, showTrees, useWindow, window } from '../support/shared-window';
import { AT_PERMISSION, needsProc, record, stageSession } from '../support/staged-session';
import { needsTmux, startClaude, tmux } from '../support/terminal';
import { eventually, waitFor } from '../support/wait';

describe('another machine in the editor', () => {
  needsSshd();
  needsProc();
  needsTmux();
  useWindow();
  let devbox, repo, endThere;
  before(async () => {
    devbox = await startMachine(box);
    devbox.box.write('home/api/price.js', 'const net = 10;\n');
    repo = devbox.box.repo('home/api');
  });
  beforeEach(async () => {
    endThere = devbox.box.checkpoint();
    devbox.up();
    await window.runCommand('View: Close All Editors');
  });
  afterEach(() => endThere());
  after(async () => {
    await runner.call('machine/remove', { name: 'devbox' }).catch(() => undefined);
    await showTrees();
  });

  const press = (area, name) => area.getByRole('button', { name, exact: true }).click();
  const away = () => window.page.mouse.move(900, 600);
  const outline = async () =>
    (await window.rows('Sessions')).map(({ level, label }) => `${level} ${label.replace(/ <1m/, '')}`);
  const editorLine = (text) => window.page.locator('.editor-instance .view-line', { hasText: text }).first();
  /** The first test does it as a person would. */
  async function follow() {
    if ((await runner.call('machine/list')).length === 0) await devbox.add();
    await window.row('Sessions', /^devbox(?!unreachable|connecting)/).waitFor();
  }

  it('adds one from the ssh configuration, also after a refusal, and groups its rows under it', async () => {
    const sessions = [
      stageSession(box, { cwd: shop(), records: [record.prompt('Local work')], entry: { status: 'busy' } }),
      stageSession(devbox.box, { cwd: repo, records: [record.prompt('Remote work')], entry: { status: 'busy' } }),
    ];
    devbox.down();
    await window.runCommand('Hailtree: Add Machine');
    await window.pick('devbox');
    await window.dialog().filter({ hasText: 'Check that `ssh devbox` works' }).waitFor();
    devbox.up();
    await press(window.dialog(), 'Try Again');
    await press(window.notification('devbox is added'), 'Install Hook…');
    await press(window.dialog().filter({ hasText: 'settings on devbox' }), 'Install');
    await window.notification('On devbox: The hook is installed').waitFor();
    assert.deepEqual(
      [(await devbox.box.json(['hook', 'status'])).installed, (await box.json(['hook', 'status'])).installed],
      [true, false],
    );
    await eventually(async () =>
      assert.deepEqual(await outline(), [
        '1 shop',
        '2 working · Local work',
        '1 devbox',
        '2 api',
        '3 working · Remote work',
      ]),
    );
    await window.page.locator('.statusbar-item', { hasText: '2 working' }).waitFor();

    await window.configure({ 'hailtree.notifications.permission': true });
    sessions[1].register({ ...AT_PERMISSION, statusUpdatedAt: Date.now() });
    await window.notification('“Remote work” in api on devbox asked for permission.').waitFor();
    await window.configure({});

    await window.contextMenu(window.row('Sessions', 'Remote work'), 'End Session…');
    await press(window.dialog().filter({ hasText: 'in api on devbox' }), 'End Session');
    await waitFor('the session there to end', () => !isAlive(sessions[1].pid));
    await sessions[0].kill();
  });

  it("answers a terminal session's card across an outage, follows its transcript, and attaches to its pane", async () => {
    await follow();
    await devbox.box.json(['hook', 'install']);
    await showCards();
    await away();
    const pane = await startClaude(devbox.box, { cwd: repo });
    devbox.box.api.script(
      'Make it',
      `${tool('Bash', { command: 'touch made' })}<<then>><<say See \`price.js:1\` now.>>`,
    );
    await pane.submit('Make it');
    const card = window.needsYou().getByRole('article', { name: /^Make it,/ });
    await card.getByText('devbox · api · main').waitFor();
    await card.getByRole('button', { name: 'Allow', exact: true }).waitFor();

    devbox.down();
    await window.needsYou().getByText('devbox cannot be reached (last seen <1m ago).').waitFor();
    await card.waitFor({ state: 'detached' });
    await window.row('Sessions', /devbox.*unreachable for <1m/).waitFor();
    await window.row('Sessions', /unreachable <1m · Make it/).waitFor();
    await window.page.locator('.statusbar-item', { hasText: 'devbox unreachable' }).waitFor();
    devbox.up();
    await press(card, 'Allow');
    await waitFor('the file there', () => fs.existsSync(path.join(repo, 'made')));

    await showTrees();
    await window.contextMenu(
      window.row('Sessions', /finished.*Make it/).and(window.page.locator('[aria-level="3"]')),
      'Open Transcript',
    );
    const page = window.webview();
    await page.getByText('This session waits in its terminal on devbox.').waitFor();
    devbox.down();
    await page.getByText('devbox cannot be reached').waitFor();
    await pane.submit('<<say said while away>>');
    await pane.waitForText(/● said while away/);
    devbox.up();
    await page.getByRole('article', { name: 'Answer' }).getByText('said while away').waitFor();
    await page.getByRole('textbox').fill('<<say replied from here>>');
    await page.getByRole('textbox').press('Enter');
    await page.getByRole('article', { name: 'Answer' }).getByText('replied from here').waitFor();

    await page.getByText('price.js:1').click();
    await editorLine(/const.net/).waitFor();
    await window.page.locator('.tab.active[aria-label*="price.js"]').waitFor();

    await window.row('Sessions', 'Make it').click();
    await waitFor('a client of tmux there', () => tmux(devbox.box, ['list-clients']).trim());
    await window.page.locator('.terminal .xterm-rows', { hasText: 'replied from here' }).waitFor();
    await window.runCommand('Terminal: Kill All Terminals');
    fs.rmSync(path.join(repo, 'made'));
  });

  it('takes a task there from its prompt to a merge, with a pasted file, a review and an outage', async () => {
    await follow();
    await window.row('Sessions', /^devboxno session/).waitFor();
    devbox.box.api.script(
      'Add tax',
      `${tool('Write', { file_path: 'tax.js', content: 'const tax = 2;\n' })}<<then>><<say Added.>>`,
    );
    await window.contextMenu(window.row('Sessions', /^devbox/), 'New Task');
    await window.pick('Another repository on devbox…');
    await window.answer('A folder on devbox', '~/api');
    await window.answer('new worktree of api on devbox', 'Add tax');
    await window.answer('Runs in each new worktree', '');
    await press(window.dialog().filter({ hasText: 'On devbox: An agent in' }), 'Trust Folder');
    const page = await agentPage(window, 'devbox/add-tax');
    await page.getByText('Added.').waitFor();

    devbox.down();
    await page.getByText('devbox cannot be reached').waitFor();
    await window.row('Agents', /devbox\/add-tax.*unreachable/).waitFor();
    const message = page.getByRole('textbox', { name: 'Message' });
    await transferFile(message, 'paste', 'rates.txt', btoa('2 percent'));
    await page.getByText('rates.txt').waitFor();
    await send(page, '<<say Got the rates. See `./tax.js:1`>>');
    await page.getByText(/Not sent\. devbox cannot be reached/).waitFor();
    devbox.up();
    await message.press('Enter');
    await page.getByRole('article', { name: 'Answer' }).getByText('Got the rates.').waitFor();
    const runs = await devbox.box.json(['agent', 'runs', 'add-tax']);
    assert.deepEqual(
      runs.map(({ attachments }) => attachments.map((file) => fs.readFileSync(file, 'utf8'))),
      [[], ['2 percent']],
    );

    await window.row('Agents', '+1 −0').click();
    await reviewLine(window, 'modified', 'tax').waitFor();
    await addComment(window, { side: 'modified', line: 'tax' }, 'Name the unit');
    await press(window.page.locator('.editor-actions'), 'Send Comments');
    await waitFor('the comment there', () =>
      devbox.box.api.requests.some(({ prompt }) => prompt.includes('tax.js:1\n```\nconst tax')),
    );
    await devbox.box.json(['wait', 'add-tax']);

    const row = window.row('Agents', /^devbox\/add-tax/);
    await window.contextMenu(row, 'Edit Agent Instructions');
    await window.page.locator('.editor-instance .monaco-editor.focused').waitFor();
    await window.page.keyboard.insertText('Written on the laptop. ');
    await window.runCommand('File: Save');
    const { instructionsFile } = await devbox.box.json(['agent', 'show', 'add-tax']);
    await waitFor('the file there', () =>
      fs.readFileSync(instructionsFile, 'utf8').startsWith('Written on the laptop.'),
    );

    await row.click();
    await page.getByRole('link', { name: 'tax.js:1' }).click();
    await window.page.locator('.editor-instance .monaco-editor.focused').filter({ hasText: 'tax' }).waitFor();
    await window.page.keyboard.insertText('// In percent\n');
    await window.contextMenu(row, "Merge Agent's Work");
    await press(window.dialog().filter({ hasText: /has unsaved files.*tax\.js/s }), 'Save');
    await press(window.dialog().filter({ hasText: 'Merge the work of devbox/add-tax?' }), 'Merge');
    await waitFor('the merge', () => fs.existsSync(path.join(repo, 'tax.js')));
    assert.match(fs.readFileSync(path.join(repo, 'tax.js'), 'utf8'), /In percent/);

    await away();
    await window.contextMenu(window.row('Sessions', /^devbox/), 'Remove Machine');
    await press(window.dialog(), 'Remove');
    await row.waitFor({ state: 'detached' });
    assert.deepEqual(await outline(), []);
  });
});
