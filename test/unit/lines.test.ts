import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { LineSplitter, readLines, readLinesBackward, scanLines } from '../../src/base/lines';
import { memoryFile } from '../support/staged-session';

const SEEDED = { seed: 6, numRuns: 300 };
const content = fc
  .array(fc.oneof(fc.constantFrom('\n', '\n\n', '\r\n', '語', '😀'), fc.string({ maxLength: 30 })), { maxLength: 30 })
  .map((parts) => Buffer.from(parts.join('')));
const inputs = [content, fc.integer({ min: 1, max: 64 }), fc.integer({ min: 1, max: 80 })] as const;

/** What a reader that holds the whole file would find. */
function wholeFileLines(bytes, maxLineBytes) {
  let start = 0;
  return bytes
    .toString()
    .split('\n')
    .map((text, index, all) => {
      const terminated = index < all.length - 1;
      return { text, start, end: (start += Buffer.byteLength(text) + Number(terminated)), terminated };
    })
    .filter(({ text }) => text !== '' && Buffer.byteLength(text) <= maxLineBytes);
}

const plain = ({ bytes, start, end, terminated }) => ({ text: bytes.toString(), start, end, terminated });

async function collect(lines) {
  const all = [];
  for await (const line of lines) all.push(plain(line));
  return all;
}

describe('the line readers', () => {
  it('find the lines of a whole-file parse, forwards and backwards, whatever the size of a chunk', () =>
    fc.assert(
      fc.asyncProperty(...inputs, async (bytes, chunkBytes, maxLineBytes) => {
        const expected = wholeFileLines(bytes, maxLineBytes);
        const range = { end: bytes.length, chunkBytes, maxLineBytes };
        assert.deepEqual(await collect(readLines(memoryFile(bytes), range)), expected);
        assert.deepEqual((await collect(readLinesBackward(memoryFile(bytes), range))).reverse(), expected);
      }),
      SEEDED,
    ));

  it('find them through one small buffer, which shows only the start of a long line', () => {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'hailtree-lines-'));
    const descriptor = fs.openSync(path.join(folder, 'lines'), 'w+');
    const check = (bytes, bufferBytes, maxLineBytes) => {
      fs.writeSync(descriptor, bytes, 0, bytes.length, 0);
      const found = [];
      scanLines(descriptor, { end: bytes.length, maxLineBytes }, Buffer.alloc(bufferBytes), (line) => {
        const whole = bytes.subarray(line.start, line.start + line.length);
        assert.deepEqual(line.bytes, whole.subarray(0, bufferBytes));
        return found.push(plain({ ...line, bytes: whole })) > 0;
      });
      assert.deepEqual(found, wholeFileLines(bytes, maxLineBytes));
    };
    try {
      fc.assert(fc.property(...inputs, check), SEEDED);
    } finally {
      fs.closeSync(descriptor);
      fs.rmSync(folder, { recursive: true });
    }
  });

  it('keep nothing of a line that is over the limit', () => {
    const splitter = new LineSplitter(0, 1000);
    for (let count = 0; count < 100; count++) splitter.push(Buffer.alloc(600, 'x'));
    assert.deepEqual(splitter.pieces, []);
    assert.deepEqual(splitter.push(Buffer.from('\nnext\n')).map(plain), [
      { text: 'next', start: 60_001, end: 60_006, terminated: true },
    ]);
  });
});
