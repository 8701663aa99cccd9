import assert from 'node:assert/strict';
import { openPlainDatabase } from '../../../src/base/sqlite';
import { useBridge } from '../../support/bridge';
import { useSandbox } from '../../support/sandbox';
import { record, stageTranscript } from '../../support/staged-session';

describe('/resume while the index is being built', () => {
  const box = useSandbox();
  const discord = useBridge(box);

  it('suggests the sessions that are known so far, and still resumes any', async () => {
    const folder = box.repo('shop');
    await discord.runner().call('folder/trust', { folder });
    const stage = () => stageTranscript(box, folder, [record.prompt('Hello'), record.answer('Hi')]).sessionId;
    const known = stage();
    await box.json(['history']);
    const unread = stage();

    // The bridge's building waits while another writer holds the index.
    const writer = openPlainDatabase(box.paths.historyIndex);
    writer.exec('BEGIN IMMEDIATE');
    let resumed;
    try {
      const suggest = () => discord.command('resume', { session: '' }, { focused: 'session' });
      // On a loaded machine, the first answer can be due before anything has been read.
      const choices = await suggest().then((first) => (first.length > 0 ? first : suggest()));
      assert.deepEqual(
        choices.map(({ value }) => value),
        [known],
      );
      resumed = discord.command('resume', { session: unread, name: 'late' });
    } finally {
      writer.close();
    }
    assert.match((await resumed).content, /late\*\* is ready/);
  });
});
