import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { resumeCommand } from '../../src/claude/resume-command';
import { endProcess } from '../../src/sessions/end';
import { listSessions } from '../../src/sessions/list';
import { readMarks } from '../../src/sessions/marks';
import { processStart } from '../../src/sessions/processes';
import { tool } from '../support/mock-api';
import { isAlive } from '../support/processes';
import { useSandbox } from '../support/sandbox';
import { needsTmux, startClaude } from '../support/terminal';
import { eventually, waitFor } from '../support/wait';

async function killRunner(box) {
  const pid = box.runnerPid();
  process.kill(pid, 'SIGKILL');
  await waitFor('the runner to end', () => !isAlive(pid));
}

describe('unread marks and snooze', () => {
  needsTmux();
  const box = useSandbox();
  let pane;
  const look = async (options = {}) =>
    (await listSessions({ env: box.env, configDirs: [box.configDir], ...options }))[0];
  const until = (what, check) => waitFor(what, async () => [await look()].find(check));
  const answer = async (text) => {
    await pane.submit(`<<say ${text}>>`);
    return until('the answer', ({ reason, preview }) => reason === 'finished' && preview === text);
  };
  const waitOf = ({ sessionId, since }) => ({ sessionId, since });
  before(async () => (pane = await startClaude(box)));

  it('has a session unread that finished with no runner up, also once it has gone quiet', async () => {
    await answer('one');
    assert.equal((await box.json(['list']))[0].unread, true);
    assert.equal(box.runnerPid(), undefined);
    const quiet = await look({ quietMs: 0 });
    assert.deepEqual([quiet.state, quiet.unread], ['idle', true]);
  });

  it('keeps a read mark through a crash, but not for the next answer', async () => {
    const first = await look();
    await (await box.connect()).call('attention/read', { waits: [waitOf(first)] });
    await killRunner(box);
    assert.equal((await look()).unread, false);
    await box.connect();
    assert.equal((await look()).unread, false);

    await killRunner(box);
    const second = await answer('two');
    const client = await box.connect();
    await client.call('attention/read', { waits: [waitOf(first)] });
    assert.equal((await look()).unread, true);
    for (const read of [second, first]) await client.call('attention/read', { waits: [waitOf(read)] });
    assert.equal((await look()).unread, false);
  });

  it('clears the mark on a new prompt, and snoozes one wait only', async () => {
    assert.equal((await answer('three')).unread, true);
    await pane.submit(`${tool('Bash', { command: 'touch a' })}<<then>>${tool('Bash', { command: 'touch b' })}`);
    const blocked = await until('a prompt', ({ reason }) => reason === 'permission');
    assert.equal(blocked.unread, false);

    const client = await box.connect();
    for (const snoozed of [true, false, true]) {
      await client.call('attention/snooze', { ...waitOf(blocked), snoozed });
      assert.equal((await look()).snoozed, snoozed);
    }
    await killRunner(box);
    await box.connect();
    assert.equal((await look()).snoozed, true);

    await pane.pressUntil('Enter', () => fs.existsSync(path.join(blocked.cwd, 'a')));
    const next = await until(
      'the next prompt',
      ({ reason, preview }) => reason === 'permission' && preview.endsWith('touch b'),
    );
    assert.equal(next.snoozed, false);
  });
});

describe("the runner's part in attention", () => {
  const box = useSandbox();
  const since = '2026-01-01T12:00:00.000Z';
  const open = async (name, state = {}) => {
    const client = await box.connect('editor');
    const report = (changes) =>
      client.call('attention/window', { name, focused: false, active: false, pids: [], ...changes });
    await report(state);
    return { client, report };
  };
  const heard = (client, event) => {
    const payloads = [];
    client.on(event, (payload) => payloads.push(payload));
    return payloads;
  };

  it('starts over from a damaged file of marks, and keeps it small', async () => {
    box.write(box.paths.marks, '{"version":1,"read":{"a');
    const client = await box.connect();
    await client.call('attention/read', {
      waits: Array.from({ length: 1500 }, (_, n) => ({ sessionId: `s${n}`, since })),
    });
    const ids = Object.keys(readMarks(box.paths.marks).read);
    assert.deepEqual([ids.length, ids.at(-1)], [1000, 's1499']);
  });

  it("takes an id that is also an object's property for just an id", async () => {
    const client = await box.connect();
    const ids = ['__proto__', 'constructor'];
    for (const sessionId of ids) await client.call('attention/read', { waits: [{ sessionId, since }] });
    assert.deepEqual(Object.keys(readMarks(box.paths.marks).read).slice(-2), ids);
  });

  it('names what is wrong with a mark', async () => {
    const call = (await box.connect()).call('attention/read', { waits: [{ sessionId: 's', since: 'today' }] });
    await assert.rejects(call, { code: 'bad-request', message: /waits\.0\.since/ });
  });

  it('tells when the last window in use was left or closed', async () => {
    const watcher = await box.connect('discord');
    const presence = async () => (await watcher.call('attention/presence')).inactiveSince;
    const events = heard(watcher, 'attention/presence');
    assert.ok(Date.parse(await presence()) <= Date.now());

    const inUse = { focused: true, active: true };
    const [first, second] = [await open('first', inUse), await open('second', inUse)];
    await first.report({ focused: true });
    assert.equal(await presence(), null);
    const closedAt = Date.now();
    second.client.dispose();
    const leftAt = await waitFor('absence', presence);
    assert.ok(Date.parse(leftAt) >= closedAt);
    await first.report({});
    assert.equal(await presence(), leftAt);
    assert.deepEqual(events, [{ inactiveSince: null }, { inactiveSince: leftAt }]);
  });

  it('has the window that holds the nearest process show it', async () => {
    const [outer, inner] = [await open('outer', { pids: [10] }), await open('inner', { pids: [20, 21] })];
    const reveals = heard(inner.client, 'attention/reveal');
    const reveal = (pids) => outer.client.call('attention/reveal', { pids, sessionId: null });
    assert.deepEqual(await reveal([30, 21, 10]), { window: 'inner' });
    await eventually(() => assert.deepEqual(reveals, [{ pid: 21, sessionId: null }]));
    assert.equal(await reveal([30]), null);
  });

  it("publishes which session is which agent's", async () => {
    const client = await box.connect();
    await client.call('agent/create', { name: 'reviewer' });
    const { runId } = await client.call('run/send', { agent: 'reviewer', prompt: 'Hello' });
    const sessionId = await waitFor('a session', async () => (await client.call('run/get', { runId })).sessionId);
    const agents = () => ({ ...readMarks(box.paths.marks).agents });
    await eventually(() => assert.deepEqual(agents(), { [sessionId]: 'reviewer' }));
    await client.call('agent/delete', { name: 'reviewer' });
    await eventually(() => assert.deepEqual(agents(), {}));
  });
});

describe("a session's row actions", () => {
  const box = useSandbox();

  it('gives a resume command that a shell takes as it is meant', async function () {
    if (process.platform === 'win32') this.skip();
    const bin = path.dirname(
      box.program('echoing/claude', '#!/bin/sh\nprintf "%s\\n" "$PWD" "$CLAUDE_CONFIG_DIR" "$*"'),
    );
    const sessionId = '0b5c7c1e-1111-4222-8333-444455556666';
    const odd = box.folder('it\'s "$HOME" `id` \\ !* 日本\\');
    const line = resumeCommand({ sessionId, cwd: odd, configDir: odd }, box.env);
    const { stdout } = await box.spawn('/bin/sh', ['-c', line], { env: { PATH: bin } }).done;
    assert.equal(stdout, `${odd}\n${odd}\n--resume ${sessionId}\n`);
  });

  it('signals a process only while its pid is still that process', async function () {
    if (process.platform === 'win32') this.skip();
    const stubborn = 'process.on("SIGTERM", () => {}); setInterval(() => {}, 1000); console.log("up")';
    const child = box.spawn(process.execPath, ['-e', stubborn]);
    await waitFor('the process', () => child.output.stdout);
    const own = { pid: child.pid, procStart: await processStart(child.pid) };

    assert.equal(await endProcess({ ...own, procStart: '1' }, 'SIGKILL'), 'gone');
    await assert.rejects(endProcess({ ...own, procStart: null }, 'SIGKILL'), { code: 'end-failed' });
    assert.equal(await endProcess(own, 'SIGTERM', 200), 'running');
    assert.equal(await endProcess(own, 'SIGKILL'), 'ended');
    assert.equal(await endProcess(own, 'SIGKILL'), 'gone');
  });
});
