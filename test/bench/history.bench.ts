// HAILTREE_BENCH_SIZE=full|tenth|many|giant|summaries runs one of the five histories.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { HistoryClient } from '../../src/history/client';
import { parseSearch } from '../../src/history/search-terms';
import { makeHistory, RARE_PHRASE } from '../support/make-history';
import { CLI, DIST, findProgram } from '../support/project';
import { createSandbox } from '../support/sandbox';
import { record, stageTranscript } from '../support/staged-session';
import { installPeer, median, peakMemoryMb, race, report, timed } from './harness';

const MEMORY_MB = 150;
const COMMANDS = {
  history: { args: ['history', '--limit', '0'], peer: 'listSessions()', first: 0.7, indexed: 0.15 },
  usage: { args: ['usage'], peer: 'ccusage', first: 0.9, indexed: 0.1 },
  search: { args: ['search', RARE_PHRASE], peer: 'ripgrep', first: undefined, indexed: 1 },
};

const SIZES = {
  full: () => withHistory({ sessions: 2000, megabytes: 1000 }, (box) => compare(box, '1 GB', true)),
  tenth: () => withHistory({ sessions: 200, megabytes: 100 }, (box) => compare(box, '100 MB', false)),
  many: () => withHistory({ sessions: 20_000, megabytes: 1000 }, (box) => alone(box, '20,000 sessions', true)),
  giant: () =>
    withHistory({ sessions: 200, megabytes: 100, giantMegabytes: 800 }, (box) => alone(box, '800 MB file', true)),
  summaries: reportScaling,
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
  if (peers.search) await reportKeystroke(box, size, () => run(box, ...peers.search), hasTargets);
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

/** As the editor asks: on a thread that is up already, for each start of the phrase. */
async function reportKeystroke(box, size, ripgrep, hasTarget) {
  const history = new HistoryClient(() => ({ env: box.env, configDirs: [box.configDir] }), DIST);
  const type = (text) => history.call('search', parseSearch(text, box.env).terms, { limit: 101 });
  await type(RARE_PHRASE);
  const [keystrokes, peer] = [[], []];
  for (let length = 1; length <= RARE_PHRASE.length; length++) {
    keystrokes.push(await timed(() => type(RARE_PHRASE.slice(0, length))));
    if (length % 3 === 0) peer.push(await timed(ripgrep));
  }
  history.dispose();
  const detail = `${Math.round(median(keystrokes))} ms, at worst ${Math.round(Math.max(...keystrokes))}; ripgrep ${Math.round(median(peer))} ms`;
  report(`a keystroke, ${size}`, median(keystrokes) / median(peer), 'x', {
    atMost: hasTarget ? 0.3 : undefined,
    detail,
  });
}

/** One project, in which each session holds the summary of the one before. */
async function reportScaling() {
  const cpuMs = [];
  for (const count of [600, 6000]) {
    const box = await createSandbox();
    try {
      for (let n = 0; n < count; n++) {
        const summary = { type: 'summary', summary: `Summary ${n - 1}`, leafUuid: `leaf-${n - 1}` };
        stageTranscript(box, box.home, [
          summary,
          record.prompt(`Task ${n}`),
          record.answer('Done', { uuid: `leaf-${n}` }),
        ]);
      }
      const meter = box.write(
        'meter.js',
        "process.on('exit', () => console.error(JSON.stringify(process.cpuUsage())));",
      );
      const rounds = [];
      for (let round = 0; round < 3; round++) {
        dropIndex(box);
        const { stdout, stderr } = await box.spawn(process.execPath, [
          '-r',
          meter,
          CLI,
          ...COMMANDS.history.args,
          '--json',
        ]).done;
        assert.equal(JSON.parse(stdout).filter(({ title }) => title.startsWith('Summary')).length, count - 1);
        const { user, system } = JSON.parse(stderr.trim().split('\n').at(-1));
        rounds.push((user + system) / 1000);
      }
      cpuMs.push(median(rounds));
    } finally {
      await box.dispose();
    }
  }
  const detail = cpuMs.map((ms) => `${Math.round(ms)} ms`).join(' and ');
  report('processor time, 6,000 sessions with summaries / 600', cpuMs[1] / cpuMs[0], 'x', { atMost: 12, detail });
}

/** The everyday case: one session has gone on since the last look. */
async function reportGrowth(box, size) {
  const prompt = { type: 'user', message: { role: 'user', content: 'Go on' }, timestamp: new Date().toISOString() };
  const { grown } = await race(
    {
      async grown() {
        fs.appendFileSync(box.truth.largest.transcript, `${JSON.stringify(prompt)}\n`);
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
