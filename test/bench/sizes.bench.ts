import assert from 'node:assert/strict';
import { newRun } from '../../src/agents/records';
import { AgentStore } from '../../src/agents/store';
import { openDatabase, transaction } from '../../src/base/sqlite';
import { openAgent } from '../support/panel';
import { createSandbox } from '../support/sandbox';
import { openWorkbench } from '../support/workbench';
import { memoryMb, report, timed } from './harness';

const RUNS = 10_000;
const PROMPT = 'word '.repeat(9000);
const ANSWER_BYTES = 20_000_000;

/** An agent with very many long runs, and a very long answer. */
export default async function () {
  const box = await createSandbox();
  try {
    const client = await box.connect();
    await client.call('agent/create', { name: 'busy' });
    addRuns(box, 'busy');
    const runner = box.runnerPid();
    const reportPeak = (what, ms, atMost = undefined) =>
      report(`${what}, the runner's peak memory`, memoryMb(runner, 'VmHWM'), 'MB', {
        atMost,
        detail: `${Math.round(ms)} ms`,
      });

    const listing = await timed(async () => {
      const { stdout } = await box.hailtree(['agent', 'runs', 'busy']);
      assert.equal(stdout.match(/^.* Message \d+ /gm).length, RUNS);
    });
    reportPeak('agent runs on 10,000 runs of 45 KB', listing, 150);

    const window = await openWorkbench(box);
    await window.showViews();
    await window.unfold('Agents');
    await window.row('Agents', 'busy').waitFor();
    const opening = await timed(async () => {
      const page = await openAgent(window, 'busy');
      await page.getByText(`Message ${RUNS - 1} `).waitFor();
    });
    reportPeak('opening its panel', opening, 150);

    await client.call('agent/create', { name: 'wordy' });
    const page = await openAgent(window, 'wordy');
    const answering = await timed(async () => {
      const { code, stdout, stderr } = await box.hailtree(['run', 'wordy', `<<long ${ANSWER_BYTES}>>`]);
      assert.deepEqual([code, stderr, stdout.length >= ANSWER_BYTES], [0, '', true]);
    });
    await page.locator('.run-end').waitFor({ timeout: 120_000 });
    assert.equal(await page.getByText('The runner has stopped').count(), 0);
    assert.equal((await client.call('runner/status')).pid, runner);
    reportPeak('an answer of 20 MB to the shell and a panel', answering);
  } finally {
    await box.dispose();
  }
}

/** They have failed, so their messages are in no transcript, and the panel has to take them from the database. */
function addRuns(box, agent) {
  const database = openDatabase(box.paths.database);
  const store = new AgentStore(database, console);
  transaction(database, () => {
    for (let n = 0; n < RUNS; n++) {
      const time = new Date(Date.now() - RUNS + n).toISOString();
      const ended = { status: 'failed', error: 'It did not start.', startedAt: time, endedAt: time };
      store.saveRun(newRun(agent, 'cli', { prompt: `Message ${n} ${PROMPT}`, ...ended }));
    }
  });
  database.close();
}
