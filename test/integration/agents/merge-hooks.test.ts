import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { namesIn } from '../../../src/base/small-files';
import { isAlive, signal } from '../../support/processes';
import { findProgram } from '../../support/project';
import { waitFor } from '../../support/wait';
import { LINES, paths, shouting, useMerges } from './merge-support';
import { refuses } from './support';

(process.platform === 'win32' ? describe.skip : describe)("a merge and the user's hooks", () => {
  const { box, agents, git, text, put, commit, start, stateOf, unchanged, hook, gate, status, subjects } = useMerges();
  const settled = () =>
    waitFor('the merge to settle', () => namesIn(path.join(box.paths.home, 'merging')).length === 0);

  /** The target has moved on, the user has another edit, and the agent's work is not committed. */
  async function diverged() {
    const started = await start();
    commit(started.repo, { 'a.txt': shouting('nine'), 'moved/on': 'on' }, 'Moved on');
    put(started.repo, { 'README.md': 'mine' });
    put(started.tree, { 'a.txt': shouting('one'), 'b.txt': null, 'new/file': 'new', 'z.slow': 'last' });
    return started;
  }

  function assertMerged({ repo, tree }) {
    assert.deepEqual([text(repo, 'a.txt'), text(repo, 'z.slow')], [shouting('one', 'nine'), 'last']);
    assert.deepEqual([status(repo), status(tree)], ['M README.md', '']);
    git(repo, 'merge-base', '--is-ancestor', git(tree, 'rev-parse', 'HEAD'), 'main');
  }

  for (const squash of [false, true]) {
    it(`runs them from the user's checkout, on what each commit of a ${squash ? 'squash' : 'merge'} holds`, async () => {
      const started = await diverged();
      const { repo, tree, agent, merge } = started;
      const log = path.join(box.root, `${agent.name}.log`);
      const note = (what) => `echo $(basename "$0") $(git branch --show-current) ${what} >> '${log}'`;
      const look = note('$(git diff --cached --name-only -- a.txt moved) $(grep -c [A-Z] a.txt) $(cat node_modules/x)');
      git(repo, 'config', 'core.hooksPath', '.husky/_');
      put(repo, { '.husky/_/.gitignore': '*' });
      put(tree, { '.husky/_/.gitignore': '*', 'node_modules/x': 'installed' });
      hook(tree, 'pre-commit', 'exit 1', '.husky/_');
      for (const name of ['pre-commit', 'pre-merge-commit']) hook(repo, name, look, '.husky/_');
      for (const name of ['post-commit', 'post-merge']) hook(repo, name, note(''), '.husky/_');
      hook(repo, 'commit-msg', 'printf "\\nChecked: yes\\n" >> "$1"', '.husky/_');
      await merge({ squash, message: 'Shout' });
      assertMerged(started);
      assert.equal(git(repo, 'log', '-1', '--format=%B'), 'Shout\n\nChecked: yes');
      const ofSquash = ['pre-commit main a.txt 2 installed', 'post-merge main', 'post-commit main'];
      const ofMerge = [
        `pre-commit ${agent.branch} a.txt 1 installed`,
        'pre-merge-commit main a.txt 2 installed',
        'post-merge main',
        `post-commit ${agent.branch}`,
      ];
      assert.deepEqual(text(log, '').trim().split('\n'), squash ? ofSquash : ofMerge);
      assert.equal(text(tree, 'node_modules/x'), 'installed');
    });
  }

  it('gives the output of one that refuses, and leaves all as it was', async () => {
    const { repo, tree, agent, merge } = await diverged();
    for (const name of ['pre-commit', 'commit-msg', 'pre-merge-commit', 'reference-transaction']) {
      const file = hook(
        repo,
        name,
        '[ "$1" = prepared ] && ! grep -q refs/heads/main && exit; echo Lint says no; exit 1',
      );
      const [code, message] =
        name === 'reference-transaction'
          ? ['git-failed', /^Nothing was merged.*Lint says no/]
          : ['hook-failed', new RegExp(`${name} hook refused.*: Lint says no$`)];
      await unchanged([repo, tree], async () => {
        await refuses(merge(), code, message);
        if (name !== 'pre-merge-commit') await refuses(merge({ squash: true }), code, message);
        if (name === 'pre-commit') await refuses(agents.call('agent/catch-up', agent), code, message);
      });
      fs.rmSync(file);
    }
    hook(repo, 'post-merge', 'exit 1');
    assert.equal((await merge()).merged, true);
  });

  for (const [how, staging] of [
    ['and stages', 'git add a.txt'],
    ['without staging it', ''],
  ]) {
    it(`merges nothing unseen when one rewrites a file ${how}`, async () => {
      const { repo, tree, merge } = await start();
      put(tree, { 'a.txt': 'untidy' });
      hook(repo, 'pre-commit', `echo tidy > a.txt; ${staging}`);
      await unchanged([repo], () => refuses(merge(), 'merge-changed', /a hook/));
      await merge({ confirmed: (await merge({ dryRun: true })).digest });
      assert.equal(text(repo, 'a.txt'), 'tidy\n');
    });
  }

  it('notices what the user does while one runs, and holds messages back', async () => {
    const { repo, tree, agent, merge } = await diverged();
    const during = async (act) => {
      const stop = gate();
      hook(repo, 'pre-commit', stop.script);
      const merging = merge();
      merging.catch(() => undefined);
      await stop.reached();
      await act();
      return unchanged([tree], () => (stop.open(), merging));
    };
    await refuses(
      during(() => commit(repo, {})),
      'merge-changed',
      /main has just moved/,
    );
    let run;
    const { inTheWay } = await during(async () => {
      run = await agents.send(agent, 'Next');
      put(repo, { 'b.txt': 'mine' });
      assert.equal((await agents.call('run/get', run)).status, 'queued');
    });
    assert.deepEqual([inTheWay, (await agents.ended(run)).status], [['b.txt'], 'completed']);
  });

  (findProgram('ssh-keygen') ? it : it.skip)("signs each commit, with the identity of the user's folder", async () => {
    const { repo, tree, merge } = await diverged();
    const key = path.join(box.root, 'signing-key');
    const settings = `[user]\nname = At Work\nsigningKey = ${key}\n[gpg]\nformat = ssh\n[commit]\ngpgSign = yes\n`;
    git(repo, 'config', `includeIf.gitdir:${repo}/.path`, box.write('at-work', settings));
    await unchanged([repo, tree], () => refuses(merge(), 'git-failed', /signing-key/));
    await box.spawn(findProgram('ssh-keygen'), ['-q', '-t', 'ed25519', '-N', '', '-f', key]).done;
    await merge();
    for (const each of ['main', 'main^2'])
      assert.match(git(repo, 'cat-file', 'commit', each), /author At Work.*\n.*\ngpgsig/);
  });

  describe('when the runner ends', () => {
    /** Has git stop as it writes the last of the agent's files into the user's checkout. */
    function inCheckout(repo, script) {
      const filter = hook(repo, 'filter', `if [ "$PWD" = '${repo}' ]; then ${script}; fi; cat`);
      put(repo, { '.git/info/attributes': '*.slow filter=slow\n' });
      git(repo, 'config', 'filter.slow.smudge', `'${filter}'`);
    }
    const STEPS = {
      'the first hook': [false, (repo, script) => hook(repo, 'pre-commit', script)],
      'the last hook before the merge': [
        false,
        (repo, script) => hook(repo, 'commit-msg', `[ $(git branch --show-current) != main ] || ${`{ ${script}; }`}`),
      ],
      "the change to the user's files": [true, inCheckout],
      'the move of the branch': [
        true,
        (repo, script) => hook(repo, 'reference-transaction', `if grep -q refs/heads/main; then ${script}; fi`),
      ],
      'the hook after the merge': [true, (repo, script) => hook(repo, 'post-merge', script)],
    };

    async function stoppedAt(install, squash) {
      const started = await diverged();
      const stop = gate();
      install(started.repo, stop.script);
      const before = stateOf(started.repo, started.tree);
      const cutShort = assert.rejects(started.merge({ squash }));
      await stop.reached();
      return { ...started, stop, before, cutShort };
    }

    Object.entries(STEPS).forEach(([step, [isFinished, install]], index) => {
      it(`by SIGKILL during ${step}, the merge is ${isFinished ? 'finished' : 'taken back'}`, async () => {
        const squash = index % 2 === 1;
        const merging = await stoppedAt(install, squash);
        const { repo, tree, agent, stop, before, cutShort } = merging;
        const left = await agents.killRunner();
        await cutShort;
        stop.open();
        await settled();
        await waitFor('git to end', () => !left.some(isAlive));
        if (!isFinished) {
          assert.deepEqual(stateOf(repo, tree), before);
          await merging.merge({ squash });
        }
        assertMerged(merging);
        assert.equal((await agents.get(agent)).base, git(tree, 'rev-parse', 'HEAD'));
      });
    });

    for (const step of ['the first hook', "the change to the user's files"]) {
      it(`by a stop during ${step}, it does not wait, and nothing stays half done`, async () => {
        const [isFinished, install] = STEPS[step];
        const merging = await stoppedAt(install, true);
        const runner = box.runnerPid();
        box.adopt(await merging.stop.reached());
        signal(runner, 'SIGTERM');
        await merging.cutShort;
        await waitFor('the runner to end', () => !isAlive(runner));
        merging.stop.open();
        await agents.connect();
        await settled();
        if (isFinished) assertMerged(merging);
        else assert.deepEqual(stateOf(merging.repo, merging.tree), merging.before);
      });
    }

    it("with its git, the user's files go back once the lock is removed, apart from a later edit", async () => {
      const { repo, merge, stop, cutShort } = await stoppedAt(inCheckout, false);
      for (const pid of await agents.killRunner()) signal(pid, 'SIGKILL');
      await cutShort;
      stop.open();
      assert.equal(text(repo, 'a.txt'), shouting('one', 'nine'));
      await refuses(merge({ dryRun: true }), 'merge-unfinished', /index\.lock. If none is running, remove that file/);
      put(repo, { 'new/file': 'edited', '.git/index.lock': null });
      await settled();
      assert.deepEqual([text(repo, 'a.txt'), text(repo, 'b.txt')], [shouting('nine'), LINES]);
      assert.deepEqual([status(repo), subjects(repo)], ['M README.md\n?? new/', ['Moved on']]);
      assert.deepEqual((await merge()).inTheWay, ['new/file']);
    });

    it("after a squash, a worktree that was edited meanwhile does not undo the target's work", async () => {
      const { repo, tree, merge, stop, cutShort } = await stoppedAt(STEPS['the hook after the merge'][1], true);
      put(tree, { 'a.txt': shouting('one', 'five') });
      await agents.killRunner();
      await cutShort;
      stop.open();
      await settled();
      assert.deepEqual(paths(await merge({ squash: true })), ['a.txt']);
      assert.equal(text(repo, 'a.txt'), shouting('one', 'five', 'nine'));
    });
  });

  it("puts the user's files back if git fails among them", async () => {
    const { repo, tree, merge } = await diverged();
    put(repo, { '.git/info/attributes': '*.slow filter=broken\n' });
    for (const [key, value] of Object.entries({ clean: 'cat', smudge: 'false', required: 'true' }))
      git(repo, 'config', `filter.broken.${key}`, value);
    await unchanged([repo, tree], () => refuses(merge(), 'git-failed', /^Nothing was merged.*z\.slow/));
  });
});
