import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { installCopy } from '../../src/setup/installed-copy';
import { installShellCommand, uninstallShellCommand } from '../../src/setup/shell-command';
import { VERSION } from '../../src/base/version';
import { DIST } from '../support/project';
import { useSandbox } from '../support/sandbox';

describe('Install Shell Command', () => {
  const box = useSandbox({ each: true });
  const inHome = (...parts) => path.join(box.home, ...parts);
  const withPath = (...folders) => ({ ...box.env, PATH: folders.join(path.delimiter) });

  describe('on Linux and macOS', () => {
    beforeEach(async function () {
      if (process.platform === 'win32') this.skip();
      await installCopy(box.env, DIST);
    });

    it('uses a folder on PATH, and the command runs with no Node there', async () => {
      const env = withPath(`${inHome('bin')}/`);
      const expected = { file: inHome('bin', 'hailtree'), isOnPath: true, shadowedBy: undefined };
      assert.deepEqual(installShellCommand(env), expected);
      assert.deepEqual(installShellCommand(env), expected);
      assert.equal((await box.spawn('/bin/sh', ['-c', 'hailtree --version'], { env }).done).stdout, `${VERSION}\n`);
      assert.deepEqual(uninstallShellCommand(env), [expected.file]);
      assert.deepEqual(fs.readdirSync(inHome('bin')), []);
    });

    it('says when the folder is not on PATH, or another hailtree comes first', () => {
      assert.equal(installShellCommand(withPath()).isOnPath, false);
      const other = box.write('npm/hailtree', '');
      assert.equal(installShellCommand(withPath(path.dirname(other), inHome('.local', 'bin'))).shadowedBy, other);
    });

    it("leaves another program's file alone", () => {
      const other = box.write('home/.local/bin/hailtree', 'theirs');
      assert.throws(() => installShellCommand(withPath()), { code: 'shell-command-exists' });
      assert.deepEqual(uninstallShellCommand(withPath()), []);
      assert.equal(fs.readFileSync(other, 'utf8'), 'theirs');
    });

    it('names another way when it cannot write', () => {
      box.write('home/.local', 'a file in place of the folder');
      assert.throws(() => installShellCommand(withPath()), /Add .*\.hailtree.bin to PATH instead/);
    });
  });

  it('writes a batch file on Windows, since a link would need an administrator', () => {
    const apps = box.folder('home/AppData/Local/Microsoft/WindowsApps');
    const { file, isOnPath } = installShellCommand(withPath(apps), 'win32');
    assert.deepEqual([file, isOnPath], [path.join(apps, 'hailtree.cmd'), true]);
    assert.match(fs.readFileSync(file, 'utf8'), /\r\n@"%USERPROFILE%.\.hailtree.bin.hailtree\.cmd" %\*\r\n$/);
    assert.deepEqual(uninstallShellCommand(withPath(apps), 'win32'), [file]);
  });
});
