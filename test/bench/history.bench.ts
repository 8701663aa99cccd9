// HAILTREE_BENCH_SIZE=full|tenth|many|giant runs one of the four histories.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { makeHistory, RARE_PHRASE } from '../support/make-history';
import { CLI, findProgram } from '../support/project';
import { createSandbox } from '../support/sandbox';
import { installPeer, median, peakMemoryMb, race, report, timed } from './harness';

const MEMORY_MB = 150;
const COMMANDS = {
  history: { args: ['history', '--limit', '0'], peer: 'listSessions()', first: 1.25, indexed: 0.15 },
  usage: { args: ['usage'], peer: 'ccusage', first: 1.1, indexed: 0.1 },
  search: { args: ['search', RARE_PHRASE], peer: 'ripgrep', first: undefined, indexed: 0.7 },
};

const SIZES = {
  full: () => withHistory({ sessions: 2000, megabytes: 1000 }, (box) => compare(box, '1 GB', true)),
  tenth: () => withHistory({ sessions: 200, megabytes: 100 }, (box) => compare(box, '100 MB', false)),
  many: () => withHistory({ sessions: 20_000, megabytes: 1000 }, (box) => alone(box, '20,000 sessions', false)),
  giant: () =>
    withHistory({ sessions: 200, megabytes: 100, giantMegabytes: 800 }, (box) => alone(box, '800 MB file', true)),
};

export default async function () {
  const only = process.env.HAILTREE_BENCH_SIZE;
  for (const [name, run] of Object.entries(SIZES)) if (!only || only === name) await run();
}

/** A quick wrong answer is worth nothing, so the answers are checked first. That also warms the file cache. */
async function withHistory(size, work) {
  const box = await createSandbox();
  try {
    const truth = makeHistory(box.configDir, size);
    assert.equal((await box.json(COMMANDS.history.args)).length, truth.sessions);
    assert.deepEqual((await box.json(['usage'])).totals, truth.totals);
    const hits = await box.json([...COMMANDS.search.args, '--limit', '0']);
    assert.deepEqual(hits.map(({ sessionId }) => sessionId).sort(), truth.sessionsWithPhrase.toSorted());
    await work(Object.assign(box, { truth }));
  } finally {
    await box.dispose();
  }
}

/** Whole processes, each printing JSON or lines into a pipe. */
async function compare(box, size, hasTargets) {
  const peers = peersOf(box);
  for (const [name, { args, peer, ...targets }] of Object.entries(COMMANDS)) {
    if (!peers[name]) {
      console.log(`  ${name}, ${size}: skipped, since ${peer} is not installed`);
      continue;
    }
    const ours = () => run(box, process.execPath, [CLI, ...args, '--json']);
    const theirs = () => run(box, ...peers[name]);
    const times = { peer: [], first: [], indexed: [] };
    for (let round = 0; round < 5; round++) {
      dropIndex(box);
      times.first.push(await timed(ours));
      for (let again = 0; again < (name === 'search' ? 3 : 1); again++) times.peer.push(await timed(theirs));
      for (let again = 0; again < 3; again++) times.indexed.push(await timed(ours));
    }
    for (const [kind, label] of Object.entries({ first: 'first time', indexed: 'with the index' })) {
      const [ms, peerMs] = [median(times[kind]), median(times.peer)];
      report(`${name}, ${size}, ${label}`, ms / peerMs, 'x', {
        atMost: hasTargets ? targets[kind] : undefined,
        detail: `${Math.round(ms)} ms; ${peer} ${Math.round(peerMs)} ms`,
      });
    }
  }
  await reportGrowth(box, size);
  await reportMemory(box, size, hasTargets);
}

async function alone(box, size, hasTarget) {
  const ask = (args) => () => run(box, process.execPath, [CLI, ...args, '--json']);
  dropIndex(box);
  report(`history, ${size}, first time`, await timed(ask(['history'])), 'ms');
  const times = await race({ history: ask(['history']), usage: ask(['usage']), search: ask(COMMANDS.search.args) }, 5);
  for (const [name, ms] of Object.entries(times)) report(`${name}, ${size}, with the index`, ms, 'ms');
  await reportGrowth(box, size);
  await reportMemory(box, size, hasTarget);
}

/** The everyday case: one session has gone on since the last look. */
async function reportGrowth(box, size) {
  const record = { type: 'user', message: { role: 'user', content: 'Go on' }, timestamp: new Date().toISOString() };
  const { grown } = await race(
    {
      async grown() {
        fs.appendFileSync(box.truth.largest.transcript, `${JSON.stringify(record)}\n`);
        await run(box, process.execPath, [CLI, 'history', '--json']);
      },
    },
    5,
  );
  report(`history, ${size}, after the largest session has grown`, grown, 'ms');
}

async function reportMemory(box, size, hasTarget) {
  const peaks = [];
  for (const { args } of Object.values(COMMANDS)) {
    dropIndex(box);
    peaks.push(await peakMemoryMb(box, [CLI, ...args, '--json']));
  }
  report(`peak memory, ${size}, first time`, Math.max(...peaks), 'MB', { atMost: hasTarget ? MEMORY_MB : undefined });
}

function peersOf(box) {
  const sdk = pathToFileURL(path.join(installPeer('@anthropic-ai/claude-agent-sdk', '0.3.358'), 'sdk.mjs'));
  const lister = box.write(
    'list-sessions.mjs',
    `import { listSessions } from '${sdk}';\nconsole.log(JSON.stringify(await listSessions()));`,
  );
  const ccusage = path.join(installPeer('ccusage', '20.0.24'), 'src', 'cli.js');
  const ripgrep = findProgram('rg');
  return {
    history: [process.execPath, [lister]],
    usage: [process.execPath, [ccusage, 'daily', '--offline', '--json']],
    search: ripgrep && [ripgrep, ['-F', RARE_PHRASE, path.join(box.configDir, 'projects')]],
  };
}

async function run(box, program, args) {
  const { code, stderr } = await box.spawn(program, args, { input: '' }).done;
  assert.equal(code, 0, stderr);
}

function dropIndex(box) {
  fs.rmSync(path.dirname(box.paths.historyIndex), { recursive: true, force: true });
}
