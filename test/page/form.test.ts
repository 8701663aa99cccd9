import assert from 'node:assert/strict';
import { formRequest, ORDER } from '../support/forms';
import { askEvent, usePage } from '../support/page';

describe("a form's card", () => {
  const { page, post, take, foreignRequests, append, show } = usePage();
  const card = () => page.getByRole('group', { name: 'Needs your answer' });
  const control = (role, name) => card().getByRole(role, { name, exact: true });
  const answered = async () => (await take('answer')).answer;
  async function ask(request) {
    const event = askEvent('', {}, request);
    await show([event], { header: { state: 'blocked' } });
    await card().waitFor();
    return event.ask;
  }

  it('sends what was entered, and keeps it when a value is refused', async () => {
    const { id } = await ask(formRequest(ORDER));
    await card().getByText('For the receipt').waitFor();
    assert.equal(await control('textbox', 'count').inputValue(), '2');
    assert.ok(await control('radio', 'No').isChecked());
    await control('textbox', 'Your email').fill('ada');
    await control('textbox', 'count').fill('');
    for (const name of ['Large', 'No answer']) await control('radio', name).check();
    for (const name of ['leek', 'ham', 'leek']) await control('checkbox', name).click();
    await control('button', 'Send').click();
    const rest = [[''], ['l'], ['ham'], [''], []];
    assert.deepEqual(await answered(), { decision: 'allow', choices: [['ada'], ...rest] });

    await post({ type: 'answer-failed', id, problem: '"Your email" takes an email address.' });
    await card().getByRole('alert').getByText('takes an email address').waitFor();
    await control('textbox', 'Your email').fill('ada@example.com');
    await page.keyboard.press('Enter');
    const { choices } = await answered();
    assert.deepEqual(choices, [['ada@example.com'], ...rest]);
    await append({ type: 'ask-settled', id, settlement: { outcome: 'allow', by: 'editor', choices } });
    await page.getByText('ada@example.com; l; ham').waitFor();
  });

  it("draws the server's words as text, and is denied without a reason", async () => {
    const message = '<img src="https://example.invalid/x"> [a](command:quit)\u202e';
    await ask(formRequest({ properties: {} }, { message }));
    await card().getByText(message.replace('\u202e', '‹U+202E›')).waitFor();
    assert.deepEqual([await card().locator('img, a, input').count(), foreignRequests()], [0, []]);
    await control('button', 'Deny').click();
    assert.equal((await answered()).decision, 'deny');
  });

  it('links only to a web page, and says when the ask went back', async () => {
    await ask(formRequest(undefined, { mode: 'url', url: 'command:workbench.action.quit' }));
    await card().getByText('command:workbench.action.quit').waitFor();
    assert.equal(await card().getByRole('link').count(), 0);
    const url = 'https://example.invalid/in?a=b';
    const { id } = await ask(formRequest(undefined, { mode: 'url', url }));
    assert.equal(await control('link', url).getAttribute('href'), url);
    await append({ type: 'ask-settled', id, settlement: { outcome: 'withdrawn', by: 'hand-back' } });
    await page.locator('.settled', { hasText: 'Went back to its terminal' }).waitFor();
  });
});
