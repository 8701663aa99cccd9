import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { HOSTILE_MARKDOWN } from '../support/hostile-markdown';
import { tool } from '../support/mock-api';
import { agentPage, answered, asked, called, openAgent, send, writeTranscript } from '../support/panel';
import { useSandbox } from '../support/sandbox';
import { startClaude } from '../support/terminal';
import { eventually, waitFor } from '../support/wait';
import { openWorkbench } from '../support/workbench';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAADElEQVR4nGNgoA4AAABIAAEuuDx+AAAAAElFTkSuQmCC';

describe('the panel', () => {
  const box = useSandbox();
  let window, page, client, repo, past;

  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const message = () => page.getByRole('textbox', { name: 'Message' });
  const askCard = () => page.getByRole('group', { name: 'Needs your answer' });
  const lastRun = async () => (await client.call('run/list', { agent: 'dev' })).at(-1);
  const gapToEnd = () => page.getByRole('log').evaluate((log) => log.scrollHeight - log.scrollTop - log.clientHeight);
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
        const run = (await client.call('run/list', { agent: 'dev' })).findLast((each) => each.prompt === prompt);
        return run.endedAt && run;
      });
  }
  const run = async (prompt, directives) => (await start(prompt, directives))();

  before(async () => {
    repo = box.repo('shop');
    box.write('shop/src/cart.ts', 'export const items = [];\nexport const total = 1;\n');
    const turns = Array.from({ length: 400 }, (_, turn) => [
      asked(`Question ${turn}`),
      ...called(`toolu_${turn}`, 'Bash', { command: `echo ${turn}` }),
      answered(turn === 150 ? 'The **Crème** brûlée is ready.' : `Answer ${turn}`),
    ]);
    past = writeTranscript(box, repo, turns.flat());
    client = await box.connect();
    await client.call('agent/create', { name: 'dev', folder: repo, trust: true });
    window = await openWorkbench(box, { folder: repo });
    page = await openAgent(window, 'dev');
  });

  it('streams Markdown, folds thinking and ends a run with its figures', async () => {
    await run(
      'Explain',
      '<<think Weighing it up>><<say See `src/cart.ts:2`:\n```ts\nconst a = 1;\n```>><<usage 50000 20>>',
    );
    await page.getByText(/^[\d.]+s · 50k tokens · 0% cached · \$0\.\d+$/).waitFor();
    assert.equal(await page.locator('.hljs-keyword').textContent(), 'const');
    assert.equal(await page.getByText('Weighing it up').count(), 0);
    await button('Thinking').click();
    await page.getByText('Weighing it up').waitFor();
    const header = /dev.*Idle.*Folder: .*shop.*Branch: main.*Model: claude-.*Permissions: ask.*[1-9]\d*% context/;
    await eventually(async () => assert.match(await page.getByRole('banner').textContent(), header));

    await button('Copy code').click();
    await eventually(async () =>
      assert.equal(await window.page.evaluate(() => navigator.clipboard.readText()), 'const a = 1;'),
    );
    await page.getByRole('link', { name: 'src/cart.ts:2' }).press('Enter');
    await window.page.getByText('Ln 2, Col 1').waitFor();
  });

  it('takes the selection, with its file and lines', async () => {
    await window.page.keyboard.press('Shift+ArrowDown');
    await window.runCommand('Hailtree: Send Selection to Agent');
    await window.pick('dev');
    const quote = 'src/cart.ts:2\n```typescript\nexport const total = 1;\n```\n';
    await eventually(async () => assert.equal(await message().inputValue(), quote));
    await closeOthers();
  });

  it('lets hostile Markdown do nothing', async () => {
    const requests = [];
    window.page.on('request', (request) => request.url().includes('hostile.invalid') && requests.push(request.url()));
    await run('Read that page', `<<say ${HOSTILE_MARKDOWN.join('\n\n')}\n\nThe end.>>`);
    const answer = page.getByRole('article').filter({ hasText: 'The end.' });
    await answer.getByText('<script>window.hacked = 1</script>').waitFor();
    assert.equal(await answer.locator('script, img, iframe, style, a[href]:not([href^="https://"])').count(), 0);
    // Should markup ever get through, the policy still stops it.
    const refused = await answer.evaluate(
      (element) =>
        new Promise((resolve) => {
          document.addEventListener('securitypolicyviolation', (event) => resolve(event.effectiveDirective));
          element.append(Object.assign(document.createElement('script'), { text: 'window.hacked = 1' }));
        }),
    );
    assert.deepEqual(
      [refused, await answer.evaluate(() => globalThis.hacked), requests],
      ['script-src-elem', undefined, []],
    );
  });

  it('shows a whole command, and saves the rule that it names', async () => {
    const ended = await start('Make it', tool('Bash', { command: 'touch made.txt', description: 'Make\u200b it' }));
    await askCard().getByText('Make‹U+200B› it').waitFor();
    const rule = await askCard().locator('.rules code').textContent();
    await button('Always allow').click();
    await ended();
    await page.getByRole('button', { name: 'Always allowed in the editor' }).waitFor();
    await page.getByRole('button', { name: 'Done Bash touch made.txt' }).waitFor();
    const { settingsFile } = await client.call('agent/get', { name: 'dev' });
    assert.deepEqual(JSON.parse(fs.readFileSync(settingsFile, 'utf8')).permissions.allow, [rule]);
  });

  it('shows an edit as a diff, also in the diff editor, and says when it was settled elsewhere', async () => {
    const file_path = path.join(repo, 'src/cart.ts');
    const edit = tool('Edit', { file_path, old_string: 'total = 1', new_string: 'total = 2' });
    const ended = await start('Fix it', `${tool('Read', { file_path })}<<then>>${edit}`);
    await askCard().locator('.removed', { hasText: 'total = 1' }).waitFor();
    await button('Open diff', askCard()).click();
    await window.page.locator('.monaco-diff-editor .editor.modified').getByText('export const total = 2;').waitFor();
    await closeOthers();
    await client.call('ask/answer', { id: (await client.call('ask/list'))[0].id, decision: 'allow' });
    await page.getByRole('button', { name: 'Allowed in the shell' }).waitFor();
    await ended();
    assert.equal(await askCard().count(), 0);
    await page.locator('.tool.done .diff .added', { hasText: 'total = 2' }).waitFor();
  });

  it('denies with a reason, by keyboard alone', async () => {
    const ended = await start('Remove it', tool('Bash', { command: 'rm made.txt' }));
    const reason = askCard().getByLabel('Reason for denying');
    await reason.waitFor();
    await waitFor('the focus to reach the card', async () => {
      await window.page.keyboard.press('Shift+Tab');
      return reason.evaluate((input) => input === document.activeElement);
    });
    await window.page.keyboard.type('Keep that file\n');
    assert.deepEqual(
      (await ended()).asks.map(({ outcome, message }) => [outcome, message]),
      [['deny', 'Keep that file']],
    );
    assert.ok(await message().evaluate((input) => input === document.activeElement));
    assert.match(await page.locator('[aria-live=polite]').ariaSnapshot(), /Denied in the editor/);
  });

  it('answers questions with one choice, several and free text', async () => {
    const question = (text, multiSelect, ...labels) => ({
      question: text,
      header: 'Style',
      multiSelect,
      options: labels.map((label) => ({ label, description: 'An option' })),
    });
    const questions = [question('Colour?', false, 'Red', 'Blue'), question('Sizes?', true, 'Small', 'Medium', 'Large')];
    const ended = await start('Ask me', tool('AskUserQuestion', { questions }));
    for (const name of ['Red', 'Blue']) await page.getByRole('radio', { name }).check();
    assert.ok(await button('Answer').isDisabled());
    for (const name of ['Large', 'Small']) await page.getByRole('checkbox', { name }).check();
    await page.getByLabel('Your own answer').last().fill('Huge');
    await button('Answer').click();
    assert.deepEqual((await ended()).asks[0].choices, [['Blue'], ['Small', 'Large', 'Huge']]);
  });

  it('shows a plan as Markdown, and approves it', async () => {
    await run('Plan first', tool('EnterPlanMode'));
    const { body } = box.api.requests.findLast(({ prompt }) => prompt.includes('Plan first'));
    const file_path = /[^\s"`]+[\\/]plans[\\/]+[\w-]+\.md/.exec(JSON.stringify(body))[0].replaceAll('\\\\', '\\');
    const write = tool('Write', { file_path, content: '# Cart totals\n\n- Round **once**' });
    const ended = await start('Show the plan', `${write}<<then>>${tool('ExitPlanMode')}`);
    await askCard().getByRole('heading', { name: 'Cart totals' }).waitFor();
    assert.equal(await askCard().locator('li strong').textContent(), 'once');
    await button('Allow', askCard()).click();
    assert.deepEqual(
      (await ended()).asks.map(({ outcome }) => outcome),
      ['allow'],
    );
  });

  it('shows subagents, retries, errors and compaction', async () => {
    const task = {
      description: 'Look around',
      prompt: `${tool('Bash', { command: 'echo inside' })}<<then>><<say Nothing found>>`,
    };
    await run('Delegate', tool('Agent', task));
    await page.getByRole('button', { name: 'Done Subagent Look around' }).click();
    await page.locator('.subagent').getByRole('button', { name: 'Done Bash echo inside' }).waitFor();
    await run('Retry', '<<error 529 1>>');
    await page.locator('.notice.retry').waitFor();
    await run('Fail', '<<error 401>>');
    await page.getByText(/^Failed · /).waitFor();
    await page.locator('.notice.error').last().waitFor();
    await run('/compact', '');
    await page.getByText('Conversation compacted').waitFor();
  });

  it('completes files and commands, and leaves Enter to an input method', async () => {
    await message().fill('');
    await message().pressSequentially('See @car');
    await page.getByRole('option', { name: 'cart.ts src/', selected: true }).waitFor();
    await message().press('Enter');
    await message().press('Shift+Enter');
    await message().dispatchEvent('keydown', { key: 'Enter', isComposing: true });
    assert.equal(await message().inputValue(), 'See @src/cart.ts \n');
    await message().fill('/compac');
    await page.getByRole('option', { name: /^\/compact/, selected: true }).click();
    assert.equal(await message().inputValue(), '/compact ');
  });

  it('sends pasted, dropped and picked files, and refuses one that is too large', async () => {
    const transfer = (type, name, base64, size = undefined) =>
      message().evaluate(
        (input, [type, name, base64, size]) => {
          const data = new DataTransfer();
          data.items.add(
            new File([size ? new Uint8Array(size) : Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], name),
          );
          const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
          input.dispatchEvent(type === 'paste' ? new ClipboardEvent(type, init) : new DragEvent(type, init));
        },
        [type, name, base64, size],
      );
    await transfer('drop', 'film.mov', '', 26 * 1024 * 1024);
    await page.getByRole('alert').getByText('film.mov is over the limit of 25 MB').waitFor();
    await transfer('paste', 'shot.png', PNG);
    await waitFor('a thumbnail', () => page.locator('.chip img').evaluate((image) => image.naturalWidth === 8));
    await transfer('drop', 'notes.txt', btoa('dropped'));
    await button('Remove notes.txt').waitFor();
    await button('Attach files').click();
    await window.pick('README.md');
    await button('Remove README.md').waitFor();
    await send(page, 'Look at these');
    const { attachments } = await waitFor('the run', async () => (await lastRun()).attachments.length > 0 && lastRun());
    assert.deepEqual(
      attachments.map((file) => fs.readFileSync(file, 'base64')),
      [PNG, btoa('dropped'), btoa('# shop\n')],
    );
  });

  it('follows the stream only at the bottom, and queues and withdraws messages', async () => {
    await start('Go on for long', '<<slow 100000 100>>');
    await page.getByText(/^word0 .* word20 /).waitFor();
    await eventually(async () => assert.ok((await gapToEnd()) < 2));
    await page.getByRole('log').evaluate((log) => log.scrollBy(0, -40));
    await button('Jump to latest').waitFor();
    await waitFor('the text to grow below', async () => (await gapToEnd()) > 55);
    await button('Jump to latest').click();
    await eventually(async () => assert.ok((await gapToEnd()) < 2));

    await send(page, 'First in line');
    await send(page, 'Second in line');
    const queue = page.getByRole('list', { name: 'Queued messages' }).getByRole('listitem');
    await button('Withdraw', queue.filter({ hasText: 'First in line' })).click();
    await eventually(async () => assert.match((await queue.allTextContents()).join('|'), /^QueuedSecond in line$/));
  });

  it('comes back from a reload mid-run with its draft, and shows the same run in a second window', async () => {
    await message().fill('Half a thought');
    await window.reload();
    page = await agentPage(window, 'dev');
    assert.equal(await message().inputValue(), 'Half a thought');
    const second = await window.newWindow(box.folder('other'));
    const other = await openAgent(second, 'dev');
    await other.getByText('Second in line').waitFor();

    await button('Stop').click();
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
    assert.equal(await page.getByText('Go on for long', { exact: true }).count(), 1);
    await eventually(async () => assert.equal(await message().inputValue(), 'Half a thought\n\nSecond in line'));
    await second.page.close();
  });

  it("reads earlier runs' figures and a subagent's work back after the reload", async () => {
    await page.getByRole('log').press('Home');
    await page.getByRole('button', { name: 'Done Subagent Look around' }).click();
    await page.locator('.subagent').getByRole('button', { name: 'Done Bash echo inside' }).waitFor();
    await waitFor('the first run', async () => {
      await page.getByRole('log').evaluate((log) => log.scrollTo(0, 0));
      return page.getByText(/ · 50k tokens · /).isVisible();
    });
    await send(page, '/clear');
    await page.getByText('What should dev work on?').waitFor();
  });

  it('jumps to a search match, and loads more in both directions without moving the text', async () => {
    await window.runCommand('Hailtree: Search History');
    await window.page.getByPlaceholder('Type to search').fill('brulee is');
    await window.page.locator('.quick-input-list .monaco-list-row', { hasText: 'brûlée' }).click();
    const found = page.locator('[data-found]');
    await found.getByText('Crème').waitFor();
    assert.equal(await found.evaluate(() => [...CSS.highlights.get('match')].join()), 'brûlée is');
    assert.ok(
      await found.evaluate((entry) => Math.abs(entry.getBoundingClientRect().top - innerHeight / 2) < innerHeight / 3),
    );
    assert.equal(await message().count(), 0);

    const log = page.getByRole('log');
    const offsetAtTop = await log.evaluate((element) => {
      element.scrollTo(0, 0);
      return element.querySelector('[data-found]').getBoundingClientRect().top;
    });
    await page.getByText('Question 140', { exact: true }).waitFor();
    assert.ok(Math.abs((await found.evaluate((entry) => entry.getBoundingClientRect().top)) - offsetAtTop) < 3);
    await log.evaluate((element) => element.scrollTo(0, element.scrollHeight));
    await page.getByText('Answer 170', { exact: true }).waitFor();

    await button('Jump to latest').click();
    await page.getByText('Answer 399', { exact: true }).waitFor();
    assert.equal(await page.getByText('Answer 300', { exact: true }).count(), 0);
    const todos = [{ content: 'Write the test', status: 'in_progress' }];
    past.append(called('toolu_todo', 'TodoWrite', { todos }));
    await page.getByRole('listitem').filter({ hasText: 'Write the test' }).getByLabel('In progress').waitFor();
  });

  it('follows a terminal session, and answers its ask', async () => {
    assert.equal((await box.hailtree(['hook', 'install'])).code, 0);
    const terminal = await startClaude(box, { cwd: repo });
    box.api.script('Watch me', '<<say Seen from the editor>>');
    await terminal.submit('Watch me');
    await window.showViews();
    await window.contextMenu(window.row('Sessions', 'Watch me'), 'Open Transcript');
    await page.getByText('Seen from the editor').waitFor();
    await terminal.submit(tool('Bash', { command: 'touch from-terminal' }));
    await button('Allow', askCard()).click();
    await page.getByRole('button', { name: 'Done Bash touch from-terminal' }).waitFor();
    assert.ok(fs.existsSync(path.join(repo, 'from-terminal')));
  });
});
