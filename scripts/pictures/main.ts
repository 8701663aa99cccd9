// Makes the manual's pictures from the demo, in real VS Code as it opens. `npm run pictures -- FOLDER` puts them elsewhere.
import path from 'node:path';
import { openAgent } from '../../test/support/panel';
import { PROJECT } from '../../test/support/project';
import { addComment } from '../../test/support/review';
import { createSandbox } from '../../test/support/sandbox';
import { NO_ALERTS, openWorkbench } from '../../test/support/workbench';
import { stageDemo } from '../start/demo';

async function main(target = path.join(PROJECT, 'docs', 'pictures')) {
  const box = await createSandbox();
  const { folder } = await stageDemo(box);
  const window = await openWorkbench(box, { folder, settings: NO_ALERTS, scale: 1.5, stock: true });
  const { page } = window;
  await window.showViews();
  await window.needsYou().locator('.card').first().waitFor();

  const panel = await openAgent(window, 'reviewer');
  await panel.getByRole('button', { name: 'Allow', exact: true }).waitFor();
  await page.mouse.move(900, 50);
  await window.screenshot(path.join(target, 'overview.png'));

  await window.setTheme('light');
  await window.runCommand('View: Close All Editors');
  await window.contextMenu(window.row('Sessions', 'Apply the pending migrations'), 'Answer Session…');
  await page.locator('.quick-input-list').getByText('Deny with a message…').waitFor();
  await page.mouse.move(900, 700);
  await page.screenshot({ path: path.join(target, 'answer.png'), clip: { x: 0, y: 0, width: 960, height: 330 } });

  await page.keyboard.press('Escape');
  await window.row('Sessions', 'overlaps safe-refunds').click();
  await addComment(window, { side: 'modified', line: 'goods > FREE_FROM' }, 'Exactly 50 should be free too.');
  // VS Code opens its list of comments with the first one.
  await page.locator('.comments-panel').waitFor();
  await window.runCommand('View: Toggle Panel Visibility');
  await page.locator('.comments-panel').waitFor({ state: 'hidden' });
  await page.mouse.move(900, 50);
  await page.screenshot({ path: path.join(target, 'review.png'), scale: 'css' });
  await box.dispose();
}

main(process.argv[2]).then(
  () => process.exit(0),
  (error) => {
    console.error(error);
    process.exit(1);
  },
);
