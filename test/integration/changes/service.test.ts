import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { subagentFile } from '../../../src/claude/subagent-files';
import { tool } from '../../support/mock-api';
import { signal } from '../../support/processes';
import { jsonLines, needsProc, record, stageSession, stageTranscript } from '../../support/staged-session';
import { needsTmux, startClaude } from '../../support/terminal';
import { eventually, waitFor } from '../../support/wait';
import { ALLOW_BASH, bash, ENDLESS, refuses, useAgents } from '../agents/support';
import { countGit, editRecords, lines, PNG, Repository, summary } from './support';

const write = (file, content) => tool('Write', { file_path: file, content });
const inTurn = (...calls) => calls.join('<<then>>');

/** What the tests of reviews and of figures share. */
function useChanges() {
  const { box, agents } = useAgents();
  const list = (target) => agents.call('changes/list', { target });
  return {
    box,
    agents,
    list,
    /** One field of each file, by its path. */
    async column(target, field) {
      return Object.fromEntries((await list(target)).files.map((file) => [file.path, file[field]]));
    },
    async inWorktree(repo, options = {}) {
      const agent = await agents.create({ folder: repo.top, worktree: true, permissions: 'edit', ...options });
      return Object.assign(Repository.at(box, agent.cwd), agent, { target: agent.name });
    },
    /** A live session, whose `edit` writes files as its tools would. */
    inTerminal(repo, title = 'Do it') {
      const session = stageSession(box, { cwd: repo.top, records: [record.prompt(title)] });
      const edit = (files) => {
        repo.write(files);
        for (const name of Object.keys(files)) session.append(...editRecords(path.join(repo.top, name)));
      };
      return { ...session, edit };
    },
  };
}

describe('reviewing changes', () => {
  needsProc();
  const { box, agents, list, column, inWorktree, inTerminal } = useChanges();

  it("gives an agent's committed and new work as a list, a patch and originals", async () => {
    const repo = new Repository(box, { 'a.txt': 'old\n' });
    const base = repo.head();
    const agent = await inWorktree(repo, { settings: ALLOW_BASH });
    const { sessionId } = await agents.complete(agent, bash('echo new > a.txt && git commit -qam Change'));
    agent.write({ 'logo.png': PNG });
    repo.commit({ theirs: 'x\n' });

    const { files, ...rest } = await list(agent.name.toUpperCase());
    assert.deepEqual(rest, { agent: agent.name, sessionId, name: agent.name, checkout: agent.top, base });
    assert.deepEqual(summary(files), ['modified a.txt +1 -1', 'added logo.png binary']);
    assert.deepEqual(await column(agent.name, 'editedHere'), { 'a.txt': null, 'logo.png': null });
    assert.deepEqual(await list(sessionId.slice(0, 8)), { files, ...rest });

    const { base64 } = await agents.call('changes/original', { target: agent.name, base, path: 'a.txt' });
    assert.equal(atob(base64), 'old\n');
    const { patchBase64, ...listed } = await agents.call('changes/patch', { target: agent.name });
    assert.deepEqual(listed, { files, ...rest });
    repo.git('apply', box.write('work.patch', Buffer.from(patchBase64, 'base64')));
    assert.deepEqual(fs.readFileSync(path.join(repo.top, 'logo.png')), PNG);

    const elsewhere = { target: agent.name, base: new Repository(box, { secret: 'x' }).head(), path: 'secret' };
    await refuses(agents.call('changes/original', elsewhere), 'file-not-found');
  });

  it("leaves out the target's work once the branch has it, and all work once that is merged", async () => {
    const repo = new Repository(box);
    const agent = await inWorktree(repo);
    agent.commit({ mine: 'x\n' });
    repo.commit({ theirs: 'y\n' });
    agent.git('merge', '--no-edit', 'main');
    assert.deepEqual(summary((await list(agent.name)).files), ['added mine +1 -0']);
    repo.git('merge', agent.branch);
    assert.deepEqual((await list(agent.name)).files, []);
  });

  it('says which files of a shared checkout an agent and its subagent have edited', async () => {
    const repo = new Repository(box);
    const agent = await agents.create({ folder: repo.top, permissions: 'edit' });
    const at = (name) => path.join(repo.top, name);
    repo.write({ 'by hand': 'x\n' });
    box.api.script('help out', write(at('by helper'), 'x\n'));
    const failing = tool('Edit', { file_path: at('by hand'), old_string: 'missing', new_string: 'y' });
    const helper = tool('Agent', { description: 'Help', prompt: 'help out', run_in_background: false });
    await agents.complete(agent, inTurn(write(at('own'), 'x\n'), failing, helper));
    await waitFor("the helper's file", () => fs.existsSync(at('by helper')));
    repo.commit();
    const expected = { 'by hand': false, 'by helper': true, own: true };
    await eventually(async () => assert.deepEqual(await column(agent.name, 'editedHere'), expected));

    // The fork's transcript starts with the same edits.
    const fork = await agents.call('agent/fork', { name: agent.name, newName: 'shared-fork' });
    await agents.complete(fork, 'hello');
    assert.deepEqual((await column(agent.name, 'alsoChangedBy')).own, []);
  });

  it('reviews a past session, also by way of a link and from a folder below the top', async () => {
    const repo = new Repository(box, { 'sub/old': lines('old') });
    const link = path.join(box.root, 'link');
    fs.symlinkSync(repo.top, link);
    const records = [record.prompt('Tidy up'), ...editRecords(path.join(link, 'sub/old'))];
    const { sessionId } = stageTranscript(box, path.join(link, 'sub'), records);
    const base = repo.head();
    await waitFor('the clock to move', () => Date.now() > fs.statSync(link).ctimeMs);
    repo.commit({ 'sub/old': null, 'sub/new': lines('old'), other: 'x\n' });
    const { files, ...rest } = await list(sessionId);
    assert.equal(files.length, 2);
    assert.deepEqual(rest, { agent: null, sessionId, name: 'Tidy up', checkout: repo.top, base });
    assert.deepEqual(await column(sessionId, 'editedHere'), { other: false, 'sub/new': true });
    const { base64 } = await agents.call('changes/original', { target: sessionId, base, path: 'sub/old' });
    assert.equal(atob(base64), lines('old'));
  });

  it('names who else has changed a file, with nobody watching', async () => {
    const repo = new Repository(box, { moved: lines('moved') });
    const [one, two, apart] = [await inWorktree(repo), await inWorktree(repo), await inWorktree(new Repository(box))];
    const [session, bystander] = [inTerminal(repo), inTerminal(repo)];
    one.write({ same: 'x\n', shared: 'one\n', own: 'x\n', moved: null, renamed: lines('moved') });
    two.commit({ same: 'x\n', moved: 'two\n' });
    apart.write({ own: 'y\n' });
    session.edit({ shared: 'session\n' });
    const expected = { own: [], renamed: [two.name], same: [two.name], shared: [session.sessionId] };
    assert.deepEqual(await column(one.name, 'alsoChangedBy'), expected);
    assert.deepEqual(await column(session.sessionId, 'alsoChangedBy'), { shared: [one.name] });
    assert.deepEqual(await column(bystander.sessionId, 'alsoChangedBy'), { shared: [] });

    two.write({ own: 'by hand\n' });
    await session.kill();
    assert.deepEqual(await column(one.name, 'alsoChangedBy'), { ...expected, own: [two.name], shared: [] });
  });

  it('sees no overlap with committed work that an agent has started from', async () => {
    const repo = new Repository(box);
    const session = inTerminal(repo);
    session.edit({ a: 'one\n' });
    await waitFor('the clock to move', () => Date.now() > fs.statSync(session.file).mtimeMs + 10);
    repo.commit();
    const agent = (await inWorktree(repo)).write({ a: 'one\ntwo\n' });
    assert.deepEqual(await column(agent.name, 'alsoChangedBy'), { a: [] });
    assert.deepEqual(await column(session.sessionId, 'alsoChangedBy'), { a: [] });
    session.edit({ a: 'zero\none\n' });
    assert.deepEqual(await column(agent.name, 'alsoChangedBy'), { a: [session.sessionId] });
  });

  it('sees no overlap in what a fork has only inherited', async () => {
    const source = await inWorktree(new Repository(box, { gone: 'old\n' }));
    source.commit({ committed: 'x\n' });
    source.write({ uncommitted: 'x\n', gone: null });
    const fork = await agents.call('agent/fork', { name: source.name, newName: 'the-fork' });
    assert.deepEqual(await column(source.name, 'alsoChangedBy'), { committed: [], gone: [], uncommitted: [] });
    box.write(path.join(fork.cwd, 'uncommitted'), 'y\n');
    assert.deepEqual((await column(source.name, 'alsoChangedBy')).uncommitted, [fork.name]);
  });

  it('says why there is nothing to compare', async () => {
    await refuses(list('nobody'), 'session-not-found');
    await refuses(list((await agents.create()).name), 'not-a-repository', /is not in a git repository/);
    await refuses(list(stageSession(box, { records: [record.prompt('Hi')] }).sessionId), 'not-a-repository');
    const gone = path.join(new Repository(box).top, '.claude/worktrees/gone');
    await refuses(list(stageTranscript(box, gone, [record.prompt('Hi')]).sessionId), 'folder-gone', /worktrees.gone/);
  });
});

describe("rows' figures and overlaps", () => {
  needsProc();
  const { box, agents, list, inWorktree, inTerminal } = useChanges();
  const rows = new Map();
  let gitCalls;
  before(() => (gitCalls = countGit(box)));

  /** `useAgents` has connected by now. */
  beforeEach(async () => {
    const note = (changed) => changed.forEach((row) => rows.set(row.sessionId, row));
    agents.client.on('session/changed', ({ changed }) => note(changed));
    note(await agents.call('session/watch'));
  });

  /** Waits until a session's row or an agent has these figures, and overlaps with these ids. */
  function shows(who, changes, overlaps = []) {
    return eventually(async () => {
      const shown = who.name ? await agents.get(who) : rows.get(who.sessionId);
      const { files, added, removed } = shown.changes ?? {};
      assert.deepEqual(shown.changes && `${files} +${added} -${removed}`, changes);
      assert.deepEqual(shown.overlaps.map(({ id }) => id).sort(), overlaps.toSorted());
    });
  }

  it("follows agents' turns, until one's work is merged", async () => {
    const repo = new Repository(box);
    const [one, two] = [await inWorktree(repo), await inWorktree(repo)];
    const { sessionId } = await agents.complete(one, write(path.join(one.top, 'a'), 'one\ntwo\n'));
    await shows(one, '1 +2 -0');
    await shows({ sessionId }, '1 +2 -0');
    await agents.complete(two, write(path.join(two.top, 'a'), 'three\n'));
    await shows(two, '1 +1 -0', [one.name]);
    await shows({ sessionId }, '1 +2 -0', [two.name]);
    const told = agents.payloads('agent/changed').findLast(({ name }) => name === one.name);
    assert.deepEqual(told.overlaps, [{ id: two.name, name: two.name, files: ['a'], count: 1 }]);

    one.commit();
    repo.git('merge', one.branch);
    await shows(one, null);
    await shows(two, '1 +1 -0');
  });

  it('counts in a shared checkout only what each session has edited, and what still differs', async () => {
    const repo = new Repository(box, { a: 'a\n' }).write({ 'by hand': 'x\n' });
    const [one, two] = [inTerminal(repo, 'The first'), inTerminal(repo, 'The second')];
    one.edit({ a: 'one\n' });
    two.edit({ b: 'b\nb\n' });
    two.append(...editRecords(path.join(repo.top, 'a'), { is_error: true }));
    await shows(one, '1 +1 -1');
    await shows(two, '1 +2 -0');

    two.register({ status: 'busy' });
    repo.write({ a: 'two\n' });
    const helper = [record.prompt('Help'), ...editRecords(path.join(repo.top, 'a'))];
    box.write(subagentFile(two.file, 'helper'), jsonLines(helper.map((each) => ({ ...each, isSidechain: true }))));
    await shows(two, '2 +3 -1', [one.sessionId]);
    const overlap = { id: two.sessionId, name: 'The second', files: ['a'], count: 1 };
    assert.deepEqual(rows.get(one.sessionId).overlaps, [overlap]);

    const listed = (await box.json(['list'])).find(({ sessionId }) => sessionId === one.sessionId);
    assert.deepEqual([listed.changes, listed.overlaps], [{ files: 1, added: 1, removed: 1 }, [overlap]]);

    repo.git('checkout', 'a');
    await shows(one, null);
    await shows(two, '1 +2 -0');
  });

  it('drops an overlap with a session that ends or an agent that is deleted', async () => {
    const repo = new Repository(box);
    const [stays, goes] = [await inWorktree(repo), await inWorktree(repo)];
    const session = inTerminal(repo);
    const files = Object.fromEntries([...'abcdefg'].map((name) => [name, 'x\n']));
    stays.commit(files);
    goes.commit({ a: 'y\n' });
    session.edit(files);
    await shows(stays, '7 +7 -0', [goes.name, session.sessionId]);
    const { files: named, count } = (await agents.get(stays)).overlaps.find(({ id }) => id === session.sessionId);
    assert.deepEqual([named, count], [[...'abcde'], 7]);
    await session.kill();
    await shows(stays, '7 +7 -0', [goes.name]);
    await agents.call('agent/delete', { name: goes.name });
    await shows(stays, '7 +7 -0');
  });

  it('takes in a hand edit at a review, and forgets all when nobody watches', async () => {
    const agent = await inWorktree(new Repository(box));
    agent.commit({ a: 'x\n' });
    await shows(agent, '1 +1 -0');
    agent.write({ b: 'x\n' });
    await list(agent.name);
    await shows(agent, '2 +2 -0');
    agents.client.dispose();
    await agents.connect();
    await shows(agent, null);
  });

  it("follows an undo, and a command's edit in the middle of a turn", async () => {
    const agent = await inWorktree(new Repository(box), { settings: ALLOW_BASH });
    await agents.complete(agent, write(path.join(agent.top, 'a'), 'x\n'));
    await shows(agent, '1 +1 -0');
    await agents.call('agent/undo', { name: agent.name });
    await shows(agent, null);
    await agents.send(agent, inTurn(bash('echo y >> README.md'), ENDLESS));
    await shows(agent, '1 +1 -0');
    assert.equal((await agents.call('agent/stop', { name: agent.name })).length, 1);
  });

  it('gives the list no figures of a runner that has died', async () => {
    const session = inTerminal(new Repository(box));
    session.edit({ a: 'x\n' });
    await shows(session, '1 +1 -0');
    const listed = async () => (await box.json(['list'])).find(({ pid }) => pid === session.pid).changes;
    assert.deepEqual(await listed(), { files: 1, added: 1, removed: 0 });
    signal(box.runnerPid(), 'SIGKILL');
    await eventually(async () => assert.equal(await listed(), null));
  });

  it('starts no git while nothing changes, nor for a session that only reads', async () => {
    const [quiet, unedited, other] = [new Repository(box), new Repository(box), new Repository(box)];
    const [agent, session, reader] = [await inWorktree(quiet), inTerminal(quiet), inTerminal(unedited)];
    session.register({ status: 'busy' });
    agent.commit({ a: 'x\n' });
    session.edit({ a: 'y\n' });
    await shows(session, '1 +1 -0', [agent.name]);

    // Each change in another repository that shows is proof of one more round through all.
    const busy = inTerminal(other);
    const round = (count) => busy.edit({ a: 'x\n'.repeat(count) }) ?? shows(busy, `1 +${count} -0`);
    await round(1);
    const before = gitCalls().length;
    for (const count of [2, 3]) {
      for (const { append } of [session, reader]) append(record.call('Read', { file_path: 'a' }), record.result());
      reader.append(record.call('Bash', { command: 'ls' }), record.result());
      await agents.call('agent/update', { name: agent.name, dailyBudgetUsd: count });
      await box.json(['list']);
      await round(count);
    }
    const calls = gitCalls().slice(before);
    assert.ok(calls.some((call) => call.includes(other.top)));
    assert.deepEqual(
      calls.filter((call) => !call.includes(`-C ${other.top} `)),
      [],
    );
  });

  describe('of a real terminal session', () => {
    needsTmux();

    it('counts all that is changed in the worktree that Claude Code has made for it', async () => {
      const repo = new Repository(box);
      const args = ['--worktree', 'side', '--allowedTools', 'Bash'];
      const claude = await startClaude(box, { cwd: repo.top, args });
      box.api.script('get going', bash('echo x > a && git add a && git commit -qm Add && echo y > b'));
      await claude.submit('get going');
      const { sessionId } = await waitFor('its entry', () => claude.registry());
      await shows({ sessionId }, '2 +2 -0');
      const { checkout, base, files } = await list(sessionId);
      assert.deepEqual([checkout, base], [path.join(repo.top, '.claude/worktrees/side'), repo.head()]);
      assert.deepEqual(
        files.map(({ editedHere }) => editedHere),
        [null, null],
      );
    });
  });
});
