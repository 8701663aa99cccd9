import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { baseSince, worktreeBase } from '../../../src/git/base';
import { diffTrees } from '../../../src/git/changes';
import { diffCheckout, fileAt, patchOfCheckout } from '../../../src/git/checkout-diff';
import { snapshotTree } from '../../../src/git/snapshot';
import { checkoutAround } from '../../../src/sessions/git';
import { useSandbox } from '../../support/sandbox';
import { itOnUnix } from '../agents/support';
import { lines, PNG, Repository, summary } from './support';

describe("a checkout's changes", () => {
  const box = useSandbox();
  const options = () => ({ env: box.env });
  const list = async (repo, base = repo.head()) => summary(await diffCheckout({ top: repo.top, base }, options()));

  /** The patch, applied to a clean copy of the base, has to give the very same files. */
  async function assertPatchApplies(repo, base, env = box.env) {
    const { patch } = await patchOfCheckout({ top: repo.top, base }, { env });
    const copy = `${repo.top}-copy`;
    box.git(box.root, 'clone', '-q', repo.top, copy);
    box.git(copy, 'checkout', '-q', base);
    box.git(copy, 'apply', box.write(`${copy}.patch`, patch));
    assert.equal(await snapshotTree(copy, options()), await snapshotTree(repo.top, options()));
    return patch.toString();
  }

  it('has committed, staged, unstaged and new files, with renames and binary ones', async () => {
    const names = ['committed', 'staged', 'unstaged', 'deleted', 'moved', 'moved by hand'];
    const repo = new Repository(box, {
      ...Object.fromEntries(names.map((name) => [name, lines(name)])),
      'old.png': PNG,
    });
    const base = repo.commit({ '.gitignore': '*.log\n' });
    repo.commit({ committed: `${lines('committed')}more\n` });
    repo.write({ staged: 'one\n', fleeting: 'x\n' }).git('add', '.');
    repo.git('mv', 'moved', 'elsewhere');
    repo.write({ unstaged: lines('unstaged', 8), deleted: null, fleeting: null, 'moved by hand': null, 'a.log': 'x' });
    repo.write({ 'sub/by hand': `${lines('moved by hand')}more\n`, 'new.png': Buffer.from('\0new'), empty: '' });
    repo.write({ 'old.png': Buffer.concat([PNG, PNG]) });

    const expected = [
      'modified committed +1 -0',
      'deleted deleted +0 -10',
      'renamed moved > elsewhere +0 -0',
      'added empty +0 -0',
      'added new.png binary',
      'modified old.png binary',
      'modified staged +1 -10',
      'renamed moved by hand > sub/by hand +1 -0',
      'modified unstaged +0 -2',
    ];
    assert.deepEqual(await list(repo, base), expected);
    await assertPatchApplies(repo, base);
    const tree = await snapshotTree(repo.top, options());
    assert.deepEqual(summary(await diffTrees(repo.top, base, tree, options())), expected);
  });

  it('leaves out what was only touched, changed back or taken out of the index', async () => {
    const files = { touched: 'a\n', 'touched ü.png': PNG, back: 'b\n', 'back.png': PNG, uncached: 'c\n' };
    const repo = new Repository(box, files);
    const base = repo.head();
    repo.commit({ back: 'other\n', 'back.png': Buffer.from('\0other') });
    repo.git('rm', '--cached', 'uncached');
    repo.write(files);
    for (const name of Object.keys(files)) fs.utimesSync(path.join(repo.top, name), 1000, 1000);
    assert.deepEqual(await list(repo, base), []);
    assert.equal((await patchOfCheckout({ top: repo.top, base }, options())).patch.length, 0);
  });

  itOnUnix('takes any name, links, modes and a file that became a folder', async () => {
    const repo = new Repository(box, { script: 'x\n', 'to link': 'y\n', 'to folder': 'z\n', 'bin\n"ary': PNG });
    const names = ['--output=x', ':(glob)*', 'line\nbreak', 'tab\t"quote"', '日本 語'];
    repo.write({ ...Object.fromEntries(names.map((name) => [name, `${name.length}\n`])), 'bin\n"ary': '\0' });
    repo.write({ 'to link': null, 'to folder': null }).write({ 'to folder/inside': 'inside\n' });
    fs.chmodSync(path.join(repo.top, 'script'), 0o755);
    fs.symlinkSync(box.write('secret', 'not to be read'), path.join(repo.top, 'to link'));
    fs.symlinkSync('nowhere', path.join(repo.top, 'new link'));
    const notUtf8 = process.platform === 'linux';
    if (notUtf8) fs.writeFileSync(Buffer.from(`${repo.top}/\xff`, 'latin1'), Buffer.from('caf\xe9\n', 'latin1'));

    assert.deepEqual(await list(repo), [
      'added --output=x +1 -0',
      'added :(glob)* +1 -0',
      'modified bin\n"ary binary',
      'added line\nbreak +1 -0',
      'added new link +1 -0',
      'modified script +0 -0',
      'added tab\t"quote" +1 -0',
      'deleted to folder +0 -1',
      'added to folder/inside +1 -0',
      'modified to link +1 -1',
      'added 日本 語 +1 -0',
      ...(notUtf8 ? ['added \ufffd +1 -0'] : []),
    ]);
    const some = await diffCheckout({ top: repo.top, base: repo.head(), only: names.slice(0, 2) }, options());
    assert.deepEqual(summary(some), ['added --output=x +1 -0', 'added :(glob)* +1 -0']);
    assert.doesNotMatch(await assertPatchApplies(repo, repo.head()), /not to be read/);
  });

  it('names submodules and repositories inside, but no worktree', async () => {
    const [repo, library] = [new Repository(box), new Repository(box)];
    for (const name of ['moved', 'dirty', 'same']) {
      repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library.top, name);
    }
    const base = repo.commit();
    box.git(path.join(repo.top, 'moved'), 'commit', '--allow-empty', '-qm', 'On');
    repo.write({ 'dirty/README.md': 'edited\n', plain: 'x\n' });
    box.repo(path.join(repo.top, 'embedded'));
    repo.git('worktree', 'add', '-q', '.claude/worktrees/side');
    const { files, patch } = await patchOfCheckout({ top: repo.top, base }, options());
    assert.deepEqual(
      files.map(({ path: file, status, isSubmodule }) => [file, status, isSubmodule]),
      [
        ['dirty', 'modified', true],
        ['embedded', 'added', true],
        ['moved', 'modified', true],
        ['plain', 'added', undefined],
      ],
    );
    assert.deepEqual(patch.toString().match(/^\+\+\+ .*/gm), ['+++ b/moved', '+++ b/plain']);
  });

  it('works before the first commit, and in a conflict', async () => {
    const top = path.dirname(box.write('fresh/a', 'a\n'));
    box.git(top, 'init', '-q');
    assert.deepEqual(await list({ top }, null), ['added a +1 -0']);

    const repo = new Repository(box);
    repo.git('checkout', '-qb', 'other');
    repo.commit({ 'README.md': 'other\n' });
    repo.git('checkout', '-q', 'main');
    repo.commit({ 'README.md': 'main\n' });
    assert.throws(() => repo.git('merge', 'other'));
    assert.deepEqual(await list(repo.write({ new: 'x\n' })), ['modified README.md +4 -0', 'added new +1 -0']);
  });

  itOnUnix("heeds none of the user's settings for diffs, and runs none of their programs", async () => {
    const repo = new Repository(box, { '.gitattributes': '* diff=mine\n', 'a ü': 'one\n\ntwo\n', old: lines('old') });
    repo.write({ 'a ü': 'one\n\nthree\n', old: null, new: `${lines('old')}more\n` });
    const plain = await patchOfCheckout({ top: repo.top, base: repo.head() }, options());
    const program = box.program('differ', `#!/bin/sh\ntouch ${box.root}/ran\n`);
    const settings = {
      ...{ 'diff.external': program, 'diff.mine.command': program, 'diff.mine.textconv': program },
      ...{ 'diff.noprefix': 'true', 'diff.context': '0', 'diff.renames': 'false', 'diff.suppressBlankEmpty': 'true' },
      ...{ 'diff.orderFile': 'missing', 'color.ui': 'always', 'status.showUntrackedFiles': 'no', 'core.abbrev': '5' },
    };
    for (const setting of Object.entries(settings)) repo.git('config', ...setting);
    const env = { ...box.env, GIT_EXTERNAL_DIFF: program, GIT_DIFF_OPTS: '-u0', GIT_GLOB_PATHSPECS: '1' };
    assert.deepEqual(await patchOfCheckout({ top: repo.top, base: repo.head() }, { env }), plain);
    assert.equal(fs.existsSync(path.join(box.root, 'ran')), false);
  });

  it('writes nothing into the repository, and minds no lock', async () => {
    const repo = new Repository(box, { a: 'a\n', touched: 't\n' });
    repo.git('config', 'core.splitIndex', 'true');
    repo.git('update-index', '--split-index');
    repo.write({ a: 'b\n', touched: 't\n', new: 'new\n', '.git/index.lock': '' });
    const gitDir = path.join(repo.top, '.git');
    const contents = () =>
      fs
        .readdirSync(gitDir, { recursive: true, withFileTypes: true })
        .map((entry) => [entry.name, entry.isFile() && fs.readFileSync(path.join(entry.parentPath, entry.name))]);
    const before = contents();
    const { files } = await patchOfCheckout({ top: repo.top, base: repo.head() }, options());
    assert.deepEqual(summary(files), ['modified a +1 -1', 'added new +1 -0']);
    assert.deepEqual(contents(), before);
    assert.deepEqual(fs.readdirSync(box.env.TMPDIR), []);
  });

  it('names a huge new file without reading it, and says why it makes no patch', async () => {
    const repo = new Repository(box).write({ 'dump.sql': '', small: 'x\n' });
    fs.truncateSync(path.join(repo.top, 'dump.sql'), 40 * 1024 * 1024);
    assert.deepEqual(await list(repo), ['added dump.sql binary', 'added small +1 -0']);
    const patch = () => patchOfCheckout({ top: repo.top, base: repo.head() }, options());
    await assert.rejects(patch(), { code: 'too-large', message: /dump\.sql.*32 MB.*ignore/ });
    for (const megabytes of [33, 65]) {
      repo.write({ 'dump.sql': null, 'README.md': 'x'.repeat(megabytes * 1024 * 1024) });
      await assert.rejects(patch(), { code: 'too-large', message: /larger than 32 MB/ });
    }
  });

  it('says why git cannot list them', async () => {
    const plain = { top: box.folder('plain'), base: null };
    await assert.rejects(diffCheckout(plain, options()), /not a git repository/);
    await assert.rejects(diffCheckout(plain, { env: { ...box.env, PATH: box.folder('empty') } }), { code: 'no-git' });
  });

  it('refuses a flood of new files', async () => {
    const repo = new Repository(box).write({ 'node_modules/0': '' });
    const file = (number) => path.join(repo.top, 'node_modules', String(number));
    for (let number = 1; number <= 10_000; number++) {
      if (number % 1000 === 0) fs.writeFileSync(file(number), '');
      else fs.linkSync(file(number - (number % 1000)), file(number));
    }
    await assert.rejects(list(repo), { code: 'too-many-files', message: /10001 new files, such as node_modules\// });
  });

  it("gives a commit's file, and nothing else", async () => {
    const repo = new Repository(box, { '-a ü.png': PNG, 'sub/b': 'b\n' });
    const base = repo.head();
    repo.write({ '-a ü.png': 'changed', untracked: 'x' });
    assert.deepEqual(await fileAt(repo.top, base, '-a ü.png', options()), PNG);
    for (const file of ['untracked', 'sub', '', '../secret', './sub/b', '/etc/hosts', '.git/config', 'a\0b']) {
      await assert.rejects(fileAt(repo.top, base, file, options()), { code: 'file-not-found' }, file);
    }
    await assert.rejects(fileAt(repo.top, 'f'.repeat(40), 'sub/b', options()), { code: 'file-not-found' });
    for (const commit of ['HEAD', '', '--batch', `${base}:sub`]) {
      await assert.rejects(fileAt(repo.top, commit, 'b', options()), { code: 'usage' }, commit);
    }
  });
});

describe('the base of changes', () => {
  const box = useSandbox();
  const options = () => ({ env: box.env });
  const BEGAN = Date.parse('2020-06-01T12:00:00Z');

  /** Git dates all that `before` does a day before the conversation began. Returns the files that differ from the base. */
  async function changedAfter(before, during) {
    const date = '2020-05-31T12:00:00Z';
    Object.assign(box.env, { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date });
    const repo = new Repository(box);
    repo.git('checkout', '-qb', 'theirs');
    repo.commit({ theirs: 'theirs\n' });
    repo.git('checkout', '-q', 'main');
    before(repo);
    for (const name of ['GIT_AUTHOR_DATE', 'GIT_COMMITTER_DATE']) delete box.env[name];
    const top = during(repo)?.worktree ?? repo.top;
    const base = await baseSince(checkoutAround(top), BEGAN, options());
    return (await diffCheckout({ top, base }, options())).map((file) => file.path);
  }

  const nothing = () => undefined;
  const earlier = (repo) => repo.commit({ earlier: 'earlier\n' });
  const mine = (repo) => repo.commit({ mine: 'mine\n' });
  const run =
    (...args) =>
    (repo) =>
      repo.git(...args);
  const amend = (repo) => repo.write({ mine: 'mine\n' }).git('add', '.') + repo.git('commit', '--amend', '-qm', 'More');
  const forgetReflog = (repo) => fs.rmSync(path.join(repo.top, '.git/logs'), { recursive: true });

  const cases = {
    committed: [earlier, mine],
    'amended an earlier commit': [earlier, amend],
    'squashed earlier commits with its own': [earlier, run('reset', '--soft', 'HEAD~'), mine],
    'made a branch': [earlier, run('checkout', '-qb', 'side'), mine],
    'switched to another branch': [earlier, run('checkout', '-q', 'theirs'), mine],
    'switched to an older branch': [run('checkout', '-q', 'theirs'), run('checkout', '-q', 'main'), mine],
    'went away and came back': [earlier, mine, run('checkout', '-q', 'theirs'), run('checkout', '-q', 'main')],
    'pulled first': [nothing, run('pull', '-q', '--ff-only', '.', 'theirs'), mine],
    'pulled with a merge': [nothing, mine, run('pull', '-q', '--no-rebase', '--no-edit', '.', 'theirs')],
    'pulled with a rebase': [earlier, mine, run('pull', '-q', '--rebase', '.', 'theirs')],
    rebased: [earlier, mine, run('rebase', '-q', 'theirs')],
    'has no reflog': [earlier, mine, forgetReflog],
    'has a reflog that does not reach back': [earlier, forgetReflog, mine],
  };
  for (const [title, [before, ...steps]] of Object.entries(cases)) {
    it(`leaves only its own work to a session that ${title}`, async () => {
      assert.deepEqual(await changedAfter(before, (repo) => steps.forEach((step) => step(repo))), ['mine']);
    });
  }

  it('is the start of a worktree that is younger than the conversation', async () => {
    const during = (repo) => {
      const worktree = `${repo.top}-side`;
      repo.git('worktree', 'add', '-q', worktree, 'theirs');
      mine(Repository.at(box, worktree));
      return { worktree };
    };
    assert.deepEqual(await changedAfter(earlier, during), ['mine']);
  });

  it('is none if the repository had no commit', async () => {
    const top = box.folder('unborn');
    box.git(top, 'init', '-q');
    assert.equal(await baseSince(checkoutAround(top), Date.now(), options()), null);
    mine(Repository.at(box, top));
    assert.equal(await baseSince(checkoutAround(top), BEGAN, options()), null);
  });

  it("follows a worktree's target as far as the branch has it", async () => {
    const repo = new Repository(box);
    const start = repo.commit({ both: 'start\n' });
    repo.git('worktree', 'add', '-qb', 'work', `${repo.top}-work`);
    const work = Repository.at(box, `${repo.top}-work`);
    const base = (fields = {}) =>
      worktreeBase(checkoutAround(work.top), { base: start, target: 'main', ...fields }, options());
    const first = work.commit({ both: 'mine\n' });
    const moved = repo.commit({ both: 'theirs\n', theirs: 'x\n' });
    assert.equal(await base(), start);
    assert.equal(await base({ base: first }), first);
    assert.equal(await base({ target: 'deleted' }), start);
    assert.equal(await base({ base: 'f'.repeat(40) }), start);

    assert.throws(() => work.git('merge', 'main'));
    assert.equal(await base(), moved);
    const resolved = work.commit({ both: 'resolved\n' });
    assert.equal(await base(), moved);
    repo.git('merge', '-q', 'work');
    assert.equal(await base(), resolved);
  });

  it('takes work that was squashed by hand for merged, but not a part of it', async () => {
    const repo = new Repository(box, { gone: 'x\n' });
    const start = repo.head();
    repo.git('worktree', 'add', '-qb', 'work', `${repo.top}-work`);
    const work = Repository.at(box, `${repo.top}-work`);
    const base = () => worktreeBase(checkoutAround(work.top), { base: start, target: 'main' }, options());
    work.commit({ 'a ü': 'one\n' });
    const tip = work.commit({ b: 'two\n', gone: null });
    repo.commit({ b: 'two\n' });
    assert.equal(await base(), start);
    repo.git('merge', '--squash', 'work');
    repo.commit();
    repo.commit({ 'a ü': 'changed later\n' });
    assert.equal(await base(), tip);
  });
});
