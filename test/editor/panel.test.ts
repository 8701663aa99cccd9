import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { tool } from '../support/mock-api';
import { agentPage, answered, asked, called, openAgent, send, transferFile, writeTranscript } from '../support/panel';
import { signal } from '../support/processes';
import { box, runner, shop, useWindow, window } from '../support/shared-window';
import { record, stageSession } from '../support/staged-session';
import { startClaude } from '../support/terminal';
import { eventually, waitFor } from '../support/wait';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAADElEQVR4nGNgoA4AAABIAAEuuDx+AAAAAElFTkSuQmCC';

const button = (name, within = window.webview()) => within.getByRole('button', { name, exact: true });
const message = () => window.webview().getByRole('textbox', { name: 'Message' });
const askCard = () => window.webview().getByRole('group', { name: 'Needs your answer' });

function savedDrafts() {
  const storage = path.join(box.root, 'vscode/data/User/workspaceStorage');
  const names = fs.readdirSync(storage, { recursive: true }).filter((name) => name.endsWith('draft.json'));
  return names.map((name) => fs.readFileSync(path.join(storage, name), 'utf8'));
}

describe("an agent's panel", () => {
  useWindow();
  let page;

  const runs = () => runner.call('run/list', { agent: 'dev' });
  const closeOthers = () =>
    window.page
      .locator('.editor-group-container')
      .nth(1)
      .getByRole('button', { name: /^Close/ })
      .first()
      .click();

  /** Sends a plain prompt whose answer is scripted, and gives a function that waits for the run's end. */
  async function start(prompt, directives) {
    box.api.script(prompt, directives);
    await send(page, prompt);
    return () =>
      waitFor(`the end of "${prompt}"`, async () => {
        const run = (await runs()).findLast((each) => each.prompt === prompt);
        return run.endedAt && run;
      });
  }
  const run = async (prompt, directives) => (await start(prompt, directives))();

  before(async () => {
    await runner.call('agent/create', { name: 'dev', folder: shop(), trust: true });
    page = await openAgent(window, 'dev');
  });
  afterEach(async () => {
    await runner.call('agent/stop', { name: 'dev' });
    await message().fill('');
  });

  it('ends a run with its figures, copies code, opens a file and takes the selection there', async () => {
    await run('Explain', '<<say See `src/cart.ts:2`:\n```ts\nconst a = 1;\n```>><<usage 50000 20>>');
    await page.getByText(/^[\d.]+s · 50k tokens · 0% cached · \$0\.\d+$/).waitFor();
    const header = /dev.*Idle.*Folder: .*shop.*Branch: main.*Model: claude-.*Permissions: ask.*[1-9]\d*% context/;
    await eventually(async () => assert.match(await page.getByRole('banner').textContent(), header));

    await button('Copy code').click();
    await eventually(async () =>
      assert.equal(await window.page.evaluate(() => navigator.clipboard.readText()), 'const a = 1;'),
    );
    await page.getByRole('link', { name: 'src/cart.ts:2' }).press('Enter');
    await window.page.getByText('Ln 2, Col 1').waitFor();

    await window.page.keyboard.press('Shift+ArrowDown');
    await window.runCommand('Hailtree: Send Selection to Agent');
    await window.pick('dev');
    const quote = 'src/cart.ts:2\n```typescript\nexport const total = 1;\n```\n';
    await eventually(async () => assert.equal(await message().inputValue(), quote));
    await closeOthers();
  });

  it('saves the rule that an ask names', async () => {
    const ended = await start('Make it', tool('Bash', { command: 'touch made.txt' }));
    const rule = await askCard().locator('.rules code').textContent();
    await button('Always allow').click();
    await ended();
    await page.getByRole('button', { name: 'Always allowed in the editor' }).waitFor();
    await page.getByRole('button', { name: 'Done Bash touch made.txt' }).waitFor();
    const { settingsFile } = await runner.call('agent/get', { name: 'dev' });
    assert.deepEqual(JSON.parse(fs.readFileSync(settingsFile, 'utf8')).permissions.allow, [rule]);
  });

  it('shows an edit in the diff editor, and says when it was settled elsewhere', async () => {
    const file_path = box.write('home/shop/src/tax.ts', 'export const rate = 1;\n');
    const edit = tool('Edit', { file_path, old_string: 'rate = 1', new_string: 'rate = 2' });
    const ended = await start('Fix it', `${tool('Read', { file_path })}<<then>>${edit}`);
    await button('Open diff', askCard()).click();
    await window.page.locator('.monaco-diff-editor .editor.modified').getByText('export const rate = 2;').waitFor();
    await closeOthers();
    await runner.call('ask/answer', { id: (await runner.call('ask/list'))[0].id, decision: 'allow' });
    await page.getByRole('button', { name: 'Allowed in the shell' }).waitFor();
    await ended();
  });

  it('shows what a Write removes, in the ask, the finished call and the diff editor', async () => {
    const file_path = box.write('home/shop/src/fees.ts', 'export const kept = 1;\nexport const dropped = 2;\n');
    const ended = await start('Rewrite it', tool('Write', { file_path, content: 'export const kept = 1;\n' }));
    await askCard().locator('.diff .removed', { hasText: 'dropped' }).waitFor();
    await button('Allow').click();
    await ended();
    const card = page.locator('.tool.done', { hasText: 'fees.ts' });
    await card.locator('.diff .removed', { hasText: 'dropped' }).waitFor();
    await button('Open diff', card).click();
    await window.page.locator('.monaco-diff-editor').getByText('dropped').first().waitFor();
    await closeOthers();
  });

  it('names the model that the next message gets', async () => {
    const named = (name) => page.getByRole('banner').getByRole('button', { name });
    await run('/model haiku', '');
    await named(/^Model: haiku$/).waitFor();
    await run('With the small one', '');
    await named(/^Model: claude-haiku/).click();
    await window.pick('default');
    await named(/^Model: default$/).waitFor();
    await run('With the usual one', '');
    await named(`Model: ${box.api.requests.at(-1).body.model}`).waitFor();
    assert.doesNotMatch(box.api.requests.at(-1).body.model, /haiku/);
  });

  it('passes on a choice, and the reason for a denial', async () => {
    const options = ['Red', 'Blue'].map((label) => ({ label, description: 'An option' }));
    const questions = [{ question: 'Colour?', header: 'Style', multiSelect: false, options }];
    const removal = tool('Bash', { command: 'rm README.md' });
    const ended = await start('Ask me', `${tool('AskUserQuestion', { questions })}<<then>>${removal}`);
    await page.getByRole('radio', { name: 'Blue' }).check();
    await button('Answer').click();
    const reason = askCard().filter({ hasText: 'rm README.md' }).getByLabel('Reason for denying');
    await reason.fill('Keep that file');
    await reason.press('Enter');
    const [question, denied] = (await ended()).asks;
    assert.deepEqual([question.choices, denied.outcome, denied.message], [[['Blue']], 'deny', 'Keep that file']);
  });

  it("offers the folder's files and Claude Code's commands, and runs one", async () => {
    await run('Hello', '');
    await message().pressSequentially('See @car');
    await page.getByRole('option', { name: 'cart.ts src/', selected: true }).waitFor();
    await message().fill('/compac');
    await page.getByRole('option', { name: /^\/compact/, selected: true }).waitFor();
    await run('/compact', '');
    await page.getByText('Conversation compacted').waitFor();
  });

  it('sends pasted, dropped and picked files', async () => {
    await transferFile(message(), 'paste', 'shot.png', PNG);
    await waitFor('a thumbnail', () => page.locator('.chip img').evaluate((image) => image.naturalWidth === 8));
    await transferFile(message(), 'drop', 'notes.txt', btoa('dropped'));
    await button('Remove notes.txt').waitFor();
    await button('Attach files').click();
    await window.pick('README.md');
    await button('Remove README.md').waitFor();
    const { attachments } = await run('Look at these', '');
    assert.deepEqual(
      attachments.map((file) => fs.readFileSync(file, 'base64')),
      [PNG, btoa('dropped'), btoa('# shop\n')],
    );
  });

  it('is the same in a second window, which comes back from a reload mid-run with queue, draft and earlier runs', async () => {
    const subagentWork = async (where) => {
      await where.getByRole('button', { name: 'Done Subagent Look around' }).click();
      await where.locator('.subagent').getByRole('button', { name: 'Done Bash echo inside' }).waitFor();
    };
    await send(page, '/clear');
    await page.getByText('What should dev work on?').waitFor();
    const prompt = `${tool('Bash', { command: 'echo inside' })}<<then>><<say Nothing found>>`;
    await run('Delegate', `${tool('Agent', { description: 'Look around', prompt })}<<then>><<usage 70000 20>>`);
    await subagentWork(page);

    await start('Go on for long', '<<slow 100000 300>>');
    await page.getByText(/^word0 word1 /).waitFor();
    await send(page, 'First in line');
    await send(page, 'Second in line');
    const queue = page.getByRole('list', { name: 'Queued messages' }).getByRole('listitem');
    await button('Withdraw', queue.filter({ hasText: 'First in line' })).click();
    await eventually(async () =>
      assert.match((await queue.allTextContents()).join('|'), /^QueuedSecond in lineSend now$/),
    );

    await page.getByRole('textbox', { name: 'Message' }).fill('Half');
    await waitFor('the draft to be saved', () => savedDrafts().some((text) => text.includes('Half')));
    const second = await window.newWindow();
    box.defer(() => second.page.close());
    const other = await openAgent(second, 'dev');
    const draft = other.getByRole('textbox', { name: 'Message' });
    await eventually(async () => assert.equal(await draft.inputValue(), 'Half'));
    await draft.fill('Half a thought');
    await waitFor('the draft to be saved', () => savedDrafts().some((text) => text.includes('Half a thought')));
    await second.reload();
    await agentPage(second, 'dev');
    assert.equal(await draft.inputValue(), 'Half a thought');
    await other.getByText('Second in line').waitFor();

    await button('Stop', other).click();
    const streamed = async (where) => {
      await where.getByText(/^Stopped · /).waitFor();
      return (await where.getByRole('article').filter({ hasText: 'word0 ' }).allTextContents()).join('|').trim();
    };
    const words = (await streamed(page)).split(' ');
    assert.deepEqual(
      words,
      words.map((_, index) => `word${index}`),
    );
    assert.equal(await streamed(other), words.join(' '));
    assert.equal(await other.getByText('Go on for long', { exact: true }).count(), 1);
    await eventually(async () => assert.equal(await draft.inputValue(), 'Half a thought\n\nSecond in line'));
    await subagentWork(other);
    await other.getByText(/ · 70(\.\d)?k tokens · /).waitFor();
    await second.page.close();
  });
});

describe("a session's panel", () => {
  useWindow({ each: true });

  it('jumps to a search match, loads more in both directions, and follows the transcript', async () => {
    const turns = Array.from({ length: 400 }, (_, turn) => [
      asked(`Question ${turn}`),
      ...called(`toolu_${turn}`, 'Bash', { command: `echo ${turn}` }),
      answered(turn === 150 ? 'The **Crème** brûlée is ready.' : `Answer ${turn}`),
    ]);
    const past = writeTranscript(box, shop(), turns.flat());
    await window.runCommand('Hailtree: Search History');
    await window.page.getByPlaceholder('Type to search').fill('brulee is');
    await window.page.locator('.quick-input-list .monaco-list-row', { hasText: 'brûlée' }).click();
    const page = window.webview();
    const found = page.locator('[data-found]');
    await found.getByText('Crème').waitFor();
    assert.equal(await found.evaluate(() => [...CSS.highlights.get('match')].join()), 'brûlée is');
    assert.equal(await message().count(), 0);

    const log = page.getByRole('log');
    await log.evaluate((element) => element.scrollTo(0, 0));
    await page.getByText('Question 140', { exact: true }).waitFor();
    await log.evaluate((element) => element.scrollTo(0, element.scrollHeight));
    await page.getByText('Answer 170', { exact: true }).waitFor();

    await button('Jump to latest').click();
    await page.getByText('Answer 399', { exact: true }).waitFor();
    assert.equal(await page.getByText('Answer 300', { exact: true }).count(), 0);
    past.append([answered('One more thing')]);
    await page.getByText('One more thing').waitFor();

    assert.equal((await box.hailtree(['runner', 'stop'])).code, 0);
    past.append([answered('With no runner')]);
    await page.getByText('With no runner').waitFor();
    assert.equal(await page.getByText('One more thing').count(), 1);
  });

  it('opens from a row that the window has found itself, while the runner is frozen', async () => {
    await runner.call('agent/create', { name: 'sign-of-life' });
    await window.row('Agents', 'sign-of-life').waitFor();
    const pid = box.runnerPid();
    signal(pid, 'SIGSTOP');
    try {
      stageSession(box, { cwd: shop(), records: [record.prompt('Meanwhile'), record.answer('Still shown')] });
      await window.contextMenu(window.row('Sessions', 'Meanwhile'), 'Open Transcript');
      await window.webview().getByText('Still shown').waitFor();
    } finally {
      signal(pid, 'SIGCONT');
    }
  });

  it('follows a terminal session, and answers its ask', async () => {
    assert.equal((await box.hailtree(['hook', 'install'])).code, 0);
    box.defer(() => box.hailtree(['hook', 'uninstall']));
    const terminal = await startClaude(box, { cwd: shop() });
    box.api.script('Watch me', '<<say Seen from the editor>>');
    await terminal.submit('Watch me');
    // A menu forgets its row when the count of the row's group changes.
    await window.contextMenu(window.row('Sessions', /finished.*Watch me/), 'Open Transcript');
    await window.webview().getByText('Seen from the editor').waitFor();
    await terminal.submit(tool('Bash', { command: 'touch from-terminal' }));
    await button('Allow', askCard()).click();
    await window.webview().getByRole('button', { name: 'Done Bash touch from-terminal' }).waitFor();
    assert.ok(fs.existsSync(path.join(shop(), 'from-terminal')));
  });
});
