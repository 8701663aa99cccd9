import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { listSessions } from '../../../src/sessions/list';
import { countUnknowns } from '../../../src/sessions/unknowns';
import { useSandbox } from '../../support/sandbox';
import {
  ago,
  AT_PERMISSION,
  exposeStarted,
  fieldsOf,
  jsonLines,
  needsProc,
  record,
  sessionOf,
  sessionOptions,
  stageSession,
  stageTranscript,
  startIdler,
} from '../../support/staged-session';
import { waitFor } from '../../support/wait';

const { prompt, answer, call, result, interrupt, command } = record;
const TURN = [prompt('Fix the build'), answer('Fixed')];

describe('finding live sessions', () => {
  needsProc();
  const box = useSandbox({ each: true });
  const list = (options = {}) => listSessions(sessionOptions(box, options));
  const check = async (session, expected) =>
    assert.deepEqual(fieldsOf(await sessionOf(box, session), expected), expected);

  describe('by process', () => {
    it('drops an entry whose pid now belongs to another program', async () => {
      stageSession(box, { argv0: 'cat', records: TURN, entry: { procStart: '1' } });
      stageSession(box, { argv0: 'cat', entry: { procStart: undefined, startedAt: Date.now() - 60_000 } });
      assert.deepEqual(await list(), []);
    });

    it('knows Claude Code by each of its names, and no other program', async () => {
      const named = ['claude.exe', '/opt/claude/versions/2.1.100'].map((argv0) => startIdler(box, { argv0 }).pid);
      const script = box.write('lib/claude-code/cli.js', 'process.stdin.resume()');
      const [viaNode, other] = [[script], [box.write('lib/other.js', 'process.stdin.resume()'), 'claude', script]].map(
        (args) => box.spawn('node', args).pid,
      );
      [viaNode, other].forEach((pid) => exposeStarted(box, pid));
      assert.deepEqual(new Set((await list()).map(({ pid }) => pid)), new Set([...named, viaNode]));
    });

    it('lists a launcher and the CLI that it started as one', async () => {
      const launcher = box.spawn('node', [
        box.write('launcher/claude', `console.log(require('child_process').spawn('cat', [], { argv0: 'claude' }).pid)`),
      ]);
      const child = await waitFor('the child', () => parseInt(launcher.output.stdout));
      [launcher.pid, child].forEach((pid) => exposeStarted(box, pid));
      assert.deepEqual(
        (await list()).map(({ pid }) => pid),
        [child],
      );
    });

    it('has no row for a transcript without a process, nor for a sidechain', async () => {
      stageTranscript(box, box.folder('ended'), TURN);
      const session = stageSession(box, { entry: null, records: TURN });
      stageTranscript(box, session.cwd, [prompt('Warmup', { isSidechain: true })], { sessionId: 'agent-a1' });
      assert.deepEqual(
        (await list()).map(({ sessionId }) => sessionId),
        [session.sessionId],
      );
    });

    it('reads several config folders', async () => {
      const second = box.folder('second');
      stageSession(box);
      stageSession(box, { configDir: second });
      stageSession(box, { configDir: second, entry: null, records: TURN, cwd: box.folder('other') });
      const sessions = await list({ configDirs: [box.configDir, second, second, '/no/such/folder'] });
      assert.deepEqual(sessions.map(({ configDir }) => configDir).sort(), [box.configDir, second, second]);
    });

    it('tells where each session was started', async () => {
      const from = (entrypoint) => stageSession(box, { entry: { entrypoint }, records: TURN });
      const [terminal, editor, headless, agent, lent] = ['cli', 'claude-vscode', 'sdk-ts', 'sdk-cli', 'cli'].map(from);
      box.write(box.paths.marks, JSON.stringify({ agents: { [agent.sessionId]: 'ada', [lent.sessionId]: 'bob' } }));
      await check(terminal, { origin: 'terminal', agent: null, unread: true });
      await check(editor, { origin: 'editor' });
      for (const app of ['claude-desktop', 'claude-desktop-3p', 'local-agent'])
        await check(from(app), { origin: 'desktop' });
      await check(headless, { origin: 'headless', unread: false });
      await check(agent, { origin: 'agent', agent: 'ada' });
      await check(lent, { origin: 'terminal', agent: 'bob' });
    });
  });

  describe('and their transcripts', () => {
    for (const [name, entry] of Object.entries({ with: {}, without: null })) {
      it(`in folders with any name, ${name} a registry`, async () => {
        const long = `${'deep/'.repeat(45)}end`;
        for (const folder of ['a.b c', '日本語 😀', long, 'same/slug', 'same-slug']) {
          const session = stageSession(box, { cwd: box.folder(folder), entry, records: [prompt(folder.slice(-9))] });
          await check(session, { cwd: session.cwd, sessionId: session.sessionId, title: folder.slice(-9) });
        }
        assert.ok((await list()).every(({ cwd, title }) => cwd.endsWith(title)));
      });

      it(`under a long slug that ends differently, ${name} a registry`, async () => {
        const session = stageSession(box, { cwd: box.folder('deep/'.repeat(45)), entry, records: TURN });
        fs.renameSync(path.dirname(session.file), `${path.dirname(session.file)}x`);
        await check(session, { sessionId: session.sessionId, preview: 'Fixed' });
      });
    }

    it("never takes a registered session's transcript, or one that has ended, for another process", async () => {
      const ended = stageTranscript(box, box.folder('project'), TURN);
      fs.utimesSync(ended.file, new Date(ago(1)), new Date(ago(1)));
      const fresh = stageSession(box, { entry: null });
      stageSession(box, { records: TURN });
      await check(fresh, { sessionId: null, state: 'idle', reason: 'unknown', source: 'transcript' });
      ended.append(prompt('Resumed'));
      await check(fresh, { sessionId: ended.sessionId, state: 'working' });
    });

    it('follows /clear for an older CLI that keeps the old id, when only one process can own the new one', async () => {
      const old = { version: '2.1.100', status: undefined };
      const session = stageSession(box, { entry: old, records: TURN });
      const current = stageSession(box, { records: TURN });
      const rival = stageSession(box, { entry: old, records: TURN });
      stageTranscript(box, session.cwd, [prompt('Someone else, who has left')]);
      const cleared = stageTranscript(box, session.cwd, [command('/clear'), prompt('Anew')]);
      await check(session, { sessionId: session.sessionId });
      await rival.kill();
      await check(session, { sessionId: cleared.sessionId, title: 'Anew', state: 'working' });
      await check(current, { sessionId: current.sessionId });
    });
  });

  describe('with the right state', () => {
    it('after an interrupt', () =>
      check(stageSession(box, { entry: null, records: [...TURN, interrupt()] }), { state: 'idle' }));

    it('when the entry has no status, or a new one', async () => {
      for (const status of [undefined, 'daydreaming']) {
        const session = stageSession(box, { entry: { status }, records: [call('Bash', { command: 'make' })] });
        await check(session, { state: 'working', source: 'transcript', preview: 'Bash: make' });
      }
    });

    it('when bookkeeping comes minutes after the turn', async () => {
      const since = ago(5);
      const session = stageSession(box, { records: [answer('Fixed', { timestamp: since })] });
      session.append({ type: 'system', subtype: 'away_summary' }, { type: 'attachment' }, { type: 'novel' });
      await check(session, { reason: 'finished', since });
    });

    it('with lines of several megabytes at or near the end', async () => {
      const huge = 'é'.repeat(3_000_000);
      const session = stageSession(box, { records: [...TURN, { type: 'attachment', huge }] });
      await check(session, { reason: 'finished', preview: 'Fixed' });
      session.append(prompt('More'), call('Read', {}), result('call-1', huge));
      session.register({ status: 'busy' });
      await check(session, { state: 'working', preview: 'Fixed' });
      session.append(call('Write', { file_path: 'big.txt', content: huge }));
      session.register(AT_PERMISSION);
      await check(session, { reason: 'permission', preview: 'Write: big.txt' });
    });

    it('unread until it is read, also once idle, and snoozed until the state changes', async () => {
      const session = stageSession(box, { records: TURN });
      const { since } = await sessionOf(box, session);
      assert.deepEqual(fieldsOf(await sessionOf(box, session, { quietMs: 0 }), { state: 0, unread: 0 }), {
        state: 'idle',
        unread: true,
      });
      const marked = { [session.sessionId]: since };
      box.write(box.paths.marks, JSON.stringify({ version: 1, read: marked, snoozed: marked }));
      await check(session, { unread: false, snoozed: true });
      session.append(answer('And more'));
      await check(session, { unread: true, snoozed: false });
      await check(stageSession(box, { records: [answer('Resumed', { timestamp: ago(1) })] }), { unread: false });
    });
  });

  it('takes the best title that is at hand', async () => {
    const context = { type: 'text', text: '<ide_opened_file>a.ts</ide_opened_file>' };
    const session = stageSession(box, {
      records: [command('/clear'), prompt([context, { type: 'text', text: 'First\nprompt' }]), ...TURN],
    });
    const index = (entries) =>
      box.write(path.join(path.dirname(session.file), 'sessions-index.json'), JSON.stringify({ entries }));
    index([]);
    await check(session, { title: 'First prompt' });
    index([null, { sessionId: 'other', summary: 'No' }, { sessionId: session.sessionId, summary: 'Indexed' }]);
    await check(session, { title: 'Indexed' });
    session.append({ type: 'ai-title', aiTitle: 'Generated' });
    await check(session, { title: 'Generated' });
    session.append({ type: 'custom-title', customTitle: 'Custom' }, { type: 'ai-title', aiTitle: 'Later' });
    await check(session, { title: 'Custom' });
    session.register({ name: 'Named', nameSource: 'user' });
    await check(session, { title: 'Named' });
  });

  it('knows the repository, worktree and branch', async () => {
    const repo = box.repo('my repo');
    const worktree = path.join(box.root, 'tree');
    box.git(repo, 'worktree', 'add', '-q', '-b', 'fix/größe', worktree);
    box.git(repo, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', box.repo('library'), 'vendor');
    const within = (folder) => stageSession(box, { cwd: box.folder(folder) });
    await check(within('my repo/src/deep'), { repo, worktree: null, branch: 'main' });
    await check(within('tree/src'), { repo, worktree, branch: 'fix/größe' });
    await check(within('my repo/vendor'), { repo: path.join(repo, 'vendor'), worktree: null });
    await check(within('plain'), { repo: null, worktree: null, branch: null });
    box.git(worktree, 'checkout', '-q', '--detach');
    await check(within('tree'), { repo, worktree, branch: null });
  });

  it('shows the subagents that are running', async () => {
    const session = stageSession(box, { entry: { status: 'busy' }, records: TURN });
    const subagent = (id, records) => {
      const base = `${session.file.replace('.jsonl', '')}/subagents/agent-${id}`;
      box.write(`${base}.meta.json`, JSON.stringify({ agentType: 'Explore', description: id, toolUseId: id }));
      box.write(`${base}.jsonl`, jsonLines(records.map((one) => ({ ...one, isSidechain: true, timestamp: ago(0) }))));
    };
    subagent('running', [call('Grep', { pattern: 'todo' })]);
    subagent('done', TURN);
    subagent('stopped', [prompt('go')]);
    session.append(prompt('<task-notification><tool-use-id>stopped</tool-use-id></task-notification>'));
    const { subagents } = await sessionOf(box, session);
    assert.deepEqual(
      subagents.map(({ description, type, preview }) => [description, type, preview]),
      [['running', 'Explore', 'Grep: todo']],
    );
  });

  it("takes a team's lead for working while it, a member or a subagent is", async () => {
    const lead = stageSession(box, {
      entry: { status: 'busy', startedAt: Date.now() - 120_000, sessionId: 'cleared' },
      records: TURN,
    });
    const team = (...members) => {
      const config = { leadSessionId: 'first', leadProcess: { pid: lead.pid }, members };
      const file = box.write(path.join(box.configDir, 'teams', 'crew', 'config.json'), JSON.stringify(config));
      fs.utimesSync(file, new Date(ago(1)), new Date(ago(1)));
    };
    const member = (isActive) => ({ agentId: 'scout', backendType: 'tmux', isActive });
    for (const members of [[], [member(false), member(true)], [member(undefined)]]) {
      team(...members);
      await check(lead, { state: 'working' });
    }
    team(member(false), member(false));
    await check(lead, { reason: 'finished', unread: true });
    const subagent = `${lead.file.replace('.jsonl', '')}/subagents/agent-a.jsonl`;
    box.write(subagent, jsonLines([call('Grep', {})]));
    await check(lead, { state: 'working' });
    fs.rmSync(subagent);
    lead.append(prompt('Go on'));
    await check(lead, { state: 'working' });
    lead.append(prompt('Taken back with Esc', { timestamp: ago(6) }));
    await check(lead, { state: 'idle' });
  });

  it('lets no damage hide a session, and counts what it skipped', async () => {
    const stage = (entry = {}) => stageSession(box, { cwd: fs.mkdtempSync(box.root + '/'), records: TURN, entry });
    const [sound, torn, pipe, loop, badEntry, gone] = [
      stage({ status: 'novel' }),
      stage(),
      stage(),
      stage(),
      stage(),
      stage(),
    ];
    sound.append({ type: 'hologram' }, { type: 'hologram' });
    fs.appendFileSync(torn.file, 'not json\n{"type":"user","mess');
    for (const { file } of [pipe, loop]) fs.rmSync(file);
    execFileSync('mkfifo', [pipe.file]);
    fs.symlinkSync(loop.file, loop.file);
    fs.writeFileSync(badEntry.entryFile, '{"pid":');
    await gone.kill();
    box.write(box.paths.marks, '[1');

    const states = Object.fromEntries((await list()).map(({ pid, state, reason }) => [pid, reason ?? state]));
    assert.deepEqual(states, {
      [sound.pid]: 'finished',
      [torn.pid]: 'finished',
      [badEntry.pid]: 'finished',
      [pipe.pid]: 'idle',
      [loop.pid]: 'idle',
    });
    assert.deepEqual(await countUnknowns(sessionOptions(box)), {
      sessions: 5,
      statuses: { novel: 1 },
      records: { hologram: 2 },
      damaged: 2,
    });
  });

  it('keeps a session in view while others end in the middle of a scan', async () => {
    const stays = stageSession(box, { records: TURN });
    const others = Array.from({ length: 10 }, (_, n) => stageSession(box, { records: TURN, entry: n % 2 ? {} : null }));
    for (const other of others) {
      const scan = check(stays, { reason: 'finished' });
      fs.rmSync(other.file);
      await Promise.all([other.kill(), scan]);
    }
    assert.equal((await list()).length, 1);
  });
});
