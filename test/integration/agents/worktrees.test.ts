import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { isAlive } from '../../support/processes';
import { needsTmux, startClaude } from '../../support/terminal';
import { waitFor } from '../../support/wait';
import { itOnUnix, refuses, useAgents } from './support';

describe("an agent's worktree", () => {
  const { box, agents } = useAgents();
  const remove = (agent, options = {}) => agents.call('agent/delete', { name: agent.name, ...options });
  const branches = (folder) => box.git(folder, 'branch', '--format=%(refname:short)').split('\n');
  let lastRepo = 0;

  /** A repository that ignores some things and has a submodule which is not set up. */
  function newRepo() {
    const folder = box.repo(`repo-${++lastRepo}`);
    box.write(path.join(folder, '.gitignore'), 'node_modules/\nnotes/\nscratch/\n*.log\n.env\n');
    box.git(folder, 'add', '.');
    box.git(folder, 'update-index', '--add', '--cacheinfo', `160000,${box.git(folder, 'rev-parse', 'HEAD')},vendor`);
    box.git(folder, 'commit', '-qm', 'Ignore some files');
    return folder;
  }

  describe('stays when the agent is deleted', () => {
    const inside = (cwd, name) => box.write(path.join(cwd, name), 'work');
    const commitDetached = (cwd) => {
      box.git(cwd, 'checkout', '-q', '--detach');
      box.git(cwd, 'commit', '-q', '--allow-empty', '-m', 'Only here');
    };
    const overlooked = (flag) => [
      /changes to README\.md, which git was told to overlook/,
      (cwd) => {
        box.git(cwd, 'update-index', flag, 'README.md');
        inside(cwd, 'README.md');
      },
    ];
    /** Each leaves work that `git status` does not show, and gives the folder that it is in if that is another. */
    const CASES = {
      'an edit under --skip-worktree': overlooked('--skip-worktree'),
      'an edit under --assume-unchanged': overlooked('--assume-unchanged'),
      "a file in a submodule's folder": [/submodule vendor holds files/, (cwd) => void inside(cwd, 'vendor/patch.c')],
      'a worktree in an ignored folder': [
        /scratch.inner in it is a repository or a worktree/,
        (cwd) => {
          box.git(cwd, 'worktree', 'add', '-q', '--detach', 'scratch/inner');
          inside(cwd, 'scratch/inner/README.md');
        },
      ],
      'a bare repository among its dependencies': [
        /node_modules.fork in it is a repository/,
        (cwd) => void box.git(cwd, 'init', '-q', '--bare', 'node_modules/fork'),
      ],
      'a detached commit in a folder that was moved with mv': [
        /may have been moved.*git worktree repair/,
        (cwd) => {
          commitDetached(cwd);
          fs.renameSync(cwd, path.join(box.root, 'moved-by-hand'));
          return path.join(box.root, 'moved-by-hand');
        },
      ],
      'a folder that git has moved': [
        /checked out in .*moved-by-git/,
        (cwd) => (
          box.git(cwd, 'worktree', 'move', '.', path.join(box.root, 'moved-by-git')),
          path.join(box.root, 'moved-by-git')
        ),
      ],
      'a detached commit that was left behind': [
        /the commit \w+ was made there and is on no branch/,
        (cwd) => {
          commitDetached(cwd);
          box.git(cwd, 'checkout', '-q', '-');
        },
      ],
      'a bisection under way': [/in the middle of something/, (cwd) => void box.git(cwd, 'bisect', 'start')],
      'a lock': [/it is locked/, (cwd) => void box.git(cwd, 'worktree', 'lock', '.')],
    };
    for (const [work, [reason, leave]] of Object.entries(CASES)) {
      it(`with ${work}`, async () => {
        const folder = newRepo();
        const agent = await agents.create({ folder, worktree: true });
        const place = leave(agent.cwd) ?? agent.cwd;
        const state = () => [
          box.git(place, 'reflog'),
          branches(folder),
          fs.readdirSync(place, { recursive: true }).sort(),
        ];
        const before = state();
        assert.match((await remove(agent, { dryRun: true })).kept.join(), reason);
        assert.match((await remove(agent)).kept.join(), reason);
        assert.deepEqual(state(), before);
      });
    }

    describe('under a live session', () => {
      needsTmux();
      it('as does its workspace', async () => {
        const agent = await agents.create({ folder: newRepo(), worktree: true });
        // Before the first CLI starts, since that writes the same file.
        box.trust(agent.workspace);
        const panes = [await startClaude(box, { cwd: agent.cwd }), await startClaude(box, { cwd: agent.workspace })];
        for (const pane of panes) await pane.waitForStatus('idle');
        const { kept } = await remove(agent);
        assert.deepEqual(
          kept.map((line) => Number(/live session \(process (\d+)\)/.exec(line)[1])),
          [panes[1].pid, panes[0].pid],
        );
        assert.ok(fs.existsSync(agent.cwd) && fs.existsSync(agent.instructionsFile));
      });
    });
  });

  it('goes once its work is merged, also after an amended commit and in a sparse checkout', async () => {
    const folder = newRepo();
    const agent = await agents.create({ folder, worktree: true });
    box.write(path.join(agent.cwd, 'src', 'new.js'), 'new');
    box.git(agent.cwd, 'add', '.');
    box.git(agent.cwd, 'commit', '-qm', 'Add');
    box.git(agent.cwd, 'commit', '-q', '--amend', '-m', 'Add a file');
    box.git(agent.cwd, 'sparse-checkout', 'set', 'docs');
    box.git(folder, 'merge', '-q', agent.branch);
    assert.deepEqual((await remove(agent)).kept, []);
    assert.deepEqual([fs.existsSync(agent.cwd), branches(folder)], [false, ['main']]);
  });

  it('names all that git ignores, and keeps a copy of what exists nowhere else', async () => {
    const folder = newRepo();
    const agent = await agents.create({ folder, worktree: true });
    const logs = Array.from({ length: 40 }, (_, n) => `a-rather-long-name-${n}.log`);
    const own = [...logs, 'notes/design.md'];
    for (const name of [...own, '.env', 'node_modules/left-pad/index.js']) box.write(path.join(agent.cwd, name), name);
    box.write(path.join(folder, '.env'), '.env');

    const plan = await remove(agent, { dryRun: true });
    const named = /git ignores there: (.*)/.exec(plan.removed.join('\n'))[1].split(', ');
    assert.deepEqual(named.sort(), [...own, '.env', 'node_modules/'].sort());
    assert.deepEqual(await remove(agent), plan);
    const [, spared] = /copying 41 files that may exist nowhere else to (.*?), with/.exec(plan.removed.join());
    assert.deepEqual(fs.readdirSync(spared).sort(), [...logs, 'notes'].sort());
    assert.equal(fs.readFileSync(path.join(spared, 'notes', 'design.md'), 'utf8'), 'notes/design.md');
    assert.ok(!fs.existsSync(agent.cwd));
  });

  describe('with a post-checkout hook', () => {
    function hooked(script) {
      const folder = newRepo();
      box.program(path.join(folder, '.git/hooks/post-checkout'), `#!/bin/sh\n${script}\n`);
      return folder;
    }
    /** A repository whose hook never ends, and how to wait for that hook's process. */
    function hanging() {
      const pidFile = path.join(box.root, `hook-${lastRepo}.pid`);
      const started = async () => {
        const pid = await waitFor('the hook', () => Number(fs.readFileSync(pidFile, 'utf8')));
        box.adopt(pid);
        return pid;
      };
      return { folder: hooked(`echo $$ > '${pidFile}'; exec sleep 600`), started };
    }
    async function assertNothingLeft(folder, name) {
      assert.deepEqual([branches(folder), box.git(folder, 'worktree', 'list').split('\n').length], [['main'], 1]);
      const places = ['worktrees', 'workspaces'].map((kind) => path.join(box.paths.home, kind, name));
      assert.deepEqual(places.filter(fs.existsSync), []);
      assert.ok(!(await agents.call('folder/trusted')).includes(folder));
    }

    itOnUnix('is made when that works, though it leaves a process running', async () => {
      const folder = hooked(`sleep 600 & echo $! > daemon.log`);
      const { cwd } = await agents.create({ folder, worktree: true });
      const pid = Number(fs.readFileSync(path.join(cwd, 'daemon.log'), 'utf8'));
      box.adopt(pid);
      assert.ok(isAlive(pid));
    });

    itOnUnix('leaves nothing when that fails', async () => {
      const folder = hooked('touch half-done; echo no network >&2; exit 1');
      await refuses(
        agents.create({ name: 'failed', folder, worktree: true }),
        'git-failed',
        /post-checkout.*no network/,
      );
      await assertNothingLeft(folder, 'failed');
    });

    itOnUnix('leaves nothing when that outlasts the time limit', async () => {
      const { folder, started } = hanging();
      await agents.setEnv({ HAILTREE_GIT_TIMEOUT_SECONDS: '2' });
      const creating = agents.create({ name: 'late', folder, worktree: true });
      const [pid] = await Promise.all([
        started(),
        refuses(creating, 'git-timeout', /post-checkout.*HAILTREE_GIT_TIMEOUT/),
      ]);
      await waitFor('the hook to end', () => !isAlive(pid));
      await assertNothingLeft(folder, 'late');
    });

    itOnUnix('leaves the name free when the runner is killed while that runs', async () => {
      const { folder, started } = hanging();
      const lost = refuses(agents.create({ name: 'cut', folder, worktree: true }), 'runner-lost');
      await started();
      await Promise.all([agents.killRunner(), lost]);
      assert.equal((await agents.create({ name: 'cut' })).name, 'cut');
    });

    itOnUnix('holds up no other agent while that hangs, nor the stop of the runner', async () => {
      const { folder, started } = hanging();
      await agents.setEnv({ HAILTREE_GIT_TIMEOUT_SECONDS: '3600' });
      const refused = refuses(agents.create({ name: 'hung', folder, worktree: true }), 'runner-closing', /git/);
      const pid = await started();
      await refuses(agents.create({ name: 'hung' }), 'agent-exists');
      assert.deepEqual((await remove(await agents.create({ folder: newRepo(), worktree: true }))).kept, []);
      await box.json(['runner', 'stop']);
      await refused;
      await waitFor('the hook to end', () => !isAlive(pid));
      await agents.connect();
      await assertNothingLeft(folder, 'hung');
    });
  });
});
