import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { readPage } from '../../src/history/pages';
import { useSandbox } from '../support/sandbox';
import { jsonLines, record } from '../support/staged-session';

describe('a page of a transcript', () => {
  const box = useSandbox();

  it('ends where it was read to, at whatever moment /cd moves the file', async () => {
    for (let turns = 0, wasLate = false; !wasLate; turns++) {
      let isSettled = false;
      const file = box.write('before.jsonl', jsonLines([record.prompt('one'), record.answer('apple')]));
      const moved = file.replace('before.jsonl', 'after.jsonl');
      const reading = readPage(file, {})
        .catch((error) => assert.equal(error.code, 'transcript-gone'))
        .finally(() => (isSettled = true));
      for (let turn = 0; turn < turns; turn++) await nextTurn();
      wasLate = isSettled;
      fs.renameSync(file, moved);
      const page = await reading;
      if (page) assert.deepEqual((await readPage(moved, { after: page.end })).events, []);
    }
  });
});
