import assert from 'node:assert/strict';
import fc from 'fast-check';
import { oneLine, plainText, revealInvisible, truncate } from '../../src/conversation/safe-text';

const PIECES = ['\x1b', '[', ']', '31m', '\x07', '\x9b', '\r', '\n', '\u202e', '\u200b', ' ', 'a', '😀', '\\'];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 30 }).map((pieces) => pieces.join(''));
const always = (holds) => fc.assert(fc.property(hostile, fc.integer({ min: 1, max: 12 }), holds), { seed: 7 });

describe('safe text', () => {
  it('loses terminal escapes and reordering marks, and keeps lines, tabs and other scripts', () => {
    assert.equal(plainText('\x1b[1;31mred\x1b[0m\r\n\t\x1b]8;;https://a.invalid\x07link\u202e'), 'red\n\tlink');
    assert.equal(plainText('日本語 👩‍👩‍👧 می‌خواهم'), '日本語 👩‍👩‍👧 می‌خواهم');
    always((text) => !/(?![\t\n])[\p{Cc}\u202e]/u.test(plainText(text)));
  });

  it('is cut to its limit, never inside a character', () => {
    assert.equal(oneLine('\n\n  two\n\tlines '), 'two lines');
    assert.equal(truncate('ab😀cd', 4), 'ab…');
    always((text, max) => oneLine(text, max).length <= max && oneLine(text, max).isWellFormed());
  });

  it('spells out what cannot be seen, and removes nothing', () => {
    assert.equal(revealInvisible('rm\u00a0a\u200b\r\n\tb \u{e0041}'), 'rm‹U+00A0›a‹U+200B›‹U+000D›\n\tb ‹U+E0041›');
    const restore = (text) => text.replace(/‹U\+(\w+)›/g, (_, hex) => String.fromCodePoint(parseInt(hex, 16)));
    always(
      (text) => restore(revealInvisible(text)) === text && plainText(revealInvisible(text)) === revealInvisible(text),
    );
  });
});
