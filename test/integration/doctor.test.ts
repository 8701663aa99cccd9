import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { projectDir } from '../../src/claude/config-dir';
import { isAlive, startTime } from '../support/processes';
import { useSandbox } from '../support/sandbox';
import { waitFor } from '../support/wait';

describe('hailtree doctor', () => {
  const box = useSandbox({ each: true });

  /** The exit code, and each finding that is not `ok` as `check status code`. */
  async function doctor(env = {}) {
    const { code, stdout } = await box.hailtree(['doctor', '--json'], { env });
    const { ok, findings } = JSON.parse(stdout);
    assert.equal(code, ok ? 0 : 1);
    const about = (check) => findings.filter((finding) => finding.check === check);
    return { ok, about, states: (check) => about(check).map(({ status, code }) => `${status} ${code}`) };
  }

  it('finds a new installation well, and calls no model', async () => {
    const { code, stdout } = await box.hailtree(['doctor']);
    assert.equal(code, 0);
    assert.deepEqual(
      stdout.match(/^\S (\S+ )*/gm).map((start) => start.trim()),
      [
        ...['✓ Claude Code', '✓ Sign-in', '✓ Config folder', '✓ History', '· Hook'],
        ...['✓ Runner', '✓ Agents', '· Discord', '✓ Formats'],
      ],
    );
    assert.match(stdout, /hailtree hook install[^]*\nAll is well\.\n$/);
    assert.deepEqual(box.api.requests, []);
  });

  it('names the agent and the key whose settings keep it from running', async () => {
    await box.json(['agent', 'create', 'sound']);
    const { settingsFile } = await box.json(['agent', 'create', 'faulty']);
    fs.writeFileSync(settingsFile, '{"cleanupPeriodDays": 1}');
    const { ok, about } = await doctor();
    const [ready, faulty] = about('agents');
    assert.deepEqual([ok, ready.message, faulty.agent], [false, '1 agent ready to run', 'faulty']);
    assert.match(faulty.message, /cleanupPeriodDays/);
  });

  it('says once that Claude Code is missing, and checks the rest', async () => {
    await box.json(['agent', 'create', 'sound']);
    const { ok, about, states } = await doctor({ CLAUDE_PATH: path.join(box.root, 'nowhere') });
    assert.deepEqual([ok, about('agents'), states('runner')], [false, [], ['ok null']]);
    assert.match(about('claude-code')[0].message, /nowhere does not exist.*hailtree\.claudePath.*CLAUDE_PATH/);
  });

  it('fails when nobody is signed in', async () => {
    assert.deepEqual((await doctor({ ANTHROPIC_API_KEY: undefined })).states('sign-in'), ['failed not-signed-in']);
  });

  it('reports a config folder that is missing or no folder', async () => {
    const missing = await doctor({ CLAUDE_CONFIG_DIR: path.join(box.root, 'typo') });
    assert.deepEqual(missing.states('config'), ['warning config-missing']);
    const file = await doctor({ CLAUDE_CONFIG_DIR: box.write('file', '') });
    assert.deepEqual(file.states('config'), ['failed config-unreadable']);
  });

  it('reports a runner that cannot start', async () => {
    const { about, states } = await doctor({ HAILTREE_HOME: path.join(box.write('file', ''), 'home') });
    assert.deepEqual([states('runner'), states('formats')], [['failed home-not-writable'], ['ok null']]);
    assert.match(about('runner')[0].message, /HAILTREE_HOME/);
  });

  it("names the hook's missing link, and passes on what the runner set aside", async () => {
    await box.hailtree(['hook', 'install']);
    const client = await box.connect();
    assert.deepEqual((await doctor()).states('hook'), ['ok null']);
    const pid = box.runnerPid();
    await client.call('runner/stop');
    await waitFor('the runner to end', () => !isAlive(pid));
    fs.writeFileSync(box.paths.database, 'not a database, and long enough for SQLite to read a header from it');
    const { about, states } = await doctor();
    assert.deepEqual(states('hook'), ['note hook-runner']);
    assert.match(about('runner')[1].message, /damaged/);
  });

  it('counts what it does not know', async () => {
    const { pid } = box.spawn(process.execPath, ['-e', 'process.stdin.resume()']);
    const [cwd, sessionId] = [box.folder('project'), '11111111-2222-4333-8444-555555555555'];
    const entry = { pid, procStart: startTime(pid), sessionId, cwd, startedAt: Date.now(), status: 'dreaming' };
    box.write(path.join(box.configDir, 'sessions', `${pid}.json`), JSON.stringify(entry));
    const prompt = { type: 'user', cwd, timestamp: new Date().toISOString(), message: { role: 'user', content: 'Hi' } };
    const lines = [prompt, { type: 'hologram' }, { type: 'hologram' }].map((record) => `${JSON.stringify(record)}\n`);
    box.write(path.join(projectDir(box.configDir, cwd), `${sessionId}.jsonl`), lines.join(''));
    const { ok, about } = await doctor();
    assert.equal(ok, true);
    assert.match(
      about('formats')[0].message,
      /1 unknown session state \(dreaming ×1\), 2 unknown records \(hologram ×2\)/,
    );
  });
});
