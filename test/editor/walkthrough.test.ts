import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { PROJECT } from '../support/project';
import { useWindow, window } from '../support/shared-window';
import { eventually } from '../support/wait';

const [{ steps }] = JSON.parse(fs.readFileSync(path.join(PROJECT, 'package.json'), 'utf8')).contributes.walkthroughs;

/** Runs in the page. Gives the colour of each text and outline, and that of the box under it. */
function coloursIn(svg) {
  return [...svg.querySelectorAll('text, tspan, circle, path')].map((part) => {
    const { x, y, width, height } = part.getBoundingClientRect();
    const box = document.elementsFromPoint(x + width / 2, y + height / 2).find(({ tagName }) => tagName === 'rect');
    const colour = getComputedStyle(part)[part.textContent ? 'fill' : 'stroke'];
    return { part: part.outerHTML, colour, ground: box ? getComputedStyle(box).fill : 'none' };
  });
}

function contrast(...colours) {
  const brightnesses = colours.map((colour) => {
    const [red, green, blue] = colour.match(/[\d.]+/g).map((value) => (value / 255) ** 2.2);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  });
  return Math.max(...brightnesses) / Math.min(...brightnesses);
}

describe("the walkthrough's pictures", () => {
  useWindow();
  let size;
  before(async () => {
    // A narrower walkthrough has no pictures.
    size = window.page.viewportSize();
    await window.page.setViewportSize({ width: 1700, height: 900 });
    // VS Code registers walkthroughs some seconds after it has started, and then adds them to this list.
    await window.runCommand('Welcome: Open Walkthrough...');
    await window.page.locator('.quick-input-list').getByText('Hailtree').first().waitFor();
    await window.runCommand('Hailtree: Open Walkthrough');
  });
  after(() => Promise.all([window.setTheme('dark'), window.page.setViewportSize(size)]));

  for (const theme of ['dark', 'light', 'high contrast']) {
    it(`can be read in the ${theme} theme`, async () => {
      await window.setTheme(theme);
      const pageColour = await window.page
        .locator('.part.editor > .content')
        .evaluate((element) => getComputedStyle(element).backgroundColor);
      for (const { title, media } of steps) {
        const drawing = fs.readFileSync(path.join(PROJECT, media.svg), 'utf8');
        const texts = [...drawing.matchAll(/<text.*?<\/text>/g)].map(([text]) => text.replace(/<.*?>/g, ''));
        await window.page.locator('.getting-started-step', { hasText: title }).locator('.step-title').click();
        await eventually(async () => {
          const svg = window.page
            .locator('iframe.webview.ready:visible')
            .contentFrame()
            .locator('#active-frame')
            .contentFrame()
            .locator('svg');
          assert.deepEqual(await svg.locator('text').allTextContents(), texts);
          const isFaint = ({ colour, ground }) =>
            colour === 'none' || contrast(colour, ground === 'none' ? pageColour : ground) < 3;
          assert.deepEqual((await svg.evaluate(coloursIn)).filter(isFaint), []);
        });
      }
    });
  }
});
