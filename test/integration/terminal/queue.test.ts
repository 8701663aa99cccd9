import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openDatabase } from '../../../src/base/sqlite';
import { backgroundJob } from '../../support/background';
import { tool } from '../../support/mock-api';
import { modelInputs, needsScript, startInPlainTerminal } from '../../support/plain-terminal';
import { isAlive, signal } from '../../support/processes';
import { useSandbox } from '../../support/sandbox';
import { needsTmux, startClaude } from '../../support/terminal';
import { eventually, waitFor } from '../../support/wait';

describe('a reply that is queued for a working session', () => {
  needsTmux();
  needsScript();
  const box = useSandbox();
  const args = ['--allowedTools', 'Bash'];
  let claude, sessionId;
  let turns = 0;
  before(async () => {
    claude = await startClaude(box, { args });
    ({ sessionId } = await claude.waitForStatus('idle'));
  });

  /** Starts a turn, and gives what lets it end. */
  async function work(terminal = claude) {
    const name = `turn-${++turns}`;
    await terminal.submit(tool('Bash', { command: `touch ${name}; while [ -e ${name} ]; do sleep 0.05; done` }));
    const file = path.join(box.root, 'project', name);
    await waitFor('the command to run', () => fs.existsSync(file));
    return () => fs.rmSync(file);
  }
  const queue = (text, id = sessionId) => box.json(['reply', id, text, '--queue']);
  const prompts = async (id = sessionId) =>
    (await box.json(['show', id]))
      .filter(({ role, text }) => role === 'user' && !text.startsWith('<<tool'))
      .map(({ text }) => text.trim());
  async function killRunner() {
    const pid = box.runnerPid();
    signal(pid, 'SIGKILL');
    await waitFor('the runner to end', () => !isAlive(pid));
  }

  it('is visible, can be withdrawn, outlasts a crash, and comes once, in order, a turn each', async () => {
    const finish = await work();
    const [first, second, third] = [await queue('first\nof two lines'), await queue('second'), await queue('third')];
    assert.deepEqual([first.via, second.via, third.via], ['queued', 'queued', 'queued']);
    assert.equal((await box.json(['list']))[0].queuedReplies, 3);
    assert.match(
      (await box.hailtree(['replies'])).stdout,
      new RegExp(`^${first.id} .*waits.*\\n> first\\n> of two lines\\n`),
    );
    assert.equal((await box.hailtree(['withdraw', second.id])).stdout, 'second\n');
    assert.match((await box.hailtree(['withdraw', second.id])).stderr, /may have been delivered or withdrawn/);

    await killRunner();
    assert.deepEqual(
      (await box.json(['replies'])).map(({ id }) => id),
      [first.id, third.id],
    );
    assert.deepEqual(await prompts(), []);
    finish();
    assert.equal((await box.json(['wait', sessionId])).queuedReplies, 0);
    assert.deepEqual(
      (await box.json(['show', sessionId])).slice(-5).map(({ text }) => text.trim()),
      ['done', 'first\nof two lines', 'ok', 'third', 'ok'],
    );
    await killRunner();
    assert.deepEqual([await box.json(['replies']), await prompts()], [[], ['first\nof two lines', 'third']]);
  });

  it('goes at once to a session that is idle', async () => {
    assert.equal((await queue('at once')).via, 'typed');
    await box.json(['wait', sessionId]);
  });

  it('is not sent again by the runner after one that ended while sending it', async () => {
    const finish = await work();
    const [arrived, lost] = [await queue('arrived'), await queue('lost')];
    await killRunner();
    const database = openDatabase(box.paths.database);
    database.prepare('UPDATE queued_replies SET sending_at = ?').run(new Date().toISOString());
    database.close();
    finish();
    await claude.waitForStatus('idle');
    await claude.submit('arrived');
    await eventually(async () => assert.equal((await box.json(['list']))[0].preview, 'ok'));

    const [left, ...others] = await box.json(['replies']);
    assert.deepEqual([left.id, left.text, others], [lost.id, 'lost', []], arrived.id);
    assert.match(left.problem, /stopped while it sent/);
    await box.json(['withdraw', lost.id]);
    assert.deepEqual((await prompts()).slice(-2), ['at once', 'arrived']);
  });

  it('goes through the inbox of a plain terminal, where one for now joins the turn', async () => {
    const plain = await startInPlainTerminal(box, { args });
    const finish = await work(plain);
    await queue('afterwards', plain.sessionId);
    assert.equal((await box.json(['reply', plain.sessionId, 'meanwhile', '--now'])).via, 'inbox');
    const before = modelInputs(box).length;
    finish();
    await box.json(['wait', plain.sessionId]);
    assert.deepEqual(await prompts(plain.sessionId), ['meanwhile', 'afterwards']);
    assert.deepEqual(
      modelInputs(box)
        .slice(before)
        .map((input) => [input.includes('meanwhile'), input.includes('afterwards')]),
      [
        [true, false],
        [true, true],
      ],
    );
  });

  it('is kept back when the user interrupts the turn', async () => {
    await work();
    const { id } = await queue('then push');
    await claude.pressUntil('Escape', () => claude.registry()?.status === 'idle');
    await eventually(async () => assert.match((await box.json(['replies']))[0].problem, /was interrupted/));
    await box.json(['withdraw', id]);
    assert.ok(!(await prompts()).includes('then push'));
  });

  it('follows its session to the background', async () => {
    const leaving = await startClaude(box, { args });
    const formerId = (await leaving.waitForStatus('idle')).sessionId;
    const finish = await work(leaving);
    await queue('over there', formerId);
    leaving.keys('Left');
    finish();
    await backgroundJob(box, await waitFor('the job', () => leaving.registry().parkedJobId));
    assert.equal((await box.json(['wait', formerId])).origin, 'background');
    assert.deepEqual([await box.json(['replies']), await prompts(formerId)], [[], ['over there']]);
  });

  it('is kept, with the cause, when its session ends first', async () => {
    await work();
    const { id } = await queue('too late');
    signal(claude.pid, 'SIGTERM');
    await eventually(async () =>
      assert.match((await box.hailtree(['replies'])).stdout, /Not delivered\. The session ended.*\n> too late/),
    );
    assert.equal((await box.json(['withdraw', id])).text, 'too late');
  });
});
