import { waitFor } from './wait';

/** A line in the open review. The editor shows spaces as no-break ones. */
export function reviewLine({ page }, side: 'original' | 'modified', text: string) {
  return page.locator(`.multiDiffEntry .editor.${side} .view-line`, { hasText: text }).first();
}

/** Comments on a line, or on those from it down to `last`, by the gutter's plus. */
export async function addComment(window, { side, line, last = line }, text: string, button = 'Add Comment') {
  const { page } = window;
  const middleOf = async (part) => {
    const { y, height } = await reviewLine(window, side, part).boundingBox({ timeout: 3000 });
    return y + height / 2;
  };
  const editor = page.locator(`.multiDiffEntry .editor.${side}`, { hasText: line }).first();
  const input = editor.locator('.review-widget .comment-form .monaco-editor.focused');
  // The files move while their differences are worked out, so the plus has to be seen on the line itself.
  await waitFor('the plus beside the line', async () => {
    const { x } = await editor.locator('.comment-range-glyph').first().boundingBox({ timeout: 3000 });
    const y = await middleOf(line);
    await page.mouse.move(x + 3, y, { steps: 2 });
    const plus = await editor.locator('.comment-range-glyph.line-hover').first().boundingBox({ timeout: 1000 });
    return plus.y < y && y < plus.y + plus.height && y === (await middleOf(line));
  });
  await page.mouse.down();
  const { x } = await editor.locator('.comment-range-glyph').first().boundingBox();
  await page.mouse.move(x + 3, await middleOf(last), { steps: 2 });
  await page.mouse.up();
  await input.waitFor();
  await page.keyboard.insertText(text);
  await editor.locator('.monaco-button').getByText(button, { exact: true }).filter({ visible: true }).click();
}
