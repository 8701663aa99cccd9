import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { closeStore, openStore } from '../../src/runner/database';
import { useSandbox } from '../support/sandbox';

const FIRST = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')";
const SECOND = 'ALTER TABLE notes ADD COLUMN stars INTEGER DEFAULT 3';

describe("the runner's database", () => {
  const box = useSandbox({ each: true });
  const file = () => path.join(box.folder('store'), 'test.db');

  function notes(migrations) {
    const { database, problem } = openStore(file(), migrations);
    const rows = database.prepare('SELECT * FROM notes').all();
    closeStore(database);
    return { rows: rows.map((row) => ({ ...row })), problem };
  }

  it('runs each migration once and keeps the rows', () => {
    notes([FIRST]);
    notes([FIRST, SECOND]);
    assert.deepEqual(notes([FIRST, SECOND]), { rows: [{ text: 'kept', stars: 3 }], problem: undefined });
  });

  it('stays in the old format when a migration fails half way', () => {
    notes([FIRST]);
    assert.throws(() => notes([FIRST, 'DELETE FROM notes; NONSENSE']), /syntax error/);
    assert.deepEqual(notes([FIRST]).rows, [{ text: 'kept' }]);
  });

  it('refuses a newer format and leaves the file as it is', () => {
    notes([FIRST, SECOND]);
    const before = fs.readFileSync(file());
    assert.throws(() => notes([FIRST]), { code: 'database-too-new', message: /Update Hailtree/ });
    assert.deepEqual(fs.readFileSync(file()), before);
  });

  const damages = {
    'an overwritten header': (bytes) => bytes.fill('x', 0, 100),
    'an overwritten page': (bytes) => bytes.fill('x', 4096),
    'a cut-off end': (bytes) => bytes.subarray(0, 4096),
  };
  for (const [name, damage] of Object.entries(damages)) {
    it(`sets a file with ${name} aside, whole, and says where`, () => {
      notes([FIRST]);
      const damaged = damage(fs.readFileSync(file()));
      fs.writeFileSync(file(), damaged);
      const { problem } = notes([FIRST]);
      assert.deepEqual(fs.readFileSync(/set aside as (\S+)/.exec(problem)[1]), damaged);
    });
  }
});
