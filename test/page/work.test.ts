import assert from 'node:assert/strict';
import { runEnd } from '../../src/conversation/run-events';
import { agentHeader } from '../../src/editor/panel/agent-header';
import { asking, cardsOf, rowOf } from '../support/cards';
import { eventsOf, usePage } from '../support/page';
import { record } from '../support/staged-session';
import { eventually } from '../support/wait';

const AGENT = { name: 'dev', cwd: '/shop', place: 'worktree', state: 'idle', permissions: 'edit', effort: null };
const CHANGES = { files: 2, added: 12, removed: 3 };
const overlap = (name) => ({ id: name, name, files: ['a.ts', 'b.ts'], count: 5 });
const TOKENS = { input: 50, output: 20, cacheCreation: 0, cacheRead: 0 };
const ended = (runId) => runEnd({ runId, status: 'completed', error: null, tokens: TOKENS, costUsd: 1, durationMs: 9 });
const prompt = (id, more = {}) => ({ type: 'prompt', id, text: `Do ${id}`, ...more });

/** What sticks out of the page at its right. */
const overflowing = (page) =>
  page.evaluate(() =>
    [...document.querySelectorAll('button, h2, p, pre')]
      .filter((each) => each.getBoundingClientRect().right > innerWidth)
      .map((each) => each.textContent),
  );

describe("an agent's work on the panel's page", () => {
  const { page, post, take, posted, show } = usePage();
  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const message = () => page.getByRole('textbox', { name: 'Message' });
  const isTyping = () => page.evaluate(() => document.activeElement.id === 'message');
  const headerOf = (agent, more = {}) =>
    agentHeader({ name: 'dev', agent: { ...AGENT, ...agent }, since: null, ...more });
  const open = (agent = {}, events = []) => show(events, { header: headerOf(agent) });
  const change = (agent, more) => post({ type: 'header', header: headerOf(agent, more) });
  async function actionOf(name) {
    await button(name).click();
    return (await take('action')).action;
  }
  async function sentBy(key) {
    await message().fill('Go');
    await message().press(key);
    const { isNow = false, draft } = await take('send');
    return { isNow, plan: draft.plan ?? false };
  }
  beforeEach(() => page.setViewportSize({ width: 900, height: 700 }));

  it('sends now by button and by key, and only while a turn runs', async () => {
    await open();
    assert.equal((await sentBy('Control+Enter')).isNow, false);
    assert.equal(await button('Send now').count(), 0);
    for (const state of ['working', 'waiting']) {
      await change({ state });
      await message().fill('Stop that');
      await button('Send now').click();
      assert.equal((await take('send')).isNow, true);
      assert.equal((await sentBy('Control+Enter')).isNow, true);
      assert.equal((await sentBy('Enter')).isNow, false);
    }
  });

  it('plans one message, which cannot be sent now, and plans it again when it comes back', async () => {
    await open({ state: 'working' });
    await button('Plan').click();
    await message().fill('Think');
    assert.equal(await button('Send now').isDisabled(), true);
    await message().press('Control+Enter');
    await page.getByRole('alert').getByText('Plan mode needs a turn of its own.').waitFor();
    assert.equal(await message().inputValue(), 'Think');
    assert.deepEqual(await sentBy('Enter'), { isNow: false, plan: true });
    assert.deepEqual(await sentBy('Enter'), { isNow: false, plan: false });

    await post({ type: 'insert', draft: { text: 'Think', files: [], plan: true } });
    await post({ type: 'insert', draft: { text: 'More', files: [] } });
    await eventually(async () => assert.equal(await message().inputValue(), 'Think\n\nMore'));
    assert.equal(await button('Plan').getAttribute('aria-pressed'), 'true');
  });

  it('steers a queued message, and withdraws one that waits to join into the box', async () => {
    await open({ state: 'working' });
    const queue = [{ now: 'offered' }, { now: 'waiting' }, { plan: true }];
    await post({
      type: 'queue',
      queue: queue.map((more, n) => ({ runId: `r${n}`, prompt: ' Go ', attachments: 0, ...more })),
    });
    const rows = page.getByRole('list', { name: 'Queued messages' }).getByRole('listitem');
    await button('Send now', rows.first()).click();
    assert.equal((await take('steer')).runId, 'r0');
    assert.equal(await isTyping(), true);
    assert.deepEqual(await rows.allTextContents(), [
      'Queued Go Send now',
      'Joins at the next step Go ',
      'Queued Go Plan',
    ]);
    await button('Withdraw', rows.nth(1)).click();
    assert.deepEqual(await take('withdraw'), { type: 'withdraw', runId: 'r1', edit: true });
  });

  it("offers to undo each of the user's messages and the last turn, but not during a turn", async () => {
    const [call] = eventsOf(record.call('Agent', { description: 'Look', prompt: 'Look around' }, 'sub'));
    await open({}, [
      prompt('one'),
      ended('one'),
      prompt('two'),
      call,
      prompt('inner', { parent: 'sub' }),
      ended('two'),
    ]);
    await page.locator('.subagent > .row .rest').click();
    await page.getByText('Do inner').waitFor();
    assert.equal(await button('Undo from here').count(), 2);
    await button('Undo from here').first().press('Enter');
    assert.equal((await take('undo-from')).from, 'one');
    assert.equal(await actionOf('Undo last turn'), 'undo');

    await change({ state: 'working' });
    await eventually(async () => assert.equal(await page.getByRole('button', { name: /^Undo/ }).count(), 0));
  });

  it('says where an undo has kept its copies, and what it could not put back', async () => {
    await open();
    await change({}, { undone: { copies: '/copies/1', filesProblem: null } });
    await page.getByText('is kept in /copies/1').waitFor();
    assert.equal(await actionOf('Show Copies…'), 'show-copies');
    await change({}, { undone: { copies: null, filesProblem: 'No file was recorded.' } });
    await page.getByText('Undone. No file was recorded.').waitFor();
    assert.equal(await button('Show Copies…').count(), 0);
    assert.equal(await actionOf('Dismiss'), 'dismiss-undone');
  });

  it('follows the output of a set-up as text, and offers three ways on when it fails', async () => {
    const setup = { command: 'npm ci', error: null };
    await open({ state: 'held', heldBecause: 'It is being set up.', setup });
    await post({ type: 'setup-output', text: `${'line\n'.repeat(200)}<b>last</b>\n` });
    const output = page.getByRole('group', { name: 'Output of the set-up' });
    await output.getByText('<b>last</b>').waitFor();
    await eventually(async () =>
      assert.ok(await output.evaluate((e) => e.scrollTop > 0 && e.scrollHeight - e.scrollTop - e.clientHeight < 2)),
    );
    assert.deepEqual(await page.getByRole('region', { name: 'Set-up' }).locator('.buttons button').allTextContents(), [
      'Skip',
    ]);
    assert.equal(await button('Send now').count(), 0);

    await change({ state: 'held', setup: { ...setup, error: 'It ended with code 1.' } });
    await page.getByRole('alert').getByText('It ended with code 1.').waitFor();
    assert.equal(await actionOf('Retry'), 'retry-setup');
    assert.equal(await actionOf('Change command…'), 'change-setup');
    assert.equal(await actionOf('Skip'), 'skip-setup');
  });

  it('has the effort, the changes and the overlaps in its header, and merges only a worktree at rest', async () => {
    await open({ effort: 'high' });
    assert.equal(await actionOf('Effort: high effort'), 'effort');
    assert.equal(await page.locator('.work').count(), 0);
    await change({ changes: CHANGES, overlaps: [overlap('api')] });
    assert.equal(await actionOf('Review +12 −3'), 'review');
    assert.equal(await actionOf('Merge…'), 'merge');
    await page.getByText('api also changes a.ts, b.ts and 3 more').waitFor();

    await change({ changes: CHANGES, overlaps: [overlap('api'), overlap('docs')], state: 'working' });
    await page.getByText('overlaps api, docs').waitFor();
    assert.equal(await button('Merge…').isDisabled(), true);
    await change({ changes: CHANGES, place: 'folder' });
    await button('Merge…').waitFor({ state: 'detached' });
    assert.deepEqual(
      posted().filter(({ type }) => type === 'action'),
      [],
    );
  });

  it('keeps every control within a narrow panel', async () => {
    await page.setViewportSize({ width: 260, height: 700 });
    await open({ state: 'working', changes: CHANGES, overlaps: [overlap('W'.repeat(60))] });
    await post({ type: 'queue', queue: [{ runId: 'r', prompt: 'W'.repeat(300), attachments: 2, now: 'offered' }] });
    await page.getByText('2 files').waitFor();
    assert.deepEqual(await overflowing(page), []);
  });
});

describe('work on the cards of Needs You', () => {
  const { page, post, take } = usePage(null);
  const button = (name) => page.getByRole('button', { name, exact: true });
  const show = (row, lastWord) => post({ type: 'cards', cards: cardsOf([row], { lastWord }) });
  const agentRow = (fields) => rowOf('dev', 1, { origin: 'agent', agent: 'dev', ...fields });
  async function actionOf(name) {
    await button(name).press('Enter');
    return (await take('card-action')).action;
  }
  beforeEach(() => page.setViewportSize({ width: 220, height: 700 }));

  it("reviews and merges a worktree agent's finished work", async () => {
    await show(agentRow({ changes: CHANGES, overlaps: [overlap('api')] }), { answer: 'Done.', isMergeable: true });
    await page.getByText('api also changes a.ts').waitFor();
    assert.equal(await actionOf('Review +12 −3'), 'review');
    assert.equal(await actionOf('Merge…'), 'merge');
    assert.deepEqual(await overflowing(page), []);
  });

  it('only reviews the work of a session that asks', async () => {
    const { session, ask } = asking('shop', 1);
    await show({ session: { ...session, changes: CHANGES }, ask });
    assert.equal(await actionOf('Review +12 −3'), 'review');
    assert.equal(await button('Merge…').count(), 0);
  });

  it('shows why a set-up failed, with three ways on and no reply that would only wait', async () => {
    const setup = { command: 'npm ci', error: 'It ended with code 1.' };
    await show(agentRow({ reason: 'error', blocked: true }), {
      setup,
      output: `first\n${'more\n'.repeat(50)}no such package\n`,
    });
    await page.getByText('It ended with code 1.').waitFor();
    assert.match(await page.locator('.input').innerText(), /^more\n[^]*no such package$/);
    assert.equal(await page.getByRole('textbox').count(), 0);
    assert.equal(await actionOf('Retry'), 'retry-setup');
    assert.equal(await actionOf('Change command…'), 'change-setup');
    assert.equal(await actionOf('Skip'), 'skip-setup');
    assert.deepEqual(await overflowing(page), []);
  });
});
