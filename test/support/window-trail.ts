// A window's failure is mostly a time-out, which says what did not happen. The trail says what happened instead.
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { PROJECT } from './project';

const SHOWN = 25;
const trails = new Map<unknown, string[]>();
let unreported;

/** Notes what opens, closes and takes the focus in this page, and what its extension host reports as an error. */
export async function keepTrail(page) {
  const trail = [];
  const note = (text) => trail.push(`${new Date().toISOString().slice(11, 23)} ${text.slice(0, 200)}`);
  trails.set(page, trail);
  page.on('close', () => trails.delete(page));
  page.on('pageerror', (error) => note(`error: ${error.message}`));
  page.on('console', (message) => message.type() === 'error' && note(`error: ${message.text()}`));
  await page.exposeFunction('noteInTrail', note);
  await page.addInitScript({ path: path.join(__dirname, 'window-watcher.js') });
}

/** If the test has failed, prints the end of each open window's trail and saves a screenshot, once. */
export async function reportFailure() {
  if (unreported?.state !== 'failed') return;
  const { title } = unreported;
  unreported = undefined;
  for (const [index, [page, trail]] of [...trails].entries()) {
    const file = path.join(PROJECT, '.cache', 'failures', `${title.replace(/\W+/g, '-')}-${index + 1}.png`);
    await page.screenshot({ path: file, timeout: 10_000 }).catch(() => undefined);
    const lines = trail.slice(-SHOWN).map(stripVTControlCharacters);
    console.log([`Window ${index + 1} when "${title}" failed (${file}):`, ...lines].join('\n  '));
  }
}

export const mochaHooks = {
  beforeEach() {
    unreported = this.currentTest;
  },
  afterEach: reportFailure,
};
