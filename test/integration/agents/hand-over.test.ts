import assert from 'node:assert/strict';
import fs from 'node:fs';
import { isAlive } from '../../support/processes';
import { needsTmux, startClaude } from '../../support/terminal';
import { waitFor } from '../../support/wait';
import { refuses, useAgents } from './support';

describe('handing a conversation over', () => {
  needsTmux();
  const { box, agents } = useAgents();

  async function exit(pane) {
    await pane.submit('/exit');
    await waitFor('the session to end', () => !isAlive(pane.pid));
  }

  it('refuses a live session and forks it, and asks for a folder when its own is gone', async () => {
    const cwd = box.folder('short-lived');
    const pane = await startClaude(box, { cwd });
    await pane.submit('remember the ibis <<say noted it>>');
    await waitFor('the answer on disk', async () => (await box.json(['list']))[0].reason === 'finished');
    const fromSession = pane.registry().sessionId;

    await refuses(agents.create({ fromSession }), 'session-live', /Fork it/);
    const fork = await agents.complete(await agents.create({ fromSession, fork: true }), 'in the fork');
    assert.notEqual(fork.sessionId, fromSession);
    assert.match(fork.request, /remember the ibis/);

    await exit(pane);
    fs.rmSync(cwd, { recursive: true });
    await refuses(agents.create({ fromSession }), 'folder-gone', /choose another folder/);
    const moved = await agents.complete(await agents.create({ fromSession, folder: box.folder('new') }), 'moved');
    assert.equal(moved.sessionId, fromSession);
    assert.match(moved.request, /remember the ibis/);
    assert.doesNotMatch(moved.request, /in the fork/);
  });

  it('holds messages while a terminal has the session, also one that nobody announced, and then knows all', async () => {
    // The agent's CLI writes the same file, and could undo a trust that is given while it runs.
    box.trust(box.folder('shared'));
    const agent = await agents.create({ folder: box.folder('shared') });
    const { sessionId } = await agents.complete(agent, 'said to the agent');
    const pane = await startClaude(box, { cwd: agent.cwd, args: ['--resume', sessionId] });
    await pane.waitForStatus('idle');
    const waiting = await agents.send(agent, 'sent meanwhile');
    await agents.held(agent, /open in another Claude Code/);
    await refuses(agents.call('agent/delete', agent), 'session-live');

    await pane.submit('said in the terminal <<say heard it>>');
    await pane.waitForText(/^\W+heard it/m);
    await exit(pane);
    assert.equal((await agents.ended(waiting)).status, 'completed');
    const { body } = box.api.requests.findLast(({ prompt }) => prompt.includes('sent meanwhile'));
    assert.match(JSON.stringify(body.messages), /said to the agent.*said in the terminal.*sent meanwhile/);
  });
});
