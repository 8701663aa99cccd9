import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { pause } from '../../../src/base/files';
import { openDatabase } from '../../../src/base/sqlite';
import { makeHistory, RARE_PHRASE } from '../../support/make-history';
import { jsonLines, record } from '../../support/staged-session';
import { spent, useHistory } from './support';

const { prompt, answer, result } = record;

describe('the index of past sessions', () => {
  const { box, ask, write, sessions, titles, found, totals } = useHistory();
  const cache = () => path.dirname(box.paths.historyIndex);
  const holds = (text) =>
    fs.readdirSync(cache()).some((name) => fs.readFileSync(path.join(cache(), name)).includes(text));

  it('is the same whether a file is read at once or followed through any cuts', () => {
    const long = result('call-1', 'x'.repeat(2000));
    const records = [
      prompt('Grüße 語'),
      spent('m1', 5, 1),
      spent('m1', 5, 9),
      long,
      prompt('Again'),
      spent('m2', 7, 2),
      long,
    ];
    const { file } = write(records.map((one, minute) => ({ ...one, timestamp: `2026-03-09T10:0${minute}:00Z` })));
    const bytes = fs.readFileSync(file);
    const read = () => [sessions(), totals(), found('again'), found('grusse')];
    const expected = read();
    const check = (cuts) => {
      fs.rmSync(cache(), { recursive: true });
      fs.writeFileSync(file, '');
      for (const cut of [...cuts.sort((a, b) => a - b), bytes.length]) {
        fs.appendFileSync(file, bytes.subarray(fs.statSync(file).size, cut));
        sessions();
      }
      assert.deepEqual(read(), expected);
    };
    fc.assert(fc.property(fc.array(fc.nat(bytes.length), { maxLength: 5 }), check), { seed: 6, numRuns: 30 });
  });

  it('reads what was said only for a search, and tells of the newest sessions while it reads the rest', () => {
    makeHistory(box.configDir, { sessions: 30, megabytes: 1 });
    write([prompt('Hello'), answer('The password is narwhal')]);
    const told = [];
    // A slow reader of the progress makes a build that takes several steps.
    ask(
      (index) => index.sessions(),
      ({ newest }) => (told.push(newest.map(({ title }) => title)), pause(110)),
    );
    assert.ok(
      told.some((titles) => titles[0] === 'Hello' && titles.length < 31),
      JSON.stringify(told),
    );
    assert.deepEqual([holds('narwhal'), found('narwhal').length, holds('narwhal')], [false, 1, true]);
  });

  it('reads only what was appended', () => {
    const { append } = write([prompt('Start'), result('call-1', 'x'.repeat(100_000))]);
    sessions();
    append(answer('A little more'));
    const progress = [];
    ask(
      (index) => index.sessions(),
      (state) => progress.push(state.total),
    );
    assert.ok(progress[0] < 1000, String(progress));
    assert.deepEqual(found('little'), ['A little more']);
  });

  const changes = {
    deleted: (file) => fs.rmSync(file),
    truncated: (file) => fs.truncateSync(file, fs.readFileSync(file).indexOf('\n') + 1),
    'rewritten at the same size': (file) =>
      fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('narwhal', 'dolphin')),
    'replaced by a longer one': (file) =>
      fs.writeFileSync(file, jsonLines([prompt('Other'), answer('y'.repeat(2000))])),
  };
  for (const [what, change] of Object.entries(changes)) {
    it(`forgets the text of a file that was ${what}, also on disk`, () => {
      const { file } = write([prompt('Hello'), answer('The password is narwhal')]);
      assert.deepEqual([found('narwhal').length, holds('narwhal')], [1, true]);
      change(file);
      assert.deepEqual([found('narwhal'), holds('narwhal')], [[], false]);
    });
  }

  it('is built anew when it is damaged or of another format, and done without where it cannot be written', () => {
    write([prompt('Still here')]);
    const file = box.paths.historyIndex;
    const damages = [
      () => fs.writeFileSync(file, 'no database'.repeat(100)),
      () => fs.writeFileSync(file, fs.readFileSync(file).fill(0xff, 4096)),
      () => {
        const database = openDatabase(file);
        database.exec('PRAGMA user_version = 99');
        database.close();
      },
      () => {
        fs.rmSync(cache(), { recursive: true });
        fs.writeFileSync(cache(), 'a file in the way');
      },
    ];
    for (const damage of damages) {
      sessions();
      damage();
      assert.deepEqual(titles(), ['Still here']);
    }
  });

  it('is built by several processes at once, each with a second thread, to the right totals', async () => {
    const truth = makeHistory(box.configDir, { sessions: 150, megabytes: 70 });
    const commands = [['usage'], ['history', '--limit', '0'], ['search', RARE_PHRASE]];
    const [usage, all, hits] = await Promise.all(commands.map((args) => box.json(args)));
    assert.deepEqual([usage.totals, all.length], [truth.totals, truth.sessions]);
    assert.deepEqual(hits.map(({ sessionId }) => sessionId).sort(), truth.sessionsWithPhrase.toSorted());
    assert.deepEqual(totals(), truth.totals);
    if (process.platform !== 'win32') assert.equal(fs.statSync(box.paths.historyIndex).mode & 0o777, 0o600);
  });
});
