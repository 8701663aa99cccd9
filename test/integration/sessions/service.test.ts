import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Disposables } from '../../../src/base/disposable';
import { followSessions } from '../../../src/client/sessions';
import { readMarks } from '../../../src/sessions/marks';
import { signal } from '../../support/processes';
import { useSandbox } from '../../support/sandbox';
import { AT_PERMISSION, needsProc, record, stageSession } from '../../support/staged-session';
import { eventually, waitFor } from '../../support/wait';
import { Agents } from '../agents/support';

const { prompt, answer, call } = record;

describe("the runner's sessions", () => {
  needsProc();
  const box = useSandbox({ each: true });

  async function watch(wish = {}) {
    const client = await box.connect('editor');
    const view = { client, sessions: undefined, deltas: [] };
    client.on('session/changed', (delta) => view.deltas.push(delta));
    await followSessions(client, wish, (sessions) => (view.sessions = sessions), new Disposables());
    return view;
  }
  const row = (view, what, test) => waitFor(what, () => view.sessions.find(test));

  /** How many folders the runner's process has the kernel watch. */
  function watchedFolders() {
    const folder = `/proc/${box.runnerPid()}/fdinfo`;
    return fs.readdirSync(folder).flatMap((fd) => fs.readFileSync(`${folder}/${fd}`, 'utf8').match(/^inotify /gm) ?? [])
      .length;
  }

  it('come as `hailtree list` has them, and then only as far as they change', async () => {
    const [one, other] = ['One', 'Other'].map((title) =>
      stageSession(box, { records: [prompt(title), answer('Done')] }),
    );
    const view = await watch();
    assert.deepEqual(view.sessions, await box.json(['list']));

    other.append(call('Bash', { command: 'make' }));
    other.register(AT_PERMISSION);
    await row(view, 'the prompt', ({ reason }) => reason === 'permission');
    assert.deepEqual(view.sessions, await box.json(['list']));
    assert.deepEqual([...new Set(view.deltas.flatMap(({ changed }) => changed.map(({ title }) => title)))], ['Other']);

    await one.kill();
    fs.rmSync(one.entryFile);
    await eventually(() => assert.deepEqual(view.deltas.at(-1), { changed: [], gone: [`local/${one.sessionId}`] }));
    assert.equal(view.sessions.length, 1);
  });

  it('keep their key in another process, and share it with none', async () => {
    const first = stageSession(box, { records: [prompt('Hello'), answer('Done')] });
    const view = await watch();
    const [{ key }] = view.sessions;
    await waitFor(
      'the clock to tell the starts apart',
      () => Date.now() > JSON.parse(fs.readFileSync(first.entryFile, 'utf8')).startedAt + 20,
    );
    const second = stageSession(box, { entry: { sessionId: first.sessionId } });
    assert.notEqual((await row(view, 'the twin', ({ pid }) => pid === second.pid)).key, key);
    await first.kill();
    fs.rmSync(first.entryFile);
    await eventually(() =>
      assert.deepEqual(
        view.sessions.map((each) => [each.key, each.pid]),
        [[key, second.pid]],
      ),
    );
  });

  it('are shown to each client by its own folders and quiet time, and watched only while one asks', async () => {
    const work = box.folder('work');
    stageSession(box, { records: [prompt('Home'), answer('Done')] });
    stageSession(box, { records: [prompt('Work'), answer('Done')], configDir: work });
    const views = await Promise.all([watch(), watch({ quietMs: 1 }), watch({ configDirs: [work] })]);
    const shown = ({ sessions }) => sessions.flatMap(({ title, state }) => (title ? `${title} ${state}` : []));
    await eventually(() =>
      assert.deepEqual(views.map(shown), [['Home needs-input'], ['Home idle'], ['Work needs-input']]),
    );

    // One watch is for config.json, and lasts.
    assert.ok(watchedFolders() > 1);
    for (const { client } of views) client.dispose();
    await eventually(() => assert.equal(watchedFolders(), 1));
  });

  it('reach every client, however it names their folder and however often it asks', async () => {
    stageSession(box, { records: [prompt('Home'), answer('Done')] });
    const link = path.join(box.root, 'link');
    fs.symlinkSync(box.configDir, link);
    const client = await box.connect('editor');
    const twice = await Promise.all([1, 2].map(() => client.call('session/watch', { configDirs: [link] })));
    const titles = (sessions) => sessions.map(({ title }) => title);
    assert.deepEqual([...twice, (await watch()).sessions].map(titles), [['Home'], ['Home'], ['Home']]);
  });

  it('raise one notification among five windows, and carry a mark to all', async () => {
    const views = await Promise.all(Array.from({ length: 5 }, () => watch()));
    const notified = [];
    const alerts = { reasons: ['finished'], since: new Date().toISOString() };
    for (const [n, { client }] of views.entries()) {
      client.on('attention/notify', ({ keys }) => notified.push([n, keys.length]));
      await client.call('attention/window', { name: '', focused: n === 3, active: n === 3, pids: [], alerts });
    }
    const session = stageSession(box, { entry: { status: 'busy' } });
    session.append(prompt('Hello'), answer('Done'));
    session.register({ status: 'idle' });
    await waitFor('a notification', () => notified.length > 0);
    await views[0].client.call('attention/read', { waits: views[0].sessions });
    for (const view of views) await row(view, 'the mark', ({ unread }) => !unread);
    assert.deepEqual(notified, [[3, 1]]);
  });

  it('are remembered through a crash, with those that were seen to end told from the rest', async () => {
    const [ended, left] = [stageSession(box), stageSession(box, { cwd: box.folder('left') })];
    stageSession(box, { entry: { entrypoint: 'sdk-cli' } });
    const view = await watch();
    await ended.kill();
    fs.rmSync(ended.entryFile);
    await waitFor('its end', async () => (await view.client.call('session/seen')).some(({ endedAt }) => endedAt));
    signal(box.runnerPid(), 'SIGKILL');
    await view.client.closed;

    const seen = await (await box.connect()).call('session/seen');
    assert.deepEqual(seen.map(({ sessionId, cwd, endedAt }) => [cwd, sessionId, endedAt !== null]).sort(), [
      [left.cwd, left.sessionId, false],
      [ended.cwd, ended.sessionId, true],
    ]);
  });

  it("hold an agent's result past its process and its runner, until it is read", async () => {
    const agents = await new Agents(box).connect();
    const agent = await agents.create({ folder: box.repo('shop') });
    const view = await watch();
    const { endedAt } = await agents.complete(agent, '<<say The result>>');
    const live = await row(view, 'the result', ({ pid, unread }) => pid && unread);
    assert.deepEqual([live.since, live.preview, live.branch], [endedAt, 'The result', 'main']);

    signal(live.pid, 'SIGTERM');
    const retired = await row(view, 'the row without a process', ({ pid }) => pid === null);
    for (const field of ['key', 'since', 'reason', 'unread', 'preview', 'repo', 'branch', 'agent', 'transcript']) {
      assert.equal(retired[field], live[field], field);
    }
    assert.deepEqual(
      view.deltas.flatMap(({ gone }) => gone),
      [],
    );

    // Neither a run without an answer nor a loan that nobody took up has shown it to anyone.
    const { name } = agent;
    await agents.call('agent/lend', { name });
    await agents.call('agent/stop', { name });
    await agents.ended(await agents.call('agent/compact', { name }));
    await agents.killRunner();
    const next = await watch();
    await row(next, 'the row without a process', ({ pid }) => pid === null);
    assert.deepEqual(next.sessions, [retired]);
    await next.client.call('attention/read', { waits: next.sessions });
    await eventually(() => assert.deepEqual(next.sessions, []));

    // However many marks come after it, it does not turn unread again.
    const waits = Array.from({ length: 1500 }, (_, n) => ({ sessionId: `s${n}`, since: endedAt }));
    await next.client.call('attention/read', { waits });
    assert.equal(readMarks(box.paths.marks).read[live.sessionId], endedAt);
  });
});
