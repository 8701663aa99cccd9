import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { tool } from '../../support/mock-api';
import { signal } from '../../support/processes';
import { CLI } from '../../support/project';
import { useSandbox } from '../../support/sandbox';
import { AT_PERMISSION, needsProc, record, stageSession, stageTranscript } from '../../support/staged-session';
import { waitFor } from '../../support/wait';

describe('sessions in the shell', () => {
  needsProc();
  const box = useSandbox({ each: true });
  const TURN = [record.prompt('Count'), record.answer('Seven')];
  const finished = (options = {}) => stageSession(box, { records: TURN, ...options });
  const working = () => stageSession(box, { records: [record.prompt('Build')], entry: { status: 'busy' } });
  /** Starts `wait`, and returns once the runner has it as a client. */
  async function startWait(...args) {
    const runner = await box.connect();
    const { clients } = await runner.call('runner/status');
    const waiting = box.startHailtree(['wait', ...args]);
    await waitFor('it to connect', async () => (await runner.call('runner/status')).clients > clients);
    return waiting;
  }

  describe('status', () => {
    it('is empty until something waits, and starts no runner', async () => {
      working();
      stageSession(box, { entry: { ...AT_PERMISSION, entrypoint: 'sdk-cli' } });
      assert.deepEqual(await box.hailtree(['status']), { code: 0, stdout: '', stderr: '' });
      finished();
      stageSession(box, { entry: AT_PERMISSION, records: [record.call('Bash', { command: 'ls' })] });
      assert.equal((await box.hailtree(['status'])).stdout, '1 blocked · 1 unread · 1 working\n');
      assert.deepEqual(
        [await box.json(['status']), box.runnerPid()],
        [{ blocked: 1, unread: 1, working: 1 }, undefined],
      );
    });

    it('does not hang on a runner that has frozen', async () => {
      finished();
      await box.connect();
      signal(box.runnerPid(), 'SIGSTOP');
      assert.equal((await box.hailtree(['status'])).stdout, '1 unread\n');
      signal(box.runnerPid(), 'SIGCONT');
    });
  });

  describe('wait', () => {
    it('gives the row once the session has finished, also through a crash of the runner', async () => {
      const session = working();
      const timedOut = await box.hailtree(['wait', session.sessionId.slice(0, 8), '--timeout', '0.2', '--json']);
      assert.deepEqual([timedOut.code, timedOut.stdout], [1, '']);
      const waiting = await startWait(session.sessionId, '--json');
      const first = box.runnerPid();
      signal(first, 'SIGKILL');
      await waitFor('the next runner', () => ![first, undefined].includes(box.runnerPid()));
      session.append(record.answer('Built'));
      session.register({ status: 'idle' });
      const { reason, preview } = JSON.parse((await waiting.done).stdout);
      assert.deepEqual([reason, preview], ['finished', 'Built']);
    });

    it('waits with no target for any session to be blocked, and not for one that has finished', async () => {
      const session = working();
      finished();
      const waiting = await startWait();
      session.append(record.call('Bash', { command: 'ls' }));
      session.register(AT_PERMISSION);
      assert.equal(
        (await waiting.done).stdout,
        `${session.sessionId.slice(0, 8)}  “Build” in project: needs permission\n`,
      );
    });

    it('fails when the session ends', async () => {
      const session = working();
      const waiting = await startWait(session.sessionId);
      await session.kill();
      const { code, stderr } = await waiting.done;
      assert.deepEqual([code, /has ended/.test(stderr)], [1, true]);
    });

    it('follows an agent to its ask, and on to the end of its queue', async () => {
      await box.json(['agent', 'create', 'clerk']);
      assert.equal(await box.json(['wait', 'clerk']), null);
      await box.json(['run', 'clerk', tool('Bash', { command: 'touch x' }), '--detach']);
      await box.json(['run', 'clerk', '<<wait 300>><<say the last>>', '--detach']);
      assert.equal((await box.json(['wait', 'Clerk'])).reason, 'permission');
      await box.json(['answer', (await box.json(['asks']))[0].id, 'allow']);
      assert.equal((await box.json(['wait', 'clerk'])).preview, 'the last');
      assert.equal((await box.json(['status'])).unread, 1);
      assert.deepEqual(
        (await box.json(['show', 'clerk', '--limit', '1'])).map(({ role }) => role),
        ['user', 'assistant'],
      );
      assert.equal((await box.json(['status'])).unread, 0);
    });
  });

  describe('show', () => {
    it('prints a live conversation and marks it read, and a past one by the start of its id', async () => {
      const live = finished();
      assert.equal(
        (await box.hailtree(['show', live.sessionId.slice(0, 4).toUpperCase()])).stdout,
        '> Count\n\nSeven\n',
      );
      assert.equal((await box.json(['list']))[0].unread, false);

      const ids = ['1', '2'].map((last) => `abcdef0${last}-0000-4000-8000-000000000000`);
      for (const sessionId of ids)
        stageTranscript(box, box.home, [...TURN, record.prompt(sessionId), record.answer('Past')], { sessionId });
      assert.deepEqual(
        (await box.json(['show', 'abcdef02', '--limit', '1'])).map(({ text }) => text),
        [ids[1], 'Past'],
      );
      assert.match((await box.hailtree(['show', 'abcdef'])).stderr, /fits abcdef0.*Give more of the id/);
      assert.match((await box.hailtree(['show', 'nobody'])).stderr, /neither an agent's name nor/);
      const agent = await box.json(['agent', 'create', 'heir', '--from-session', 'abcdef01', '--trust']);
      assert.equal(agent.sessionId, ids[0]);
    });
  });

  describe('account', () => {
    const titles = async () => (await box.json(['list'])).map(({ title, reason }) => title ?? reason);

    it("makes another account's sessions readable, once, to every command", async () => {
      const configDir = box.folder('home/.claude-work');
      const { sessionId } = finished({ configDir });
      assert.deepEqual(await titles(), ['unknown']);
      fs.symlinkSync(configDir, path.join(box.home, 'link'));
      for (const typed of ['~/.claude-work/', 'link'])
        assert.deepEqual(await box.json(['account', 'add', typed]), [configDir]);
      assert.deepEqual([await titles(), await box.json(['account', 'list'])], [['Count'], [configDir]]);
      assert.equal((await box.json(['history']))[0].sessionId, sessionId);
      assert.equal((await box.json(['hook', 'install'])).accounts[0].installed, true);

      assert.deepEqual(await box.json(['account', 'remove', configDir]), []);
      assert.match((await box.hailtree(['account', 'remove', configDir])).stderr, /not among the accounts/);
    });

    it('refuses what is no config folder', async () => {
      for (const [folder, cause] of [
        ['missing', /does not exist/],
        ['.gitconfig', /is not a folder/],
        ['~', /Name .*\.claude\./],
      ]) {
        const { code, stderr } = await box.hailtree(['account', 'add', folder]);
        assert.deepEqual([code, cause.test(stderr)], [1, true], stderr);
      }
    });

    it('reads config.json as people save it, keeps their comments, and names a fault without losing the list', async () => {
      finished({ configDir: box.folder('home/work') });
      const text = '{\r\n  // Mine\r\n  "accounts": ["~/work",],\r\n}';
      for (const bytes of [`\ufeff${text}`, Buffer.from(`\ufeff${text}`, 'utf16le')]) {
        box.write(box.paths.config, bytes);
        assert.deepEqual(await titles(), ['Count']);
      }
      await box.json(['away', 'on']);
      assert.match(fs.readFileSync(box.paths.config, 'utf8'), /\/\/ Mine[^]*~\/work[^]*"away": "on"/);

      box.write(box.paths.config, '{"accounts": [');
      const { code, stderr } = await box.hailtree(['list']);
      assert.deepEqual([code, /config\.json cannot be used: it is not valid JSON/.test(stderr)], [0, true]);
      assert.equal((await box.hailtree(['account', 'add', 'work'])).code, 1);
      assert.equal(fs.readFileSync(box.paths.config, 'utf8'), '{"accounts": [');
    });
  });

  it('ends list --watch when its reader leaves, though nothing changes', async () => {
    const piped = box.spawn('bash', ['-c', 'set -o pipefail; node "$0" list --watch --json | head -1', CLI]);
    assert.deepEqual(await piped.done, { code: 0, stdout: '[]\n', stderr: '' });
    const onSocket = box.startHailtree(['list', '--watch']);
    onSocket.stdout.once('data', () => onSocket.stdout.destroy());
    assert.equal((await onSocket.done).code, 0);
  });
});
