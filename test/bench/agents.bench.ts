import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { STREAM_ARGS, StreamClient } from '../../src/claude/stream-client';
import { installHook } from '../../src/setup/hook/install';
import { tool } from '../support/mock-api';
import { childrenOf, commandLine, isAlive } from '../support/processes';
import { DIST } from '../support/project';
import { createSandbox } from '../support/sandbox';
import { startClaude } from '../support/terminal';
import { waitFor } from '../support/wait';
import { median, memoryMb, report, timed } from './harness';

const ROUNDS = 60;
const PROMPTS = 10;
const AGENTS = 20;
const MESSAGES = 1000;

export default async function () {
  for (const measure of [firstText, withdrawal, manyMessages]) {
    const box = await createSandbox();
    try {
      await measure(box, await box.connect());
    } finally {
      await box.dispose();
    }
  }
}

/** From sending a message to its first text, on warm processes that take turns. */
async function firstText(box, client) {
  const { name } = await client.call('agent/create', { name: 'timed' });
  await client.call('agent/watch', { name });
  let turn;
  client.on('agent/events', ({ events }) => {
    if (events.some(({ type }) => type === 'delta')) turn.onText();
    if (events.some(({ type }) => type === 'run-end')) turn.onEnd();
  });

  const args = [...STREAM_ARGS, '--setting-sources=', '--strict-mcp-config', '--permission-mode=default'];
  const cli = box.spawn(box.env.CLAUDE_PATH, args, { cwd: box.folder('direct') });
  // The sandbox has the output decoded, and the client takes bytes.
  const frames = cli.stdout.pipe(new PassThrough());
  const direct = new StreamClient(cli.stdin, frames, (frame) => {
    if (frame.event?.type === 'content_block_delta') turn.onText();
    if (frame.type === 'result') turn.onEnd();
  });

  const senders = {
    direct: () => direct.send({ uuid: randomUUID(), content: 'Hello', verbatim: false }),
    runner: () => client.call('run/send', { agent: name, prompt: 'Hello' }),
  };
  const times = { direct: [], runner: [] };
  for (let round = 0; round < ROUNDS; round++) {
    for (const [way, send] of Object.entries(senders)) {
      turn = {};
      const [text, end] = ['onText', 'onEnd'].map((name) => new Promise((resolve) => (turn[name] = resolve)));
      times[way].push(await timed(() => Promise.all([send(), text])));
      await end;
      // What a CLI does after its result would otherwise be timed with the other's turn.
      await sleep(100);
    }
  }
  const [directMs, runnerMs] = [times.direct, times.runner].map((all) => median(all.slice(5)));
  report('first text on a warm agent, later than the CLI alone', runnerMs - directMs, 'ms', {
    atMost: 15,
    detail: `${runnerMs.toFixed(1)} ms; the CLI alone ${directMs.toFixed(1)} ms`,
  });
  report(`idle runner, after ${ROUNDS} runs`, memoryMb(box.runnerPid()), 'MB', { atMost: 70 });
}

async function manyMessages(box, client) {
  const names = Array.from({ length: AGENTS }, (_, index) => `agent-${index}`);
  for (const name of names) await client.call('agent/watch', await client.call('agent/create', { name }));
  const ended = [];
  const memory = [];
  client.on('run/changed', (run) => {
    if (run.endedAt && ended.push(run) % (MESSAGES / 10) === 0) memory.push(memoryMb(box.runnerPid()));
  });

  const seconds = await timed(async () => {
    for (let number = 0; number < MESSAGES; number++) {
      await client.call('run/send', { agent: names[number % AGENTS], prompt: `<<say Answer ${number}>>` });
    }
    await waitFor('every run to end', () => ended.length === MESSAGES, 600_000);
  }).then((ms) => ms / 1000);

  for (const [first, name] of names.entries()) {
    assert.deepEqual(
      ended.filter(({ agent }) => agent === name).map(({ status, text }) => `${status}: ${text}`),
      Array.from({ length: MESSAGES / AGENTS }, (_, nth) => `completed: Answer ${first + nth * AGENTS}`),
    );
  }
  report(`${MESSAGES} messages over ${AGENTS} agents, all in order`, seconds, 's');
  report("the runner's growth over the last 700 of them", memory.at(-1) - memory[2], 'MB', {
    atMost: 5,
    detail: `${memory.map(Math.round).join(', ')} MB`,
  });
}

/** From a yes in a session's terminal until its ask is withdrawn and its hook has ended, while the command runs. */
async function withdrawal(box, client) {
  await installHook(box.env, box.configDir, DIST);
  const claude = await startClaude(box);
  const openAsks = async () => (await client.call('ask/list')).length;
  const times = [];
  for (let round = 0; round < PROMPTS; round++) {
    await claude.submit(tool('Bash', { command: `touch ${round}; sleep 2` }));
    await Promise.all([waitFor('the ask', openAsks), claude.waitForText('1. Yes')]);
    const hook = childrenOf(claude.pid).find((pid) => commandLine(pid).includes('hailtree-hook'));
    assert.ok(hook);
    // A new dialog ignores keys.
    await sleep(1000);
    times.push(
      await timed(() => {
        claude.keys('Enter');
        return waitFor('the withdrawal', async () => (await openAsks()) === 0 && !isAlive(hook));
      }),
    );
    await claude.waitForStatus('idle');
  }
  report("a terminal's ask is withdrawn after a yes there, at worst", Math.max(...times), 'ms', {
    atMost: 1000,
    detail: `median ${Math.round(median(times))} ms of ${PROMPTS}`,
  });
}
