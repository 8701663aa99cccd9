import fs from 'node:fs';
import path from 'node:path';
import { tool } from '../../test/support/mock-api';
import { waitFor } from '../../test/support/wait';

const ORDERS = `import { total } from './cart.js';

const SHIPPING = 4.9;

export function place(customer, items, coupon) {
  const goods = total(items, coupon);
  return { customer, items, amount: goods + SHIPPING, state: 'placed' };
}

export function cancel(order) {
  if (order.state === 'shipped') throw new Error('Too late to cancel');
  return { ...order, state: 'cancelled' };
}

export function refund(order) {
  return { ...order, state: 'refunded' };
}
`;
const SHIPPING = `const FEE = 4.9;
const FREE_FROM = 50;

export function shipping(goods) {
  return goods > FREE_FROM ? 0 : FEE;
}
`;
const SET_UP = `const { existsSync } = require('node:fs');

console.log(existsSync('.env') ? 'Found .env.' : 'There is no .env.');
['express', 'pg', 'zod'].forEach((name, index) => setTimeout(() => console.log(\`Installed \${name}.\`), 600 * index));
`;
const LONG_TASK = 'Document every endpoint';
const LONG_TASK_STEPS = 150;

/** The files that the tasks need. They go in before the repository's first commit. */
export function writeTaskFiles(box, folder: string) {
  const files = {
    'src/orders.js': ORDERS,
    'scripts/set-up.js': SET_UP,
    '.env': 'DATABASE_URL=postgres://localhost/shop\n',
    '.gitignore': '.env\n',
    '.worktreeinclude': '.env\n',
  };
  for (const [name, text] of Object.entries(files)) box.write(path.join(folder, name), text);
}

/** Starts two tasks that change one file, to review, undo and merge, and one that goes on long enough to steer. */
export async function startTasks(box, runner, folder: string) {
  const start = (name, prompt) =>
    runner.call('task/start', { name, prompt, folder, trust: true, setup: 'node scripts/set-up.js' });
  scriptRuns(box, runner);
  await start('free-shipping', 'Make shipping free from 50 euros');
  await start('safe-refunds', 'Refuse to refund an order twice');
  await start('api-docs', LONG_TASK);
  await waitFor('the first two tasks to finish', async () => {
    const agents = await runner.call('agent/list');
    return agents.filter(({ state, lastRunAt }) => state === 'idle' && lastRunAt).length === 2;
  });
}

/** Gives each message to a worktree agent its script as it is queued, so that any prompt changes something. */
function scriptRuns(box, runner) {
  const agents = new Map();
  runner.on('agent/changed', (agent) => agents.set(agent.name, agent));
  runner.on('run/changed', ({ agent, prompt, status }) => {
    const { place, cwd } = agents.get(agent) ?? {};
    if (place !== 'worktree' || status !== 'queued') return;
    box.api.script(prompt.trim(), scriptOf(prompt.trim(), cwd));
  });
}

function scriptOf(prompt: string, cwd: string) {
  const orders = path.join(cwd, 'src', 'orders.js');
  const edit = (old_string, new_string) => tool('Edit', { file_path: orders, old_string, new_string });
  if (prompt === 'Make shipping free from 50 euros') {
    return steps(
      tool('Read', { file_path: orders }),
      tool('Write', { file_path: path.join(cwd, 'src', 'shipping.js'), content: SHIPPING }),
      edit('\nconst SHIPPING = 4.9;\n', "import { shipping } from './shipping.js';\n"),
      edit('goods + SHIPPING', 'goods + shipping(goods)'),
      '<<say Shipping is now free for large orders. The rule is in `src/shipping.js`.>>',
    );
  }
  if (prompt === 'Refuse to refund an order twice') {
    const start = 'export function refund(order) {\n';
    return steps(
      tool('Read', { file_path: orders }),
      edit(start, `${start}  if (order.state === 'refunded') throw new Error('Refunded already');\n`),
      '<<say A second refund of one order now fails.>>',
    );
  }
  if (prompt === LONG_TASK) {
    const hint = (step) => (step % 5 ? '' : ' To steer me, type a correction and choose **Send now**.');
    const look = (step) =>
      `<<wait 5000>><<say Endpoint ${step + 1} is next.${hint(step)}>>${tool('Read', { file_path: orders })}`;
    return steps(...Array.from({ length: LONG_TASK_STEPS }, (_, step) => look(step)), note(prompt, cwd));
  }
  if (prompt.startsWith('Bring your branch up to date')) return '<<say Being scripted, I have nothing to add.>>';
  return note(prompt, cwd);
}

/** Writes the prompt into a new file. */
function note(prompt: string, cwd: string) {
  const folder = path.join(cwd, 'notes');
  const name = `${path.basename(cwd)}-${(fs.existsSync(folder) ? fs.readdirSync(folder).length : 0) + 1}.md`;
  return steps(
    tool('Write', { file_path: path.join(folder, name), content: `# To do\n\n${prompt}\n` }),
    `<<say The model in this demo is scripted, so I only wrote your words down in \`notes/${name}\`.>>`,
  );
}

function steps(...all: string[]) {
  return all.join('<<then>>');
}
