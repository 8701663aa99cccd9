import path from 'node:path';
import { tool } from '../../test/support/mock-api';
import { findProgram } from '../../test/support/project';
import { ago, record, stageTranscript } from '../../test/support/staged-session';
import { startClaude } from '../../test/support/terminal';
import { waitFor } from '../../test/support/wait';
import { startTasks, writeTaskFiles } from './demo-tasks';

const CART = `export function total(items, coupon) {
  const sum = items.reduce((sum, item) => sum + item.price * item.count, 0);
  return sum - coupon.amount;
}
`;
const REVIEW = `I found one fault in \`src/cart.js\`: a coupon worth more than the cart makes the total **negative**.

\`\`\`js
total([{ price: 5, count: 1 }], { amount: 20 }); // -15
\`\`\`

The fix is to stop at zero.`;

/** Fills a sandbox with real Claude Code sessions in every state, an agent and three tasks. The model's answers are scripted. */
export async function stageDemo(box) {
  box.api.script('*', '<<say The model in this demo is scripted, so this is all that it can answer.>>');
  box.write('home/shop-api/src/cart.js', CART);
  box.write('home/shop-api/scripts/migrate.js', "console.log('Applied 2 migrations.');\n");
  box.write('home/shop-api/scripts/load-test.js', "setTimeout(() => console.log('p95: 41 ms'), 590_000);\n");
  writeTaskFiles(box, 'home/shop-api');
  const shop = box.repo('home/shop-api');
  const storefront = box.repo('home/storefront');
  const worktree = path.join(box.home, 'shop-api-caching');
  box.git(shop, 'worktree', 'add', '-q', '-b', 'caching', worktree);
  box.git(storefront, 'checkout', '-q', '-b', 'checkout-redesign');

  // A few days of past sessions, for the History view.
  for (const [cwd, hoursAgo, prompt, answer] of pastSessions({ shop, storefront })) {
    const turn = [record.prompt(prompt, { uuid: 'u1' }), record.answer(answer, { uuid: 'u2', parentUuid: 'u1' })];
    stageTranscript(
      box,
      cwd,
      turn.map((one) => ({ ...one, gitBranch: 'main', timestamp: ago(hoursAgo * 60) })),
    );
  }

  // An open connection keeps the runner up, as an editor window does.
  const runner = await box.connect();
  await box.json(['hook', 'install']);
  const hasTerminals = Boolean(findProgram('tmux'));
  if (hasTerminals) await startSessions(box, { shop, storefront, worktree });
  await startAgent(box, runner, shop);
  await startTasks(box, runner, shop);
  return { folder: shop, hasTerminals };
}

function pastSessions({ shop, storefront }) {
  return [
    [shop, 26, 'Why do refunds round down?', 'The amount is cut to whole cents before the tax is added.'],
    [shop, 30, 'Add an index for order search', 'I added one on `orders (customer_id, created_at)`.'],
    [storefront, 75, 'Make the cart work offline', 'Changes now wait in a queue until the connection is back.'],
  ];
}

async function startAgent(box, runner, folder) {
  const file_path = path.join(folder, 'src', 'cart.js');
  const fix = { old_string: 'return sum - coupon.amount;', new_string: 'return Math.max(0, sum - coupon.amount);' };
  const prompt = 'Review the cart and fix what you find';
  box.api.script(
    prompt,
    `<<think The total is where money can go wrong, so I start there.>>${tool('Read', { file_path })}<<usage 14200 90>>
     <<then>><<say ${REVIEW}>>${tool('Edit', { file_path, ...fix })}<<usage 14600 310>>
     <<then>><<say The review is finished.>><<usage 15000 20>>`,
  );
  await runner.call('agent/create', { name: 'reviewer', instructions: 'Review code for faults.', folder, trust: true });
  await runner.call('run/send', { agent: 'reviewer', prompt });
  await runner.call('schedule/add', { agent: 'reviewer', prompt: "Review yesterday's commits", cron: '0 9 * * 1-5' });
  await waitFor("the agent's ask", async () => (await runner.call('ask/list')).some(({ agent }) => agent));
}

async function startSessions(box, { shop, storefront, worktree }) {
  const question = {
    question: 'Which payment methods come first?',
    header: 'Payment',
    multiSelect: false,
    options: [
      { label: 'Cards', description: 'What most customers use today' },
      { label: 'Wallets', description: 'Fewer fields to fill on a phone' },
    ],
  };
  const sessions = [
    {
      cwd: shop,
      prompt: 'Apply the pending migrations',
      script: `${tool('Bash', { command: 'node scripts/migrate.js' })}<<then>><<say That is all there was to do.>>`,
      reason: 'permission',
    },
    {
      cwd: worktree,
      args: ['--allowedTools', 'Bash(node scripts/load-test.js)'],
      prompt: 'Load-test the new cache',
      script: tool('Bash', { command: 'node scripts/load-test.js', timeout: 600_000 }),
      reason: null,
    },
    {
      cwd: storefront,
      prompt: 'Why is the bundle so large?',
      script: '<<say Two copies of the date library make up 40% of it. Shall I remove one?>>',
      reason: 'finished',
    },
    {
      cwd: storefront,
      prompt: 'Redesign the checkout',
      script: `${tool('AskUserQuestion', { questions: [question] })}<<then>><<say Good, I will start with those.>>`,
      reason: 'question',
    },
    {
      cwd: storefront,
      env: { CLAUDE_CODE_MAX_RETRIES: '0' },
      prompt: 'Translate the help pages',
      script: '<<error 529>>',
      reason: 'error',
    },
    { cwd: shop, reason: null },
  ];
  // The CLIs rewrite the file that records trust, so it is complete before the first one starts.
  for (const { cwd } of sessions) box.trust(cwd);
  const panes = await Promise.all(sessions.map(({ cwd, args, env }) => startClaude(box, { cwd, args, env })));
  // One after another, so that their cards always come in this order.
  for (const [index, { prompt, script, reason }] of sessions.entries()) {
    if (prompt) box.api.script(prompt, script);
    if (prompt) await panes[index].submit(prompt);
    await waitFor('the session to reach its state', async () =>
      (await box.json(['list'])).some((row) => row.pid === panes[index].pid && row.reason === reason),
    );
  }
}
