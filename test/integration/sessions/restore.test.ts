import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { registryEntries } from '../../support/background';
import { isAlive, signal } from '../../support/processes';
import { useSandbox } from '../../support/sandbox';
import { needsProc } from '../../support/staged-session';
import { needsTmux, startClaude, tmux } from '../../support/terminal';
import { eventually, waitFor } from '../../support/wait';

describe('restoring lost sessions', () => {
  needsTmux();
  needsProc();
  const box = useSandbox({ each: true });

  /** A real session that has had a turn, and is named by its prompt. */
  async function start(title, options = {}) {
    const pane = await startClaude(box, options);
    await pane.submit(title);
    await pane.waitForText('● ok');
    await waitFor('its row', async () =>
      (await box.json(['list'], options)).some((row) => row.title === title && row.reason === 'finished'),
    );
    return pane;
  }
  const ended = (...panes) => waitFor('the sessions to end', () => !panes.some(({ pid }) => isAlive(pid)));
  async function leave(pane) {
    await waitFor('Ctrl+D to end it', () => (pane.keys('C-d'), !isAlive(pane.pid)));
  }
  const lost = async () => (await box.json(['restore', '--dry-run'])).map(({ title }) => title).sort();
  async function watch(count) {
    const runner = await box.connect();
    await runner.call('session/watch');
    await waitFor('the sessions to be seen', async () => (await runner.call('session/seen')).length === count);
    return runner;
  }
  function adoptTmux() {
    box.adopt(Number(tmux(box, ['display', '-p', '#{pid}'])));
    return tmux(box, ['list-panes', '-st', 'hailtree', '-F', '#{pane_pid}']).trim().split('\n').map(Number);
  }

  it('brings each back once, in its folder and account, with no runner at the time of the loss', async () => {
    const work = box.folder('home/work account');
    const cwd = box.folder('odd #{pid} folder;');
    const link = path.join(box.root, 'link');
    fs.symlinkSync(cwd, link);
    box.trust(cwd);
    fs.copyFileSync(path.join(box.configDir, '.claude.json'), path.join(work, '.claude.json'));
    await box.json(['account', 'add', work]);
    await box.json(['hook', 'install']);
    await box.json(['runner', 'stop']);
    const panes = [
      await start('killed'),
      await start('signalled #S;', { cwd: link, env: { CLAUDE_CONFIG_DIR: work } }),
    ];
    const [left, fresh] = [await start('left'), await startClaude(box)];
    await leave(left);
    signal(panes[0].pid, 'SIGKILL');
    signal(Number(tmux(box, ['display', '-p', '#{pid}'])), 'SIGKILL');
    await ended(...panes, fresh);

    const listed = await box.json(['restore', '--dry-run']);
    assert.deepEqual(listed.map(({ title, cwd }) => [title, cwd]).sort(), [
      ['killed', box.folder('project')],
      ['signalled #S;', cwd],
    ]);
    const unasked = await box.hailtree(['restore']);
    assert.deepEqual([unasked.code, /Add --yes/.test(unasked.stderr)], [2, true]);
    const { stdout } = await box.hailtree(['restore', '--yes']);
    const pids = adoptTmux();
    assert.match(stdout, /tmux attach -t hailtree/);
    const rows = await box.json(['list']);
    const facts = ({ sessionId, cwd, title }) => [title, sessionId, cwd];
    assert.deepEqual(rows.map(facts).sort(), listed.map(facts).sort());
    assert.deepEqual(rows.map(({ configDir }) => configDir).sort(), [box.configDir, work].sort());
    assert.deepEqual(await lost(), []);

    for (const pid of pids) signal(pid, 'SIGKILL');
    await eventually(async () => assert.deepEqual(await lost(), ['killed', 'signalled #S;']));
    await box.json(['restore', '--dismiss', listed.find(({ title }) => title === 'killed').sessionId.slice(0, 8)]);
    assert.deepEqual(await lost(), ['signalled #S;']);
  });

  it('leaves out a pane that was closed, a session that became an agent, and one that was resumed and left', async () => {
    await box.json(['hook', 'install']);
    const [closed, adopted, crashed] = [await start('closed'), await start('adopted'), await start('crashed')];
    await watch(3);
    const { sessionId } = crashed.registry();
    tmux(box, ['kill-pane', '-t', closed.id]);
    await box.json(['reply', adopted.registry().sessionId, 'go on', '--as-agent', 'heir', '--trust']);
    signal(crashed.pid, 'SIGKILL');
    await ended(closed, adopted, crashed);
    await eventually(async () => assert.deepEqual(await lost(), ['crashed']));

    const resumed = await startClaude(box, { args: ['--resume', sessionId] });
    await resumed.waitForStatus('idle');
    assert.deepEqual(await lost(), []);
    await leave(resumed);
    assert.ok(registryEntries(box).some(({ pid }) => pid === crashed.pid));
    assert.deepEqual(await lost(), []);
  });

  it('knows a shutdown without the hook, by the runner that went with it', async () => {
    const [exited, shutDown] = [await start('exited'), await start('shut down')];
    const runner = await watch(2);
    await exited.submit('/exit');
    await ended(exited);
    signal(box.runnerPid(), 'SIGTERM');
    signal(shutDown.pid, 'SIGTERM');
    await Promise.all([runner.closed, ended(shutDown)]);
    assert.deepEqual(await lost(), ['shut down']);

    const [first, second] = [await box.connect('editor'), await box.connect('editor')];
    const offers = await Promise.all([first.call('restore/offer'), second.call('restore/offer')]);
    assert.deepEqual([offers.flat().length, await lost()], [1, ['shut down']]);
  });

  it("takes a runner's crash for no loss of a session that outlived it", async () => {
    const survivor = await start('survivor');
    const runner = await watch(1);
    signal(box.runnerPid(), 'SIGKILL');
    await runner.closed;
    await box.connect();
    await leave(survivor);
    assert.deepEqual(await lost(), []);
  });

  it('keeps on the list what cannot start, and says why', async () => {
    const cwd = box.folder('doomed');
    const panes = [await start('homeless', { cwd }), await start('broken')];
    for (const { pid } of panes) signal(pid, 'SIGKILL');
    await ended(...panes);
    fs.rmSync(cwd, { recursive: true });
    const { code, stderr } = await box.hailtree(['restore', '--yes'], {
      env: { CLAUDE_PATH: box.program('broken', '#!/bin/sh\nexit 1\n') },
    });
    assert.equal(code, 1);
    assert.match(stderr, /Its folder is gone/);
    assert.match(stderr, /ended as soon as it had started/);
    assert.deepEqual(await lost(), ['broken', 'homeless']);
    assert.match((await box.hailtree(['restore', 'ffffffff'])).stderr, /No lost session has the id/);
  });
});
