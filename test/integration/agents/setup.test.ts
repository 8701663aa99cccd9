import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { isAlive } from '../../support/processes';
import { waitFor } from '../../support/wait';
import { assertFailed, itOnUnix, read, refuses, useAgents } from './support';

const UNTIL_RELEASED = 'echo $$ > pid; until [ -e go ]; do sleep 0.1; done';

describe("a worktree's set-up", () => {
  const { box, agents } = useAgents();
  let [folder, count] = ['', 0];
  beforeEach(() => {
    folder = box.repo(`project ${++count}`);
  });
  const create = (setup?) => agents.create({ folder, worktree: true, setup });
  const log = async (agent) => (await agents.call('setup/log', agent)).output;
  const ready = (agent) => waitFor('the set-up to succeed', async () => (await agents.get(agent)).setup === null);
  const running = (agent) => waitFor('its pid', () => Number(fs.readFileSync(path.join(agent.cwd, 'pid'), 'utf8')));

  itOnUnix('streams its output while messages wait, and is remembered for the repository', async () => {
    const streamed = [];
    agents.client.on('setup/output', ({ text }) => streamed.push(text));
    assert.equal((await agents.call('setup/remembered', { folder })).command, null);
    const command = `printf '\\033[32mfirst\\033[0m\\r'; ${UNTIL_RELEASED}; echo "$HAILTREE_REPOSITORY" | tee made.txt >&2`;
    const agent = await create(command);
    const sent = await (await agents.as('editor')).send(agent, read(path.join(agent.cwd, 'made.txt')));
    await waitFor('its first line', () => streamed.join('') === 'first\n');
    const { state, heldBecause, queued } = await agents.get(agent);
    assert.deepEqual([state, heldBecause, queued], ['held', 'Its worktree is being set up.', 1]);
    await refuses(agents.call('setup/retry', agent), 'agent-busy', /being set up/);

    box.write(path.join(agent.cwd, 'go'), '');
    await agents.ended(sent);
    assert.ok(
      agents
        .events(sent)
        .find(({ type }) => type === 'tool-result')
        .output.includes(folder),
    );
    assert.deepEqual([streamed.join(''), await log(agent)], Array(2).fill(`first\n${folder}\n`));
    assert.equal((await agents.call('setup/remembered', { folder: agent.cwd })).command, command);
    const next = await create();
    assert.equal(next.setup.command, command);
    await agents.call('setup/skip', next);
  });

  itOnUnix('says that it has failed, also after a restart, and can be retried with another command', async () => {
    const agent = await create('echo no such package >&2; exit 3');
    const waiting = await (await agents.as('editor')).send(agent, 'when it is ready');
    await agents.held(agent, /exited with code 3\. Messages wait until it is retried or skipped/);
    const row = (await agents.call('session/list')).find((each) => each.agent === agent.name);
    assert.deepEqual([row.reason, row.blocked], ['error', true]);
    assertFailed(await agents.run(agent, 'a command does not wait'), 'setup-failed', /code 3/);

    await agents.killRunner();
    await agents.held(agent, /exited with code 3/);
    assert.equal(await log(agent), 'no such package\n');
    await agents.call('setup/retry', { name: agent.name, command: 'echo mended' });
    assert.equal((await agents.ended(waiting)).status, 'completed');
    assert.equal(await log(agent), 'mended\n');
    assert.equal((await agents.call('setup/remembered', { folder })).command, 'echo mended');
    await refuses(agents.call('setup/retry', agent), 'no-setup');
  });

  itOnUnix('can be retried and skipped from Discord, but not chosen', async () => {
    const discord = await agents.as('discord');
    const agent = await create('test -e mended');
    await agents.held(agent, /code 1/);
    const refusal = /Choosing a set-up command is done in the editor or the shell/;
    await refuses(discord.call('setup/retry', { name: agent.name, command: 'id' }), 'not-from-discord', refusal);
    const another = { name: 'another', folder, worktree: true, setup: 'id' };
    await refuses(discord.call('agent/create', another), 'not-from-discord', refusal);
    box.write(path.join(agent.cwd, 'mended'), '');
    await discord.call('setup/retry', agent);
    await ready(agent);

    const skipped = await create();
    await discord.call('setup/skip', skipped);
    await agents.complete(skipped, 'without it');
    assert.equal((await agents.call('setup/remembered', { folder })).command, 'test -e mended');
  });

  itOnUnix('ends with a stop, a deletion or a crash, and is not repeated unasked', async () => {
    const [stopped, deleted, crashed] = [await create(UNTIL_RELEASED), await create(), await create()];
    const pids = await Promise.all([stopped, deleted, crashed].map(running));
    await agents.call('agent/stop', stopped);
    await agents.held(stopped, /was stopped/);
    await agents.call('agent/delete', deleted);
    assert.deepEqual(pids.map(isAlive), [false, false, true]);
    await agents.killRunner();
    await agents.held(crashed, /cut short by the end of the runner/);
    assert.equal(isAlive(pids[2]), false);
  });

  itOnUnix('keeps only the end of a long output, and does not wait for what it leaves running', async () => {
    const agent = await create('sleep 600 & echo $! > pid; seq 200000');
    const pid = await running(agent);
    box.adopt(pid);
    await ready(agent);
    const output = await log(agent);
    assert.deepEqual([output.length, output.endsWith('200000\n'), isAlive(pid)], [64 * 1024, true, true]);
  });
});
