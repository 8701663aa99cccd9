import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { reviewMessage } from '../../src/editor/review/message';
import { readComments, saveComments } from '../../src/editor/review/saved-comments';
import { useSandbox } from '../support/sandbox';

const comment = (file, line, quote, text, base = undefined) => {
  const side = { target: 'api', isAgent: true, name: 'api', checkout: '/shop', heading: '.', path: file };
  return { id: text, side: base ? { ...side, base } : side, line, quote, text };
};

describe('comments on a review', () => {
  const box = useSandbox();
  const parts = (comments, lines) =>
    reviewMessage(comments, () => lines)
      .split('\n\n')
      .slice(1);

  it('become one message, in the order of the files and their lines', () => {
    const comments = [
      comment('b.md', 0, ['```js', 'a'], 'Close it'),
      comment('a.ts', 6, ['gone'], 'Why?', 'abc'),
      comment('a.ts', 1, ['a'], 'Rename'),
    ];
    assert.deepEqual(parts(comments, ['```js', 'a']), [
      'a.ts:2\n```\na\n```\nRename',
      'a.ts:7 (before your changes)\n```\ngone\n```\nWhy?',
      'b.md:1-2\n````\n```js\na\n````\nClose it',
    ]);
  });

  it('follow their lines to the nearest place, or say that those have changed', () => {
    const comments = [comment('a.ts', 3, ['}'], 'Moved'), comment('a.ts', 9, ['old'], 'Changed')];
    assert.deepEqual(parts(comments, ['}', '', '', '', '}']), [
      'a.ts:5\n```\n}\n```\nMoved',
      'a.ts:10 (these lines have changed since)\n```\nold\n```\nChanged',
    ]);
  });

  it("are saved beside another window's, and outlast a damaged one", () => {
    const folder = box.folder('comments');
    const [mine, theirs] = [comment('a.ts', 0, ['a'], 'Mine'), comment('a.ts', 0, ['a'], 'Theirs')];
    fs.writeFileSync(path.join(folder, 'comments.json'), JSON.stringify({ comments: [{ id: 'torn' }, theirs] }));
    saveComments(folder, [mine.id], [mine]);
    assert.deepEqual(readComments(folder), [theirs, mine]);
    saveComments(folder, [mine.id], []);
    assert.deepEqual(readComments(folder), [theirs]);
  });
});
