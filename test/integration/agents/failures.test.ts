import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { connect } from '../../../src/api/client';
import { descendantsOf, isAlive, signal } from '../../support/processes';
import { waitFor } from '../../support/wait';
import { Agents, ALLOW_BASH, assertFailed, bash, itOnUnix, refuses, SUBSCRIPTION, useAgentsInProcess } from './support';

const NO_RETRIES = { CLAUDE_CODE_MAX_RETRIES: '0' };

describe("an agent's failures and limits", () => {
  const { box, agents, inside } = useAgentsInProcess();
  const callsFor = (prompt) => box.api.requests.filter((request) => request.prompt.includes(prompt)).length;

  /** A CLI that tells its version, and runs `script` in place of a session. */
  const scriptedCli = (name, script) =>
    box.program(`${name}/claude`, `#!/bin/sh\n[ "$1" = --print ] && ${script}\nexec '${box.env.CLAUDE_PATH}' "$@"\n`);

  it('says how to sign in', async () => {
    const agent = await agents.create();
    await agents.setEnv({ ANTHROPIC_API_KEY: undefined });
    assertFailed(await agents.run(agent, 'hello'), 'not-signed-in', /claude auth login/);
  });

  it('shows a retry that then works, and gives up on a bad key at the second refusal', async () => {
    const agent = await agents.create();
    const retried = await agents.complete(agent, '<<error 529 1>><<say at last>>');
    assert.equal(retried.text, 'at last');
    assert.match(agents.events(retried).find(({ kind }) => kind === 'retry').text, /overloaded\. Retry 1 of/);
    assert.equal((await agents.complete(agent, '<<error 401 1>><<say renewed>>')).text, 'renewed');
    assertFailed(await agents.run(agent, '<<error 401>>'), 'bad-key', /ANTHROPIC_API_KEY/);
    assert.ok(callsFor('<<error 401>>') <= 3);
  });

  it('names each failure of the API', async () => {
    const agent = await agents.create();
    await agents.setEnv(NO_RETRIES);
    assertFailed(await agents.run(agent, '<<error 429>>'), 'rate-limit', /Wait a minute/);
    assertFailed(await agents.run(agent, '<<error 529>>'), 'overloaded', /another model/);
    assertFailed(await agents.run(agent, '<<error 500>>'), 'api-error', /send the message again/);
    assertFailed(await agents.run(agent, '<<error 403>>'), 'api-error', /refused the request/);
    const { events } = await agents.call('agent/watch', agent);
    assert.equal(events.findLast(({ type }) => type === 'run-end').run.status, 'failed');
  });

  it('shows no dollars on a subscription, and holds the queue at its usage limit', async () => {
    await agents.setEnv({ ...SUBSCRIPTION, ...NO_RETRIES });
    const agent = await agents.create();
    const first = await agents.complete(agent, 'first');
    assert.deepEqual([first.costUsd, first.tokens.output], [null, 20]);

    const resetsAt = Math.ceil(Date.now() / 1000) + 3600;
    assertFailed(await agents.run(agent, `<<limit ${resetsAt}>>`), 'usage-limit', /resets (at|on) /);
    await agents.held(agent, /usage limit is reached/);
  });

  itOnUnix("tells a crash with the CLI's last words, and ends the tool that it left", async () => {
    const script = `#!/bin/sh\n[ "$1" = --version ] || echo "a warning at the start" >&2\nexec "${box.env.CLAUDE_PATH}" "$@"\n`;
    const shim = box.program('shim/claude', script);
    await agents.setEnv({ CLAUDE_PATH: shim });
    const agent = await agents.create({ settings: ALLOW_BASH });
    const { sessionId } = await agents.complete(agent, 'remember the heron');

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
    const next = await agents.complete(agent, 'go on');
    assert.match(next.request, /remember the heron/);
    assert.equal(next.sessionId, sessionId);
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

  itOnUnix(
    "holds an editor's message for a CLI that dies as it starts, until that editor's settings are mended",
    async () => {
      const CLAUDE_PATH = scriptedCli('dying', 'echo half installed >&2 && exit 3');
      const client = await connect({
        surface: 'editor',
        env: { ...box.env, CLAUDE_PATH },
        configDirs: [box.configDir],
      });
      box.defer(() => client.dispose());
      const [agent, editor] = [await agents.create(), new Agents(box).use(client)];
      const queued = await editor.send(agent, 'after the setting');
      const reason = /exited with code 3 as it started[^]*half installed/;
      await agents.held(agent, reason);
      await agents.setEnv({ CLAUDE_PATH });
      assertFailed(await agents.run(agent, 'waited for'), 'cli-crashed', reason);

      await agents.setEnv({});
      await agents.complete(agent, 'with sound settings');
      await agents.held(agent, reason);
      await editor.setEnv({});
      assert.equal((await agents.ended(queued)).status, 'completed');
    },
  );

  itOnUnix('ends a CLI that hangs as it starts on Stop', async () => {
    const pidFile = path.join(box.root, 'slow.pid');
    await agents.setEnv({ CLAUDE_PATH: scriptedCli('slow', `echo $$ > '${pidFile}' && exec sleep 600`) });
    const agent = await agents.create();
    await agents.send(agent, 'never sent');
    const pid = await waitFor('its process', () => Number(fs.readFileSync(pidFile, 'utf8')));
    box.adopt(pid);
    await agents.call('agent/stop', agent);
    await waitFor('that to end', () => !isAlive(pid));
  });

  it('ends a run at its own budget', async () => {
    const agent = await agents.create({ settings: ALLOW_BASH });
    const prompt = `<<usage 100000 1000>>${bash('true')}<<then>>${bash('touch too-far')}`;
    assertFailed(await agents.run(agent, prompt, { maxBudgetUsd: 0.01 }), 'budget', /\$0\.01/);
    assert.equal(fs.existsSync(`${agent.cwd}/too-far`), false);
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
