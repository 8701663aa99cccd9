import { setTimeout as sleep } from 'node:timers/promises';
import { createSandbox } from '../support/sandbox';
import { AT_PERMISSION, record, stageSession } from '../support/staged-session';
import { NEEDS_YOU } from '../support/window';
import { NO_ALERTS, openWorkbench } from '../support/workbench';
import { median, report } from './harness';

const CARDS = 50;
const SHOWINGS = 9;
const CHANGES = 10;
const ANSWER = `The **total** in \`src/cart.ts\` was rounded twice.\n\n\`\`\`ts\nconst total = round(sum);\n\`\`\`\n\nShall I commit it?`;

/** From the next click to the end of the frame that draws the first cards, and of the one that has them all. */
const TIME_TO_PAINT = `({ ms: new Promise((resolve) => addEventListener('click', () => {
  const clickedAt = performance.now();
  let first;
  (function look() {
    const inside = (parent, frame) => parent?.querySelector(frame)?.contentDocument;
    const cards = inside(inside(document, '${NEEDS_YOU}'), '#active-frame')?.querySelectorAll('.card').length;
    if (cards > 0) setTimeout(() => (first ??= performance.now() - clickedAt));
    if (cards === ${CARDS}) setTimeout(() => resolve({ first, all: performance.now() - clickedAt }));
    else requestAnimationFrame(look);
  })();
}, { capture: true, once: true })) })`;

export default async function () {
  const box = await createSandbox();
  try {
    const folder = box.repo('shop');
    const earlier = Array.from({ length: 100 }, (_, turn) => [
      record.call('Bash', { command: 'npm test' }, `call-${turn}`),
      record.result(`call-${turn}`, 'passed\n'.repeat(100)),
    ]).flat();
    const sessions = Array.from({ length: CARDS }, (_, index) =>
      stageSession(box, {
        cwd: folder,
        entry: { status: 'busy' },
        records: [record.prompt(`Task ${index}`), ...earlier],
      }),
    );
    const window = await openWorkbench(box, { folder, stock: true, settings: NO_ALERTS });
    // Each showing has new requests and answers to read, which is the dearer case.
    const change = (round) =>
      sessions.forEach(({ append, register }, index) => {
        if (index % 2) append(record.result('open'), record.call('Bash', { command: `make ${round}` }, 'open'));
        else append(record.prompt('Go on'), record.answer(ANSWER));
        register(index % 2 ? AT_PERMISSION : { status: 'idle' });
      });
    const click = (name) => window.page.locator(`.activitybar .action-item:has([aria-label^="${name}"])`).click();

    const times = [];
    for (let round = 0; round < SHOWINGS; round++) {
      change(round);
      await sleep(round === 0 ? 8000 : 1500);
      const pending = await window.page.evaluateHandle(TIME_TO_PAINT);
      await click('Hailtree');
      times.push(await pending.evaluate(({ ms }) => ms));
      await click('Explorer');
    }
    const [first, all] = ['first', 'all'].map((moment) => median(times.map((time) => time[moment])));
    const detail = `all drawn: ${Math.round(all)} ms; the window's first webview: ${Math.round(times[0].first)} ms`;
    report(`Needs You paints with ${CARDS} cards`, first, 'ms', { atMost: 300, detail });

    await measureHidden(window.page, change, click);
  } finally {
    await box.dispose();
  }
}

/** The window's socket is overheard. That it carries cards while the view is shown proves that they would be noticed. */
async function measureHidden(page, change, click) {
  let posts = 0;
  const session = await page.context().newCDPSession(page);
  await session.send('Network.enable');
  session.on('Network.webSocketFrameReceived', ({ response }) => {
    if (Buffer.from(response.payloadData, 'base64').includes('replyId')) posts++;
  });
  async function postsWhileChanging() {
    posts = 0;
    for (let round = 0; round < CHANGES; round++) {
      change(SHOWINGS + round);
      await sleep(500);
    }
    return posts;
  }
  const hidden = (await postsWhileChanging()) + (await page.locator(NEEDS_YOU).count());
  await click('Hailtree');
  const shown = await postsWhileChanging();
  if (shown === 0) throw new Error('No post was overheard while the view was shown.');
  const detail = `in ${CHANGES * CARDS} changes; ${shown} posts while it is shown`;
  report('its pages and posts while it is hidden', hidden, '', { atMost: 0, detail });
}
