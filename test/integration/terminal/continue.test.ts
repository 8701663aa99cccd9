import assert from 'node:assert/strict';
import { isAlive } from '../../support/processes';
import { useSandbox } from '../../support/sandbox';
import { needsProc, record, stageSession } from '../../support/staged-session';

describe('continuing a terminal session as an agent', () => {
  needsProc();
  const box = useSandbox();
  let client;
  // Without a CLI the session is not ended, and by then its agent has been made.
  before(async () => (client = await box.connect('cli', { CLAUDE_PATH: `${box.root}/no-such-claude` })));

  const stage = (name, entry = {}) =>
    stageSession(box, { cwd: box.folder(name), entry, records: [record.prompt('Hello'), record.answer('Done')] });
  async function changesNothing({ sessionId, pid }, code, fields = {}) {
    const trusted = await client.call('folder/trusted');
    const request = { sessionId: sessionId.slice(0, 8), name: 'late', prompt: 'Go on', trust: true, ...fields };
    await assert.rejects(client.call('terminal/continue', request), { code });
    assert.deepEqual(
      [await client.call('agent/list'), await client.call('folder/trusted'), isAlive(pid)],
      [[], trusted, true],
    );
  }

  it('removes the new agent and the agreement to its folder again when the session cannot be ended', async () => {
    await changesNothing(stage('new'), 'cli-not-found');
  });

  it('keeps an agreement that is older', async () => {
    const session = stage('known');
    assert.deepEqual(await client.call('folder/trust', { folder: session.cwd }), [session.cwd]);
    await changesNothing(session, 'cli-not-found');
  });

  it('refuses a working session, a bad name, a folder not agreed to or an empty reply before any step', async () => {
    await changesNothing(stage('busy', { status: 'busy' }), 'session-busy');
    const session = stage('idle');
    await changesNothing(session, 'bad-name', { name: '!' });
    await changesNothing(session, 'folder-not-trusted', { trust: false });
    await changesNothing(session, 'empty-message', { prompt: ' ' });
  });
});
