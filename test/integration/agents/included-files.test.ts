import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { CLAUDE } from '../../support/project';
import { itOnUnix, useAgents } from './support';

describe('.worktreeinclude', () => {
  const { box, agents } = useAgents();
  let lastRepo = 0;

  function newRepo(ignored, included, files) {
    const folder = box.repo(`repo-${++lastRepo}`);
    box.write(path.join(folder, '.gitignore'), ignored.join('\n'));
    box.write(path.join(folder, '.worktreeinclude'), included);
    box.write(path.join(folder, 'app/index.js'), '');
    box.git(folder, 'add', '.');
    box.git(folder, 'commit', '-qm', 'Ignore some files');
    for (const file of files) box.write(path.join(folder, file), file);
    return folder;
  }
  const copied = (worktree) => box.git(worktree, 'ls-files', '-z', '--others').split('\0').filter(Boolean);
  const worktreeOf = async (folder) => (await agents.create({ folder, worktree: true })).cwd;
  async function claudesWorktreeOf(cwd) {
    const { code, stderr } = await box.spawn(CLAUDE, ['-p', '--worktree', 'own'], { cwd, input: 'Hi' }).done;
    assert.equal(code, 0, stderr);
    return /^worktree (.*own)$/m.exec(box.git(cwd, 'worktree', 'list', '--porcelain'))[1];
  }

  itOnUnix("brings the same files as into Claude Code's own worktrees", async () => {
    const cases = {
      '.env': ['.env', 'app/.env', 'node_modules/x/.env', 'new/.env'],
      '/top.local': ['top.local', 'app/top.local'],
      'CASE.local': ['case.local'],
      '*.key.local': ['ü ö.key.local', '-a.key.local'],
      'certs/': ['certs/a', 'certs/deep/b', 'app/certs/c'],
      'data/*.json\n!data/big.json': ['data/a.json', 'data/big.json', 'data/b.txt'],
      'build/deep/one': ['build/deep/one', 'build/deep/two'],
      '**/cache/*.pem': ['cache/a.pem', 'app/cache/b.pem', 'vendor/cache/c.pem'],
      '**/far.txt': ['vendor/far.txt'],
      'pack*/out/x': ['packs/out/x'],
      '*/star.txt': ['starred/star.txt'],
      'whole/**': ['whole/a/b'],
      'app/*/gen/y': ['app/one/gen/y'],
      unignored: ['unignored'],
      'spaced.local  ': ['spaced.local'],
      '# other.local': ['other.local'],
    };
    const folders = ['node_modules', 'certs', 'data', 'build', 'cache', 'vendor', 'packs', 'starred', 'whole', 'gen'];
    const folder = newRepo(
      ['.env', '*.local', '.claude', ...folders],
      `\uFEFF${Object.keys(cases).join('\r\n')}\r\n`,
      Object.values(cases).flat(),
    );
    fs.symlinkSync('.env', path.join(folder, 'link.key.local'));
    fs.symlinkSync(box.home, path.join(folder, 'certs/home'));
    const ours = copied(await worktreeOf(folder));
    assert.deepEqual(ours, copied(await claudesWorktreeOf(folder)));
    assert.ok(ours.includes('app/.env') && !ours.includes('node_modules/x/.env'), ours.join());
  });

  itOnUnix('takes them from where Claude Code does, when it starts in a linked worktree', async () => {
    const folder = newRepo(['*.local', '.claude'], '*.local', ['main.local']);
    const linked = path.join(box.root, 'linked');
    box.git(folder, 'worktree', 'add', '-q', linked);
    box.write(path.join(linked, 'linked.local'), '');
    const expected = copied(await claudesWorktreeOf(linked));
    assert.deepEqual([copied(await worktreeOf(linked)), expected.length], [expected, 1]);
  });

  itOnUnix('looks into no ignored folder in which nothing can match', async () => {
    const files = ['app/web/.env', 'app/web/node_modules/x/.env'];
    const folder = newRepo(['.env', 'node_modules'], '.env\n**/.env\napp/*/.env\napp/*/config/*.json', files);
    box.write(path.join(folder, 'app/web/index.js'), '');
    const trace = path.join(box.root, 'trace');
    const traced = await agents.as('cli', { GIT_TRACE: trace });
    assert.deepEqual(copied((await traced.create({ folder, worktree: true })).cwd), ['app/web/.env']);
    const walks = fs.readFileSync(trace, 'utf8').match(/ls-files .*--ignored.*/g);
    assert.deepEqual(walks, ['ls-files -z --others --ignored --exclude-standard --directory']);
  });

  itOnUnix('keeps modes, and neither overwrites what is committed nor writes through a link', async () => {
    const outside = box.folder('outside');
    const folder = newRepo([], Buffer.from('\uFEFF*.local\r\n', 'utf16le'), ['old.local']);
    fs.symlinkSync(outside, path.join(folder, 'config'));
    box.git(folder, 'add', '.');
    box.git(folder, 'commit', '-qm', 'Add a link');
    box.git(folder, 'rm', '-q', 'config', 'old.local');
    box.write(path.join(folder, '.gitignore'), '*.local');
    box.write(path.join(folder, 'config/a.local'), 'secret');
    box.write(path.join(folder, 'old.local'), 'newer');
    fs.chmodSync(box.write(path.join(folder, 'app/key.local'), 'secret'), 0o600);
    box.program(path.join(folder, ':run.local'));

    const worktree = await worktreeOf(folder);
    const modes = ['app/key.local', ':run.local'].map((file) => fs.statSync(path.join(worktree, file)).mode & 0o777);
    assert.deepEqual(modes, [0o600, 0o755]);
    assert.equal(fs.readFileSync(path.join(worktree, 'old.local'), 'utf8'), 'old.local');
    assert.deepEqual(fs.readdirSync(outside), []);
  });
});
