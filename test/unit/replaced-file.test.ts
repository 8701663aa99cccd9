import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { structuredPatch } from 'diff';
import fc from 'fast-check';
import { AskBoard } from '../../src/agents/ask-board';
import { askFields } from '../../src/claude/permission';
import { replacedIn } from '../../src/claude/replaced-file';
import { withDetail } from '../../src/claude/with-detail';
import { askText } from '../../src/conversation/ask-text';
import { editOf, editSides, withoutPrivateText } from '../../src/conversation/edits';
import { useSandbox } from '../support/sandbox';

describe('what a Write replaces', () => {
  const box = useSandbox();
  const request = (file_path, content = 'one\nnew\n') => ({
    agent: 'a',
    cwd: box.root,
    ...askFields({ tool_name: 'Write', input: { file_path, content } }),
  });
  const asked = (file, content?) => new AskBoard().open(request(file, content), () => undefined);
  const textOver = (name, held) => askText(asked(path.basename(box.write(name, held)))).text;

  it('is shown as removed, whatever its line ends and encoding', () => {
    for (const held of ['one\ntwo\n', 'one\r\ntwo\r\n', Buffer.from('\ufeffone\ntwo\n', 'utf16le')]) {
      assert.equal(textOver('a', held), 'a (the whole file, with 1 line removed)\n one\n-two\n+new');
    }
    assert.equal(askText(asked('a', '')).text, 'a (the whole file, with 2 lines removed)\n-one\n-two');
    assert.equal(askText(asked('no/such/file')).text, 'no/such/file (the whole file)\n+one\n+new');
    const sides = editSides(editOf(asked('a')), 'changed since', true);
    assert.deepEqual(sides, { before: 'one\ntwo\n', after: 'one\nnew\n', isExcerpt: false });
  });

  it('is named where it cannot be shown', () => {
    assert.match(textOver('large', 'x'.repeat(600_000)), /^@@ This replaces a file that is too large to show @@$/m);
    assert.match(textOver('image', Buffer.from([0x89, 0, 0xff])), /^@@ This replaces a file that is not text @@$/m);
    assert.match(askText(asked(box.folder('folder'))).text, /^@@ This replaces a file that cannot be read @@$/m);
    assert.match(askText(withDetail(request('from-an-older-runner'))).text, /^@@ .* is not known @@$/m);
  });

  it("is never Claude Code's login, under any name", () => {
    const file = box.write('account/.credentials.json', 'made up');
    assert.deepEqual(asked(file).replaced, { unseen: 'login' });
    if (process.platform === 'win32') return;
    fs.symlinkSync(file, path.join(box.root, 'link'));
    assert.deepEqual(asked('link').replaced, { unseen: 'login' });
  });

  it('is only counted, for a place that no private file may reach', () => {
    const files = ['.env', '.env.local', 'server.pem', 'secrets.yml'].map((name) => box.write(name, 'one\nKEY=1\n'));
    if (process.platform !== 'win32') fs.chmodSync(files[files.push(box.write('own', 'one\nKEY=1\n')) - 1], 0o600);
    for (const ask of files.map((file) => asked(file))) {
      assert.match(askText(ask).text, /^-KEY=1$/m);
      assert.match(askText(withoutPrivateText(ask)).text, /may hold secrets.* removes 1 line @@\n\+one\n\+new$/);
    }
    assert.match(askText(withoutPrivateText(asked(box.write('secretary.ts', 'old\n')))).text, /^-old$/m);
  });

  it('has to be what was shown when the ask is allowed', () => {
    const [board, settlements] = [new AskBoard(), []];
    const { id } = board.open(request(box.write('busy', 'one\n')), (settlement) => settlements.push(settlement));
    box.write('busy', 'one\nmine\n');
    assert.throws(() => board.answer(id, { decision: 'allow' }, 'editor'), /has changed .* nothing was written/);
    assert.deepEqual(
      settlements.map(({ outcome, by }) => [outcome, by]),
      [['deny', 'changed-file']],
    );
  });

  it("is put together from a result's patch", () => {
    const line = fc.constantFrom('a\n', 'b\n', 'c\n', '\n', '-x\n', '\\ y\n');
    const file = fc
      .tuple(fc.array(line, { maxLength: 40, size: 'max' }), fc.constantFrom('', 'z'))
      .map(([lines, rest]) => lines.join('') + rest);
    fc.assert(
      fc.property(file, file, (text, content) => {
        fc.pre(text !== content);
        const { hunks } = structuredPatch('', '', text, content, '', '', { context: 3 });
        assert.deepEqual(replacedIn({ type: 'update', content, originalFile: null, structuredPatch: hunks }), { text });
      }),
      { seed: 14 },
    );
    const tooLargeToDiff = { type: 'update', content: 'a', originalFile: null, structuredPatch: [] };
    assert.deepEqual(replacedIn(tooLargeToDiff), { unseen: 'unknown' });
  });
});
