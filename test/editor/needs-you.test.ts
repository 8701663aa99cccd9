import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { tool } from '../support/mock-api';
import { agentPage } from '../support/panel';
import { signal } from '../support/processes';
import { box, moveTo, reload, runner, shop, showCards, showTrees, useWindow, window } from '../support/shared-window';
import { ago, AT_PERMISSION, jsonLines, needsProc, record, stageSession } from '../support/staged-session';
import { needsTmux, startClaude } from '../support/terminal';
import { eventually, waitFor } from '../support/wait';
import { NEEDS_YOU } from '../support/window';

const { prompt, answer, call, error } = record;

describe('Needs You', () => {
  needsProc();
  needsTmux();
  useWindow({ each: true });
  const away = () => window.page.mouse.move(900, 600);
  beforeEach(async () => {
    await showCards();
    await away();
  });
  after(showTrees);

  const view = () => window.needsYou();
  const card = (title) => view().getByRole('article', { name: new RegExp(`^${title},`) });
  const button = (title, name) => card(title).getByRole('button', { name, exact: true });
  const isQuiet = () => view().getByText('Nothing needs you.').waitFor();
  const toldModel = (text) =>
    waitFor(`the model to be told "${text}"`, () => JSON.stringify(box.api.requests).includes(text));
  const finished = (title, minutes, last = answer('Done.')) =>
    stageSession(box, {
      cwd: shop(),
      records: [prompt(title), { ...last, timestamp: ago(minutes) }],
      entry: { startedAt: 1 },
    });

  async function installHook() {
    await box.json(['hook', 'install']);
    box.defer(() => box.json(['hook', 'uninstall']));
  }

  async function startSession(title, script) {
    const claude = await startClaude(box, { cwd: shop() });
    box.api.script(title, script);
    await claude.submit(title);
    await card(title).waitFor();
    return claude;
  }

  async function startAgent(name, script) {
    await runner.call('agent/create', { name, folder: shop(), trust: true });
    await runner.call('run/send', { agent: name, prompt: script });
    await card(name).waitFor();
  }

  it('clears ten waiting sessions by keyboard alone, the longest wait first', async () => {
    await installHook();
    const question = { question: 'Which colour?', header: 'Paint', multiSelect: false };
    const options = ['Red', 'Teal'].map((label) => ({ label, description: '' }));
    for (const [index, title] of ['Read 1', 'Read 2', 'Read 3'].entries()) finished(title, 9 - index);
    finished('Failed', 5, error('API Error: 529'));
    await startSession('Allow me', tool('Bash', { command: 'touch allowed' }));
    await startSession('Ask me', tool('AskUserQuestion', { questions: [{ ...question, options }] }));
    await startSession('Reply to me', '<<say Shall I tag it?>>');
    await startAgent('always', tool('Bash', { command: 'npm run lint' }));
    await startAgent('denied', tool('Bash', { command: 'touch denied' }));
    await startAgent('finished', '<<say It is reviewed.>>');

    // The control that Tab has to reach, and the keys to press there.
    const steps = {
      ...Object.fromEntries(['Read 1', 'Read 2', 'Read 3'].map((title) => [title, ['Mark as Read']])),
      Failed: ['Snooze'],
      'Allow me': ['Allow'],
      'Ask me': ['Red', 'ArrowDown'],
      'Reply to me': ['Reply to Reply to me', ...'tag the quokka'],
      always: ['Always allow'],
      denied: ['Reason for denying', ...'ask the wombat'],
      finished: ['Reply to finished', ...'now the numbat'],
    };
    const focusedName = () =>
      view()
        .locator(':focus')
        .evaluate((control) => control.ariaLabel ?? (control.closest('label') ?? control).textContent.trim());
    // What is cleared goes on working, and so does not come back meanwhile.
    for (const reply of ['tag the quokka', 'now the numbat']) box.api.script(reply, '<<wait 600000>>');
    await window.page.keyboard.press('Control+Shift+Alt+J');
    await waitFor('the view to have the focus', () =>
      view()
        .locator('body')
        .evaluate(() => document.hasFocus()),
    );
    await window.page.keyboard.press('Home');
    for (const [title, [control, ...keys]] of Object.entries(steps)) {
      await card(title).and(view().locator(':focus')).waitFor();
      for (let tabs = 0; (await focusedName()) !== control; tabs++) {
        assert.ok(tabs < 4, `${control} is near in ${title}`);
        await window.page.keyboard.press('Tab');
      }
      for (const key of [...keys, 'Enter']) await window.page.keyboard.press(key);
    }

    await waitFor('the command to run', () => fs.existsSync(path.join(shop(), 'allowed')));
    for (const text of ['Teal\\"', 'tag the quokka', 'ask the wombat', 'now the numbat']) await toldModel(text);
    assert.ok(!fs.existsSync(path.join(shop(), 'denied')));
    const { workspace } = await runner.call('agent/get', { name: 'always' });
    assert.match(fs.readFileSync(path.join(workspace, '.claude', 'settings.json'), 'utf8'), /npm run/);
    // Those that were answered finish, and so come back.
    await eventually(async () => {
      const titles = await view().locator('.card > header h2').allTextContents();
      assert.deepEqual(titles.sort(), ['Allow me', 'Ask me', 'always', 'denied']);
      assert.equal(await view().locator('.blocked').count(), 0);
    });
    assert.ok(
      await view()
        .locator('body')
        .evaluate(() => document.hasFocus()),
    );
  });

  it("shows a request without the hook, also a subagent's, and leads to the hook and to the terminal", async () => {
    await isQuiet();
    const command = `touch ${'long-'.repeat(50)}name`;
    await startSession('Release it', tool('Bash', { command }));
    assert.equal(await card('Release it').locator('pre').innerText(), command);
    assert.match(await card('Release it').innerText(), /shop · main/);
    assert.equal(await button('Release it', 'Allow').count(), 0);

    const parent = stageSession(box, { entry: { status: 'busy' }, records: [prompt('Delegate')] });
    const subagent = `${parent.file.replace('.jsonl', '')}/subagents/agent-a1.jsonl`;
    box.write(subagent, jsonLines([{ ...call('Bash', { command: 'make\nmake install' }), isSidechain: true }]));
    parent.register(AT_PERMISSION);
    await eventually(async () => assert.equal(await card('Delegate').locator('pre').innerText(), 'make\nmake install'));

    box.defer(() => box.json(['hook', 'uninstall']));
    await button('Release it', 'Install Hook…').click();
    await window.dialog().getByRole('button', { name: 'Install' }).click();
    await button('Delegate', 'Install Hook…').waitFor({ state: 'detached' });
    await button('Release it', 'Go to Session').click();
    await window.page.locator('.xterm-rows:visible', { hasText: 'Do you want to proceed?' }).waitFor();
  });

  it('stays under the pointer when its terminal answers, and shows the next request below', async () => {
    await installHook();
    const steps = ['first', 'second'].map((name) => tool('Bash', { command: `touch ${name}` }));
    const claude = await startSession('Twice', steps.join('<<then>>'));
    const allow = button('Twice', 'Allow').first();
    await allow.hover();
    const place = await allow.boundingBox();
    await claude.pressUntil('Enter', () => fs.existsSync(path.join(shop(), 'first')));
    await card('Twice').getByText('touch second', { exact: true }).waitFor();
    assert.deepEqual([await allow.boundingBox(), await allow.isDisabled()], [place, true]);
    await card('Twice').getByText('Answered in the terminal').waitFor();
    await away();
    await eventually(async () => assert.equal(await card('Twice').count(), 1));
    assert.ok(!fs.existsSync(path.join(shop(), 'second')));
  });

  it('opens what is too long in the panel, and an edit in a diff', async () => {
    const content = 'a line\n'.repeat(40);
    await startAgent('writer', tool('Write', { file_path: path.join(shop(), 'notes.txt'), content }));
    assert.equal(await button('writer', 'Allow').count(), 0);
    await button('writer', 'Open in Panel').click();
    await (await agentPage(window, 'writer')).getByRole('button', { name: 'Allow', exact: true }).click();
    await waitFor('the file', () => fs.existsSync(path.join(shop(), 'notes.txt')));

    await startAgent('brief', tool('Write', { file_path: path.join(shop(), 'brief.txt'), content: 'one line\n' }));
    await button('brief', 'Open diff').click();
    await window.page.getByRole('tab', { name: /brief\.txt \(proposed edit/ }).waitFor();
  });

  it("has the end of an agent's latest answer, and all of its failure", async () => {
    await startAgent('scout', `<<say ${'Far and wide. '.repeat(50)}Nothing found.>>`);
    await card('scout')
      .getByText(/^….*Nothing found\.$/)
      .waitFor();
    await runner.call('run/send', { agent: 'scout', prompt: '<<error 401>>' });
    const { error } = await waitFor('the failure', async () =>
      (await runner.call('run/summaries', { agent: 'scout', limit: 1 })).find(({ error }) => error),
    );
    await eventually(async () => assert.equal(await card('scout').locator('.error').textContent(), error));
  });

  it('sends a reply once, however long that takes, and says when the runner does not answer', async () => {
    await startAgent('scout', '<<say Done.>>');
    box.api.script('Once only', '<<wait 600000>>');
    const reply = () => card('scout').getByRole('textbox');
    await reply().fill('Once only');
    signal(box.runnerPid(), 'SIGSTOP');
    try {
      await reply().press('Enter');
      await view().getByText('The runner does not answer').waitFor();
      await window.unfold('Needs You', false);
      await window.page.locator(NEEDS_YOU).waitFor({ state: 'detached' });
      await window.unfold('Needs You');
      assert.equal(await reply().isEditable(), false);
      await reply().press('Enter');
    } finally {
      signal(box.runnerPid(), 'SIGCONT');
    }
    await toldModel('Once only');
    await isQuiet();
    assert.equal((await runner.call('run/summaries', { agent: 'scout', limit: 9 })).length, 2);
  });

  it('keeps a reason that did not go with an approval', async () => {
    await startAgent('scout', `${tool('Bash', { command: 'touch kept' })}<<then>><<wait 600000>>`);
    await card('scout').getByRole('textbox').fill('But keep the database');
    await button('scout', 'Allow').click();
    await away();
    assert.equal(await view().getByRole('textbox', { name: 'Reply to scout' }).inputValue(), 'But keep the database');
    await button('scout', 'Discard').click();
    await away();
    await isQuiet();
  });

  it('keeps what was typed through hiding, another window, a reload and the end of the wait', async () => {
    finished('Long answer', 1, answer(`${'It was a long way. '.repeat(200)}\n\nSee \`src/cart.ts\`. Shall I merge?`));
    await startAgent('scout', tool('Bash', { command: 'touch found' }));
    const [reply, reason] = ['Long answer', 'scout'].map((title) => () => card(title).getByRole('textbox'));
    await card('Long answer').getByText('Shall I merge?').waitFor();
    await reply().fill('Not yet,\nplease');
    await reason().fill('Look elsewhere');
    const isKept = (typed = 'Look elsewhere') =>
      eventually(async () =>
        assert.deepEqual([await reply().inputValue(), await reason().inputValue()], ['Not yet,\nplease', typed]),
      );
    await card('Long answer').getByRole('link', { name: 'src/cart.ts' }).click();
    await window.page.getByRole('tab', { name: /cart\.ts/ }).waitFor();

    await window.unfold('Needs You', false);
    await window.page.locator(NEEDS_YOU).waitFor({ state: 'detached' });
    await window.unfold('Needs You');
    await isKept();
    // VS Code gives the second window on a folder another storage, and after the reload the first one's.
    const first = window.page;
    await moveTo(await window.newWindow());
    await showCards();
    await isKept();
    await first.close();
    await reason().fill('Look elsewhere now');
    await reload();
    await window.unfold('Needs You');
    await isKept('Look elsewhere now');
    await reason().fill('Look elsewhere');

    await away();
    await window.runCommand('Hailtree: Mark All Read');
    await runner.call('agent/stop', { name: 'scout' });
    await eventually(async () => assert.equal(await view().getByText('You have not sent this').count(), 2));
    await isKept();
    await button('Long answer', 'Discard').click();
    box.api.script('Look elsewhere', '<<wait 600000>>');
    await reason().press('Enter');
    await toldModel('Look elsewhere');
    await away();
    await isQuiet();
  });
});
