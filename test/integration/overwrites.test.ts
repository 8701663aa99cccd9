import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { installHook } from '../../src/setup/hook/install';
import { tool } from '../support/mock-api';
import { DIST } from '../support/project';
import { needsTmux, startClaude } from '../support/terminal';
import { waitFor } from '../support/wait';
import { useAgents } from './agents/support';

describe('a Write over an existing file', () => {
  const { box, agents } = useAgents();
  const write = (file_path, content) => tool('Write', { file_path, content });

  it('shows in the shell what it removes, and keeps that in the stream and the transcript', async () => {
    const agent = await agents.create();
    // Long enough for the transcript to hold only a patch.
    const text = Array.from({ length: 600 }, (_, line) => `\tthis is the line ${line}\n`).join('');
    const file = box.write(path.join(agent.cwd, 'long.txt'), text);
    const sent = await agents.send(agent, write(file, text.replace('\tthis is the line 300\n', '')));
    const { id } = await agents.ask(agent);
    assert.match((await box.hailtree(['asks'])).stdout, /with 1 line removed[^]*│ -\tthis is the line 300\n/);
    await agents.call('ask/answer', { id, decision: 'allow' });
    await agents.ended(sent);

    const resultIn = (events) => events.find(({ type }) => type === 'tool-result');
    const stored = await waitFor('the result in the transcript', async () =>
      resultIn((await agents.call('conversation/page', { of: { agent: agent.name } })).events),
    );
    assert.deepEqual([resultIn(agents.events(sent)).replaced, stored.replaced], [{ text }, { text }]);
  });

  it('never asks, and so is never read, under a Read deny rule', async () => {
    const agent = await agents.create({ settings: { permissions: { deny: ['Read(./hidden.txt)'] } } });
    const file = box.write(path.join(agent.cwd, 'hidden.txt'), 'NOT-TO-BE-READ');
    await agents.check(agent, [['refused', write(file, 'new')]]);
    assert.doesNotMatch(JSON.stringify(agents.heard), /NOT-TO-BE-READ/);
  });

  describe('in a terminal', () => {
    needsTmux();

    it('shows what it removes, and spares what was added meanwhile', async () => {
      await installHook(box.env, box.configDir, DIST);
      const file = box.write('project/notes.txt', 'one\ntwo\n');
      const claude = await startClaude(box);
      await claude.submit(write('notes.txt', 'one\n'));
      const { id } = await waitFor('an ask', async () => (await agents.call('ask/list'))[0]);
      assert.match((await box.hailtree(['asks'])).stdout, /│ {2}one\n {2}│ -two\n/);

      fs.appendFileSync(file, 'mine\n');
      const { code, stderr } = await box.hailtree(['answer', id, 'allow']);
      assert.deepEqual([code, /has changed/.test(stderr)], [1, true]);
      await claude.waitForText('The file changed while this waited');
      assert.equal(fs.readFileSync(file, 'utf8'), 'one\ntwo\nmine\n');
    });
  });
});
