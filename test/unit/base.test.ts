import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { coalesce } from '../../src/base/coalesce';
import { Disposables } from '../../src/base/disposable';
import { fileLog } from '../../src/base/log';
import { hailtreePaths, isInside, resolvePath, withoutSecrets } from '../../src/base/paths';
import { readIfThere, rewriteFile } from '../../src/base/rewrite';
import { decodeText } from '../../src/base/text';
import { compareVersions } from '../../src/base/version';
import { inert } from '../../src/editor/inert';
import { useSandbox } from '../support/sandbox';

describe('small general parts', () => {
  const box = useSandbox();

  it('coalesces refreshes into one running and one waiting', async () => {
    let runs = 0;
    const refresh = coalesce(async () => ++runs);
    assert.deepEqual(await Promise.all([refresh(), refresh(), refresh()]), [1, 2, 2]);
    assert.equal(await refresh(), 3);
  });

  it('releases everything once, in reverse, despite a failure', () => {
    const released = [];
    const owner = new Disposables();
    owner.defer(() => released.push('first'));
    owner.defer(() => assert.fail('broken'));
    owner.defer(() => released.push('last'));
    assert.throws(() => owner.dispose(), /broken/);
    owner.dispose();
    owner.defer(() => released.push('late'));
    assert.deepEqual(released, ['last', 'first', 'late']);
  });

  it('decodes UTF-8 and what a byte order mark names, and names the file of anything else', () => {
    const text = '{"name": "Prüfer 審査"}';
    const wide = Buffer.from(`\ufeff${text}`, 'utf16le');
    for (const bytes of [Buffer.from(text), Buffer.from(`\ufeff${text}`), wide, Buffer.from(wide).swap16()]) {
      assert.equal(decodeText(bytes, 'a.json'), text);
    }
    const others = {
      'Windows-1252': Buffer.from('Größe', 'latin1'),
      'Shift JIS': Buffer.from('93fa967b8cea', 'hex'),
      'UTF-16 without a mark': Buffer.from('{}', 'utf16le'),
      'UTF-16 cut short': wide.subarray(0, -1),
      'UTF-32': Buffer.from('fffe00007b0000007d000000', 'hex'),
    };
    for (const [name, bytes] of Object.entries(others)) {
      assert.throws(() => decodeText(bytes, name), { message: new RegExp(`^${name} .*Save it as UTF-8`) });
    }
  });

  it("works a change to a user's file out again when it was saved meanwhile", () => {
    for (const start of ['missing', 'plain', 'hard-linked']) {
      const file = path.join(box.folder('rewritten'), start);
      if (start !== 'missing') box.write(file, 'old');
      if (start === 'hard-linked') fs.linkSync(file, `${file}.twin`);
      let saves = 1;
      rewriteFile(file, () => {
        const from = readIfThere(file);
        if (saves-- > 0) box.write(file, 'saved');
        return { from, to: Buffer.from(`${from} and added`) };
      });
      assert.equal(fs.readFileSync(start === 'hard-linked' ? `${file}.twin` : file, 'utf8'), 'saved and added');
    }
    assert.equal(fs.readdirSync(box.folder('rewritten')).length, 4);
  });

  it('keeps a log within twice its cap, with the newest lines', () => {
    const file = path.join(box.root, 'logs', 'test.log');
    const log = fileLog(file, 1000);
    for (let line = 0; line < 200; line++) log.info(`line ${line}`);
    assert.deepEqual(fs.readdirSync(path.dirname(file)), ['test.log', 'test.log.1']);
    assert.ok(fs.statSync(file).size + fs.statSync(`${file}.1`).size < 2100);
    assert.match(fs.readFileSync(file, 'utf8'), /info line 199\n$/);
  });

  it('brings no removed home back for a line of the log', () => {
    fileLog(path.join(box.root, 'removed', 'logs', 'test.log')).warn('A write has failed');
    assert.ok(!fs.existsSync(path.join(box.root, 'removed')));
  });

  it('takes paths as people type them', () => {
    const expected = path.join(box.home, 'my work');
    for (const typed of ['~/my work', '"~/my work"', `'${expected}'`]) {
      assert.equal(resolvePath(typed, box.env), expected);
    }
    assert.equal(hailtreePaths({ ...box.env, HAILTREE_HOME: ' ' }).home, path.join(box.home, '.hailtree'));
  });

  it('tells a folder from one whose name only starts alike', () => {
    const inside = ['/a/b', '/a/b/c', '/a/b/..c', '/a/bc', '/a'].map((file) => isInside(file, '/a/b'));
    assert.deepEqual(inside, [true, true, true, false, false]);
  });

  it('removes the Discord token from an environment, in any case', () => {
    assert.deepEqual(withoutSecrets({ DISCORD_TOKEN: 'a', Discord_Token: 'b', PATH: 'c' }), { PATH: 'c' });
  });

  it('orders versions by number', () => {
    const sorted = ['2.1.358', '2.1.59', '10.0.0', '2.1.248-beta'].sort(compareVersions);
    assert.deepEqual(sorted, ['2.1.59', '2.1.248-beta', '2.1.358', '10.0.0']);
  });

  it('leaves no link or icon in text for a notification', () => {
    assert.equal(inert('[a](command:x) $(bug)\x1b[31m'), '[a]\u2060(command:x) $\u2060(bug)');
  });
});
