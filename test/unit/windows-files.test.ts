import assert from 'node:assert/strict';
import fs from 'node:fs';
import { replaceFile } from '../../src/base/files';
import { withUpperDrive } from '../../src/base/paths';

describe('files on Windows', () => {
  it('are replaced once a reader has let go', () => {
    const { renameSync } = fs;
    let attempts = 0;
    fs.renameSync = () => {
      if (++attempts < 4) throw Object.assign(new Error('in use'), { code: 'EPERM' });
    };
    try {
      assert.throws(() => replaceFile('draft', 'file', 'linux'), /in use/);
      replaceFile('draft', 'file', 'win32');
      assert.equal(attempts, 4);
    } finally {
      fs.renameSync = renameSync;
    }
  });

  it('are in one folder whatever the case of its drive', () => {
    assert.deepEqual(
      [withUpperDrive('e:\\Work', 'win32'), withUpperDrive('e:\\Work', 'linux')],
      ['E:\\Work', 'e:\\Work'],
    );
  });
});
