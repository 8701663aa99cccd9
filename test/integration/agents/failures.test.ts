import assert from 'node:assert/strict';
import fs from 'node:fs';
import { descendantsOf, isAlive, signal } from '../../support/processes';
import { waitFor } from '../../support/wait';
import {
  ALLOW_BASH,
  assertFailed,
  bash,
  ENDLESS,
  itOnUnix,
  refuses,
  SUBSCRIPTION,
  useAgentsInProcess,
} from './support';

const NO_RETRIES = { CLAUDE_CODE_MAX_RETRIES: '0' };

describe("an agent's failures and limits", () => {
  const { box, agents, inside } = useAgentsInProcess();
  const callsFor = (prompt) => box.api.requests.filter((request) => request.prompt.includes(prompt)).length;

  it('says how to sign in, and goes on once there is a key', async () => {
    const agent = await agents.create();
    await agents.setEnv({ ANTHROPIC_API_KEY: undefined });
    assertFailed(await agents.run(agent, 'hello'), 'not-signed-in', /claude auth login/);
    await agents.setEnv({});
    await agents.complete(agent, 'hello again');
  });

  it('gives up on a bad key at the second refusal, and not at the first', async () => {
    const agent = await agents.create();
    assert.equal((await agents.complete(agent, '<<error 401 1>><<say renewed>>')).text, 'renewed');
    assertFailed(await agents.run(agent, '<<error 401>>'), 'bad-key', /ANTHROPIC_API_KEY/);
    assert.ok(callsFor('<<error 401>>') <= 3);
  });

  it('names each failure of the API, and shows a retry that then works', async () => {
    const agent = await agents.create();
    const retried = await agents.complete(agent, '<<error 529 1>><<say at last>>');
    assert.equal(retried.text, 'at last');
    assert.match(agents.events(retried).find(({ kind }) => kind === 'retry').text, /overloaded\. Retry 1 of/);

    await agents.setEnv(NO_RETRIES);
    assertFailed(await agents.run(agent, '<<error 429>>'), 'rate-limit', /Wait a minute/);
    assertFailed(await agents.run(agent, '<<error 529>>'), 'overloaded', /another model/);
    assertFailed(await agents.run(agent, '<<error 500>>'), 'api-error', /send the message again/);
    const { events } = await agents.call('agent/watch', agent);
    assert.equal(events.findLast(({ type }) => type === 'run-end').run.status, 'failed');
  });

  it('shows no dollars on a subscription, and holds the queue until its usage limit resets', async () => {
    await agents.setEnv({ ...SUBSCRIPTION, ...NO_RETRIES });
    const agent = await agents.create();
    const first = await agents.complete(agent, 'first');
    assert.deepEqual([first.costUsd, first.tokens.output], [null, 20]);

    const resetsAt = Math.ceil(Date.now() / 1000) + 5;
    const [limited, queued] = [await agents.send(agent, `<<limit ${resetsAt}>>`), await agents.send(agent, 'later')];
    assertFailed(await agents.ended(limited), 'usage-limit', /resets (at|on) /);
    const later = await agents.ended(queued);
    assert.equal(later.status, 'completed', later.error);
    assert.ok(Date.parse(later.startedAt) >= resetsAt * 1000);
  });

  itOnUnix("tells a crash with the CLI's last words, and ends the tool that it left", async () => {
    const script = `#!/bin/sh\n[ "$1" = --version ] || echo "a warning at the start" >&2\nexec "${box.env.CLAUDE_PATH}" "$@"\n`;
    const shim = box.program('shim/claude', script);
    await agents.setEnv({ CLAUDE_PATH: shim });
    const agent = await agents.create({ settings: ALLOW_BASH });
    await agents.complete(agent, 'remember the heron');

    const long = agents.longTool(agent);
    const run = await agents.send(agent, long.prompt);
    const toolPid = await long.started();
    const ledger = `${box.paths.run}/agent-processes.json`;
    const listed = () => Object.keys(JSON.parse(fs.readFileSync(ledger, 'utf8')).processes).map(Number);
    const cli = await agents.pid(agent);
    await waitFor('the tool to be on record', () => listed().some((pid) => isBelow(toolPid, pid) && pid !== cli));
    signal(cli, 'SIGKILL');
    assertFailed(await agents.ended(run), 'cli-crashed', /SIGKILL[^]*a warning at the start/);
    assert.equal(isAlive(toolPid), false);
    assert.match((await agents.complete(agent, 'go on')).request, /remember the heron/);
  });

  itOnUnix('names the setting when the CLI is missing, too old or no Claude Code', async () => {
    const agent = await agents.create();
    const cases = [
      ['cli-not-found', undefined],
      ['cli-too-old', 'echo "2.1.59 (Claude Code)"'],
      ['cli-broken', 'echo "command not found: node" >&2'],
    ];
    for (const [code, script] of cases) {
      const file = `${box.folder(code)}/claude`;
      if (script) fs.writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
      await agents.setEnv({ CLAUDE_PATH: file });
      assertFailed(await agents.run(agent, 'hello'), code, /hailtree\.claudePath.*CLAUDE_PATH/);
    }
  });

  it('notes a long silence, and ends a run that stays silent', async () => {
    const agent = await agents.create();
    await agents.complete(agent, 'warm');
    Object.assign(inside.timings, { silence: 200, stall: 1500 });
    const run = await agents.run(agent, '<<wait 80000>>');
    assertFailed(run, 'stalled', /silent for/);
    assert.match(agents.events(run).find(({ type }) => type === 'notice').text, /Stop ends the run/);
  });

  it('stops an idle process, and resumes the session with the next message', async () => {
    inside.timings.idle = 100;
    const agent = await agents.create();
    const first = await agents.complete(agent, 'remember the otter');
    await waitFor('the process to end', async () => !(await agents.pid(agent)));
    const second = await agents.complete(agent, 'and now?');
    assert.equal(second.sessionId, first.sessionId);
    assert.match(second.request, /remember the otter/);
  });

  it("records each run's own tokens and cost", async () => {
    const agent = await agents.create();
    const runs = [];
    for (const turn of [1, 2, 3]) runs.push(await agents.complete(agent, `${turn} <<usage 1000 200 30 4000>>`));
    assert.ok(runs[0].costUsd > 0);
    for (const { tokens, costUsd } of runs) {
      assert.deepEqual(tokens, { input: 1000, output: 200, cacheCreation: 30, cacheRead: 4000 });
      assert.equal(costUsd, runs[0].costUsd);
    }
    assert.equal((await agents.get(agent)).spentTodayUsd.toFixed(6), (runs[0].costUsd * 3).toFixed(6));
  });

  it('ends a run at its own budget, which does not outlast it', async () => {
    const agent = await agents.create({ settings: ALLOW_BASH });
    const prompt = `<<usage 100000 1000>>${bash('true')}<<then>>${bash('touch too-far')}`;
    assertFailed(await agents.run(agent, prompt, { maxBudgetUsd: 0.01 }), 'budget', /\$0\.01/);
    assert.equal(fs.existsSync(`${agent.cwd}/too-far`), false);
    await agents.complete(agent, `again ${prompt}`);
  });

  it('refuses quickly what is over a limit, and names the limit', async () => {
    const agent = await agents.create();
    const huge = box.write('huge.bin', '');
    fs.truncateSync(huge, 25 * 1024 * 1024 + 1);
    const small = { name: 'a.txt', base64: 'YQ==' };
    await refuses(agents.send(agent, 'x'.repeat(2 * 1024 * 1024 + 1)), 'too-large', /2 MB/);
    await refuses(agents.send(agent, 'x', { attachments: [{ path: huge }] }), 'too-large', /huge\.bin.*25 MB/);
    await refuses(agents.send(agent, 'x', { attachments: Array(11).fill(small) }), 'too-large', /10/);
    await refuses(agents.send(agent, ' \n'), 'empty-message');
    await refuses(agents.call('agent/compact', agent), 'no-conversation');

    await agents.streaming(await agents.send(agent, ENDLESS));
    await Promise.all(Array.from({ length: 100 }, (_, n) => agents.send(agent, `message ${n}`)));
    await refuses(agents.send(agent, 'one more'), 'queue-full', /100 queued/);
    assert.equal((await agents.call('agent/stop', agent)).length, 101);
  });

  it('acknowledges nothing on a full disk, and loses nothing of a run that ends meanwhile', async () => {
    const agent = await agents.create({ settings: ALLOW_BASH });
    const long = agents.longTool(agent);
    const running = await agents.send(agent, `${long.prompt}<<then>><<long 200000>>`);
    await long.started();
    const { database } = inside;
    database.exec(`VACUUM; PRAGMA max_page_count = 1`);
    try {
      await refuses(agents.send(agent, 'x'.repeat(200_000)), 'disk-full', /Free some space/);
      long.release();
      assert.equal((await agents.ended(running)).status, 'completed');
    } finally {
      database.exec('PRAGMA max_page_count = 1000000');
    }
    await agents.complete(agent, 'there is room again');
    const rows = database.prepare('SELECT status, length(text) AS length FROM agent_runs WHERE agent = ?');
    const stored = rows.all(agent.name).map(({ status, length }) => `${status} ${length}`);
    assert.deepEqual(stored, ['completed 200000', 'completed 2']);
  });
});

/** Whether `pid` is `ancestor` or descends from it. */
function isBelow(pid, ancestor) {
  return pid === ancestor || descendantsOf(ancestor).includes(pid);
}
