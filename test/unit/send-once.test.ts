import assert from 'node:assert/strict';
import { sendOnce } from '../../src/api/send-once';
import { HailtreeError } from '../../src/base/errors';

describe('sending a message once', () => {
  /** A link whose calls fail with these codes, and then work. */
  function failingWith(...codes) {
    const keys = [];
    const call = async (_, { key }) => {
      keys.push(key);
      if (codes.length > 0) throw new HailtreeError(codes.shift(), 'No.');
      return { key };
    };
    return { keys, call };
  }

  it('asks the next runner again with the same key', async () => {
    const link = failingWith('runner-lost', 'runner-closing');
    const { key } = await sendOnce(link, 'agent/compact', { name: 'a' });
    assert.match(key, /^[\w-]{36}$/);
    assert.deepEqual(link.keys, [key, key, key]);
  });

  it('gives up on a refusal, and on runners that keep going away', async () => {
    const message = { agent: 'a', prompt: 'b' };
    await assert.rejects(sendOnce(failingWith('queue-full'), 'run/send', message), { code: 'queue-full' });
    const dying = failingWith(...Array(9).fill('runner-lost'));
    await assert.rejects(sendOnce(dying, 'run/send', message), { code: 'runner-lost' });
  });
});
