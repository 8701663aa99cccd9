import assert from 'node:assert/strict';
import { METHODS } from '../../src/api/methods';
import { useSandbox } from '../support/sandbox';
import { waitFor } from '../support/wait';

describe('what a surface may do', () => {
  const box = useSandbox();

  /** A method is allowed if its call gets as far as the check of its parameters, which are wrong here. */
  async function allowed(surface) {
    const client = await box.connect(surface);
    const names = Object.keys(METHODS).filter((name) => name !== 'client/hello');
    const codes = await Promise.all(names.map((name) => client.call(name, 'wrong').catch(({ code }) => code)));
    const refusal = ['discord', 'hook'].includes(surface) ? `not-from-${surface}` : 'unknown-surface';
    assert.deepEqual(
      codes.filter((code) => code !== 'bad-request' && code !== refusal),
      [],
    );
    return { yes: names.filter((_, n) => codes[n] !== refusal), no: names.filter((_, n) => codes[n] === refusal) };
  }

  it('is everything for the editor and the shell', async () => {
    for (const surface of ['editor', 'cli']) assert.deepEqual((await allowed(surface)).no, []);
  });

  it('is nothing for one that the runner does not know, and little more for the hook', async () => {
    for (const surface of ['phone', '', 'constructor']) {
      assert.deepEqual((await allowed(surface)).yes, ['client/update', 'runner/status']);
    }
    assert.deepEqual((await allowed('hook')).yes, ['client/update', 'runner/status', 'terminal/ask']);
    await assert.rejects((await box.connect('phone')).call('agent/list'), /says hello with the surface "cli"/);
  });

  it("is neither the runner's control, nor a window's or a hook's part, nor the machine's files for Discord", async () => {
    assert.deepEqual((await allowed('discord')).no.sort(), [
      'account/add',
      'account/remove',
      'agent/lend',
      'attention/alert',
      'attention/reveal',
      'attention/window',
      'bridge/start',
      'bridge/stop',
      'command/run',
      'file/list',
      'file/read',
      'file/stat',
      'file/write',
      'folder/trust',
      'follow/pulse',
      'follow/start',
      'guest/call',
      'guest/leave',
      'machine/add',
      'machine/remove',
      'restore/offer',
      'runner/stop',
      'session/end',
      'session/in-tmux',
      'terminal/ask',
      'terminal/found',
    ]);
    const discord = await box.connect('discord');
    const message = { agent: 'any', prompt: 'Read it', attachments: [{ path: box.write('private', 'text') }] };
    await assert.rejects(discord.call('run/send', message), { code: 'not-from-discord' });
    const handOver = { sessionId: 'none', name: 'heir', prompt: 'Go on', trust: true };
    await assert.rejects(discord.call('terminal/continue', handOver), { code: 'not-from-discord' });
  });

  it('decides which events it hears', async () => {
    const heard = [];
    const clients = [await box.connect('phone'), await box.connect('hook'), await box.connect()];
    for (const [n, client] of clients.entries()) client.on('agent/changed', () => heard.push(n));
    await clients[2].call('agent/create', { name: 'overheard' });
    await waitFor('the event', () => heard.length > 0);
    for (const client of clients) await client.call('runner/status');
    assert.deepEqual([...new Set(heard)], [2]);
  });

  it('is announced in the greeting, so that a newer client sends no field that would be dropped', async () => {
    const client = await box.connect();
    assert.deepEqual(client.greeting.features['agent/fork'], ['name', 'newName']);
    const fork = (fields) => client.call('agent/fork', { name: 'nobody', newName: 'twin', ...fields });
    client.greeting.version = '0.0.1';
    await assert.rejects(fork({ base: 'main' }), {
      code: 'unknown-method',
      message: /0\.0\.1, which lacks base in agent\/fork/,
    });
    await assert.rejects(fork({ base: undefined }), { code: 'agent-not-found' });
  });
});
