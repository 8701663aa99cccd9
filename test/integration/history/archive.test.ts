import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { filesBelow } from '../../../src/base/small-files';
import { projectDir } from '../../../src/claude/config-dir';
import { Archive } from '../../../src/history/archive/layout';
import { takeOffer } from '../../../src/history/archive/manage';
import { checkHistory } from '../../../src/setup/doctor/history';
import { CLI } from '../../support/project';
import { jsonLines, record } from '../../support/staged-session';
import { needsTmux, startPane } from '../../support/terminal';
import { waitFor } from '../../support/wait';
import { spent, tokens, useHistory } from './support';

const { prompt, answer } = record;

describe('the archive', () => {
  const { box, write, sessions, titles, found, totals } = useHistory();
  const options = () => ({ env: box.env, configDirs: [box.configDir] });
  const sweep = () => fs.rmSync(path.join(box.configDir, 'projects'), { recursive: true });
  const holds = (text, home = box.paths.home) => filesBelow(home).some((file) => fs.readFileSync(file).includes(text));
  const age = (file, days) => fs.utimesSync(file, new Date(), new Date(Date.now() - days * 86_400_000));

  function writeWithSubagents(words) {
    const session = write([prompt(words), spent(`${words} own`, 10, 1)]);
    const { file, sessionId } = session;
    const work = (id) => jsonLines([spent(`${words} ${id}`, 5, 1, { isSidechain: true, sessionId })]);
    box.write(file.replace('.jsonl', '/subagents/agent-a1.jsonl'), work('below'));
    box.write(file.replace('.jsonl', '/subagents/agent-a1.meta.json'), '{}');
    box.write(path.join(path.dirname(file), `agent-${words}.jsonl`), work('beside'));
    return session;
  }

  it('is off at first, and is offered once', async () => {
    write([prompt('Gone')]);
    assert.match((await box.hailtree(['archive', 'status'])).stdout, /is off, and empty/);
    await box.json(['history']);
    sweep();
    assert.deepEqual([titles(), takeOffer(options()), takeOffer(options())], [[], true, false]);
  });

  describe('in a terminal', () => {
    needsTmux();

    it('is offered under the first history, and not under the next', async () => {
      write([prompt('Listed')]);
      const pane = startPane(box, [
        'sh',
        '-c',
        '"$@"; echo AGAIN; "$@"; echo END',
        '-',
        process.execPath,
        CLI,
        'history',
      ]);
      await pane.waitForText(/END/);
      assert.match(pane.screen(), /Listed[^]*hailtree archive on[^]*AGAIN[^]*Listed.*\s+END/);
    });
  });

  it('keeps sessions with their subagents at no cost, and counts them once before the sweep and after', async () => {
    const { append } = writeWithSubagents('narwhal');
    const { on, sessions: count, bytes, ownBytes } = await box.json(['archive', 'on']);
    assert.deepEqual([on, count, bytes > 0, ownBytes], [true, 1, true, 0]);
    append(prompt('Said after it was linked'));
    const read = () => [
      sessions().map((row) => [row.title, row.cwd, row.configDir, row.tokens]),
      totals(),
      found('linked'),
    ];
    const before = read();
    assert.deepEqual(before[1], tokens(20, 3));
    sweep();
    assert.deepEqual([read(), sessions()[0].kept], [before, true]);
    fs.rmSync(path.dirname(box.paths.historyIndex), { recursive: true });
    await box.json(['archive', 'off']);
    assert.deepEqual(read(), before);
    assert.match((await box.hailtree(['archive', 'status'])).stdout, /is off\. It holds 1 session in .* has deleted 1/);
  });

  it('takes in new sessions when the history is asked for, and when a runner starts', async () => {
    await box.json(['archive', 'on']);
    write([prompt('First')]);
    await box.json(['usage']);
    write([prompt('Second')]);
    await box.connect();
    await waitFor('the runner to keep it', () => holds('Second', path.join(box.paths.home, 'archive')));
    sweep();
    assert.deepEqual(titles().sort(), ['First', 'Second']);
  });

  it('takes in nothing of an account that has been removed', async () => {
    const work = box.folder('work-account');
    box.write(path.join(work, 'projects', 'shop', `${randomUUID()}.jsonl`), jsonLines([prompt('narwhal')]));
    await box.json(['account', 'add', work]);
    await box.connect();
    await box.json(['account', 'remove', work]);
    const { folder } = await box.json(['archive', 'on']);
    const { file } = write([prompt('Later')]);
    await box.json(['away', 'on']);
    await waitFor('the runner to keep it', () => fs.statSync(file).nlink === 2);
    assert.deepEqual([holds('narwhal', folder), new Archive(box.paths.home).parts.length], [false, 1]);
  });

  function onAnotherDisk(test) {
    if (!fs.existsSync('/dev/shm') || fs.statSync('/dev/shm').dev === fs.statSync(box.root).dev) test.skip();
    const home = fs.mkdtempSync('/dev/shm/hailtree-');
    box.defer(() => fs.rmSync(home, { recursive: true }));
    return { env: { HAILTREE_HOME: home } };
  }

  it("prefers an agent's copy where its own has fallen behind", async function () {
    const elsewhere = onAnotherDisk(this);
    const { file, append, sessionId } = write([prompt('Start')]);
    await box.json(['archive', 'on'], elsewhere);
    await box.json(['archive', 'off'], elsewhere);
    append(prompt('narwhal'));
    const whole = fs.readFileSync(file, 'utf8');
    box.write(path.join(elsewhere.env.HAILTREE_HOME, 'agents', 'dev', 'transcripts', path.basename(file)), whole);
    sweep();
    assert.equal((await box.json(['search', 'narwhal'], elsewhere)).length, 1);
    const { transcript } = await box.json(['archive', 'restore', sessionId], elsewhere);
    assert.equal(fs.readFileSync(transcript, 'utf8'), whole);
    assert.match(
      (await box.hailtree(['archive', 'remove', sessionId], elsewhere)).stdout,
      /The agent dev still has it/,
    );
  });

  it('copies to another disk, and keeps the copy up', async function () {
    const elsewhere = onAnotherDisk(this);
    const { file, append } = write([prompt('Start')]);
    const { bytes, ownBytes } = await box.json(['archive', 'on'], elsewhere);
    assert.equal(ownBytes, bytes);
    append(answer('More'));
    await box.json(['history'], elsewhere);
    const whole = fs.readFileSync(file, 'utf8');
    sweep();
    assert.equal(fs.readFileSync((await box.json(['history'], elsewhere))[0].transcript, 'utf8'), whole);
  });

  it('has a session that moved once', async () => {
    const { file } = write([prompt('Moves'), spent('m1', 1, 1)]);
    await box.json(['archive', 'on']);
    const moved = path.join(box.folder(projectDir(box.configDir, path.join(box.home, 'api'))), path.basename(file));
    fs.renameSync(file, moved);
    assert.equal((await box.json(['archive', 'status'])).sessions, 1);
    assert.equal(filesBelow(path.join(box.paths.home, 'archive')).filter((kept) => kept.endsWith('.jsonl')).length, 1);
  });

  it('keeps both branches of a session whose folder was copied', async () => {
    const first = write([prompt('Start'), spent('m1', 1000, 1)]);
    const copy = path.join(projectDir(box.configDir, path.join(box.home, 'api')), path.basename(first.file));
    box.write(
      copy,
      fs.readFileSync(first.file, 'utf8') + jsonLines([prompt('walrus '.repeat(200)), spent('m2', 200, 1)]),
    );
    first.append(prompt('narwhal'), spent('m3', 30, 1));
    await box.json(['archive', 'on']);
    for (const file of [first.file, copy]) {
      fs.rmSync(file);
      await box.json(['archive', 'status']);
      assert.deepEqual([titles().length, found('narwhal').length, found('walrus').length], [1, 1, 1]);
      assert.deepEqual(totals(), tokens(1230, 3));
    }
  });

  it('searches and counts both parts of sessions that were swept while open, however many processes fill it', async () => {
    const open = Array.from({ length: 200 }, (_, n) => write([prompt('narwhal'), spent(`early-${n}`, 10, 1)]));
    await box.json(['archive', 'on']);
    sweep();
    for (const [n, { append }] of open.entries()) append(prompt('walrus'), spent(`late-${n}`, 1, 1));
    await Promise.all([1, 2, 3].map(() => box.json(['archive', 'status'])));
    const read = () => [titles().length, found('narwhal').length, found('walrus').length, totals()];
    assert.deepEqual(read(), [200, 200, 200, tokens(2200, 400)]);
    sweep();
    assert.deepEqual(read(), [200, 200, 200, tokens(2200, 400)]);
  });

  it('resumes a swept session that has left only a note under its name', async () => {
    const { file, sessionId } = write([prompt('narwhal')]);
    const whole = fs.readFileSync(file, 'utf8');
    await box.json(['archive', 'on']);
    sweep();
    box.write(file, jsonLines([{ type: 'last-prompt', lastPrompt: 'narwhal', sessionId }]));
    assert.equal((await box.json(['history']))[0].title, 'narwhal');
    await box.json(['archive', 'restore', sessionId]);
    assert.equal(fs.readFileSync(file, 'utf8'), whole);
  });

  it('is still read when its config folder has moved', async () => {
    const { sessionId } = write([prompt('narwhal')]);
    await box.json(['archive', 'on']);
    sweep();
    assert.deepEqual(titles(), ['narwhal']);
    const moved = path.join(box.home, 'dotfiles');
    fs.renameSync(box.configDir, moved);
    const there = { env: { CLAUDE_CONFIG_DIR: moved } };
    assert.equal((await box.json(['history'], there))[0].configDir, moved);
    assert.ok((await box.json(['archive', 'restore', sessionId], there)).transcript.startsWith(moved));
  });

  it('leaves out a session that was removed before it was on, or while it was being filled', async () => {
    const { file, sessionId } = write([prompt('narwhal')]);
    await box.json(['archive', 'remove', sessionId]);
    const { folder } = await box.json(['archive', 'on']);
    assert.equal(holds('narwhal', folder), false);
    const [part] = new Archive(box.paths.home).parts;
    box.write(path.join(part, path.relative(box.configDir, file)), fs.readFileSync(file));
    await box.json(['history']);
    assert.equal(holds('narwhal', folder), false);
  });

  it('removes a session for good: its files, its text in the index, and it is not kept again', async () => {
    const [live, swept] = [writeWithSubagents('narwhal'), writeWithSubagents('walrus')];
    write([prompt('Stays')]);
    await box.json(['archive', 'on']);
    assert.equal((await box.json(['archive', 'remove', live.sessionId])).original, live.file);
    await box.json(['archive', 'status']);
    sweep();
    assert.equal(found('walrus').length, 1);
    await box.json(['archive', 'remove', swept.sessionId.slice(0, 8)]);
    assert.deepEqual([holds('narwhal'), holds('walrus'), titles()], [false, false, ['Stays']]);
    assert.match((await box.hailtree(['archive', 'remove', swept.sessionId])).stderr, /No conversation has the id/);
  });

  it('gives a swept session back, for Claude Code itself and for an agent', async () => {
    const cwd = box.repo('shop');
    await box.json(['agent', 'create', 'first', '--folder', cwd, '--trust']);
    await box.json(['run', 'first', '<<say the word is narwhal>>']);
    const { sessionId, transcript } = await box.json(['agent', 'show', 'first']);
    await box.json(['archive', 'on']);
    await box.hailtree(['runner', 'stop']);
    age(transcript, 40);
    sweep();
    assert.match((await box.hailtree(['show', sessionId])).stdout, /the word is narwhal/);
    assert.deepEqual(await box.json(['archive', 'restore', sessionId.slice(0, 8)]), { sessionId, transcript, cwd });
    assert.ok(Date.now() - fs.statSync(transcript).mtimeMs < 86_400_000);

    sweep();
    await box.json(['agent', 'create', 'heir', '--from-session', sessionId, '--fork']);
    await box.json(['run', 'heir', 'Which word?']);
    assert.match(JSON.stringify(box.api.requests.at(-1)), /the word is narwhal/);
  });

  it("is not needed to find an agent's conversations, and holds none of an agent that was deleted", async () => {
    await box.json(['agent', 'create', 'dev']);
    await box.json(['run', 'dev', '<<say the word is narwhal>>']);
    await waitFor('the kept copy', () => holds('narwhal', path.join(box.paths.home, 'agents', 'dev', 'transcripts')));
    const before = totals();
    await box.json(['archive', 'on']);
    await box.json(['archive', 'off']);
    const archive = path.join(box.paths.home, 'archive');
    fs.renameSync(archive, `${archive}-away`);
    sweep();
    assert.deepEqual([found('word is narwhal').length, totals(), sessions()[0].configDir], [1, before, box.configDir]);
    fs.renameSync(`${archive}-away`, archive);
    await box.json(['agent', 'delete', 'dev', '--yes']);
    assert.deepEqual([holds('narwhal', archive), titles()], [false, []]);
  });

  it('has a format, and is left alone if that is a later one', async () => {
    write([prompt('Kept')]);
    const { folder } = await box.json(['archive', 'on']);
    assert.equal(fs.readFileSync(path.join(folder, 'format'), 'utf8'), '1\n');
    fs.writeFileSync(path.join(folder, 'format'), '2\n');
    write([prompt('Later')]);
    const { code, stderr } = await box.hailtree(['history']);
    assert.match(stderr, /A later version of Hailtree/);
    assert.deepEqual([code, holds('Later', folder), (await box.hailtree(['archive', 'status'])).code], [0, false, 1]);
  });

  it('says why it cannot be written to, and lets the history be read', async () => {
    write([prompt('Still listed')]);
    box.write(path.join(box.paths.home, 'archive'), 'a file in the way');
    assert.match((await box.hailtree(['archive', 'on'])).stderr, /Not all transcripts are archived/);
    assert.match((await box.hailtree(['history'])).stdout, /Still listed/);
  });

  it('is what the doctor advises when the sweep is near, by the days that the user has set', async () => {
    age(write([prompt('Old')]).file, 26.5);
    write([prompt('New')]);
    const { file } = write([prompt("An agent's")]);
    age(file, 29);
    box.write(path.join(box.paths.home, 'agents', 'dev', 'transcripts', path.basename(file)), fs.readFileSync(file));
    const [{ status, message }] = await checkHistory(options());
    assert.equal(status, 'warning');
    assert.match(message, /will delete 1 session within a week, the first in 3 days\. `hailtree archive on`/);
    box.write(path.join(box.configDir, 'settings.json'), '{"cleanupPeriodDays": 90}');
    assert.equal((await checkHistory(options()))[0].status, 'ok');
    await box.json(['archive', 'on']);
    assert.match((await checkHistory(options()))[0].message, /is on\. It holds 3 sessions/);
  });
});
