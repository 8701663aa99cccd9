import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { tool } from '../../support/mock-api';
import { waitFor } from '../../support/wait';
import { ALLOW_BASH, bash, ENDLESS, itOnUnix, read, refuses, SUBSCRIPTION, useAgents } from './support';

describe('undo', () => {
  const { box, agents } = useAgents();
  let agent;
  beforeEach(async () => {
    agent = await agents.create({ permissions: 'edit', settings: ALLOW_BASH });
  });
  const at = (name) => path.join(agent.cwd, name);
  const text = (name) => (fs.existsSync(at(name)) ? fs.readFileSync(at(name), 'utf8') : null);
  const put = (name, content) => `${read(at(name))}<<then>>${tool('Write', { file_path: at(name), content })}`;
  const undo = (fields = {}) => agents.call('agent/undo', { name: agent.name, ...fields });
  const copy = ({ copies }, name) => fs.readFileSync(path.join(copies, name), 'utf8');

  async function shown() {
    const of = { agent: agent.name };
    const { earlier, events } = await agents.call('conversation/watch', { id: 'shown', of });
    const page = earlier && (await agents.call('conversation/page', { of, before: earlier }));
    return [...(page?.events ?? []), ...events].flatMap((event) =>
      event.type === 'prompt' ? event.id : event.type === 'run-end' ? `end of ${event.run.runId}` : [],
    );
  }

  it('lists first, then takes back files and conversation together, also after a restart', async () => {
    const first = await agents.complete(agent, `keep this ${put('a.txt', 'one')}`);
    const prompt = `wrong turn ${put('a.txt', 'two')}<<then>>${put('-ü b.txt', 'new')}<<then>>${bash('touch by-command')}`;
    const second = await agents.complete(agent, prompt);
    await agents.killRunner();

    const list = await undo({ dryRun: true });
    assert.deepEqual([list.files, list.prompt, list.messages, list.copies], [['-ü b.txt', 'a.txt'], prompt, 1, null]);
    assert.deepEqual([list.editedSince, list.filesProblem, text('a.txt')], [[], null, 'two']);
    assert.equal((await shown()).length, 4);

    const done = await undo({ confirmed: list.digest });
    assert.deepEqual(done.files, list.files);
    assert.deepEqual([text('a.txt'), text('-ü b.txt'), text('by-command')], ['one', null, '']);
    assert.deepEqual(await shown(), [first.runId, `end of ${first.runId}`]);
    assert.equal((await agents.call('run/get', second)).undone, true);
    assert.equal((await agents.call('run/get', first)).undone, false);

    await agents.killRunner();
    const { request, runId } = await agents.complete(agent, 'go on');
    assert.deepEqual([request.includes('keep this'), request.includes('wrong turn')], [true, false]);
    assert.deepEqual(await shown(), [first.runId, `end of ${first.runId}`, runId, `end of ${runId}`]);
  });

  it('goes back turn by turn to the very start', async () => {
    for (const content of ['one', 'two']) await agents.complete(agent, `turn ${content} ${put('a.txt', content)}`);
    await undo();
    await undo();
    assert.deepEqual([text('a.txt'), await shown()], [null, []]);
    await refuses(undo(), 'nothing-to-undo', /no turn/);
    assert.ok(!(await agents.complete(agent, 'afresh')).request.includes('turn one'));
  });

  it('takes back all since a chosen message, and keeps a hand edit that a later turn has built on', async () => {
    await agents.complete(agent, put('a.txt', 'one\n'));
    const attachments = [{ name: 'note.txt', base64: 'aGk=' }];
    const chosen = await agents.complete(agent, put('a.txt', 'two\n'), { attachments });
    fs.appendFileSync(at('a.txt'), 'by hand\n');
    const edit = tool('Edit', { file_path: at('a.txt'), old_string: 'two', new_string: 'three' });
    await agents.complete(agent, `${read(at('a.txt'))}<<then>>${edit}`);
    await agents.complete(agent, '/cost');

    const done = await undo({ from: chosen.runId });
    assert.deepEqual([done.messages, done.prompt, done.attachments], [3, chosen.prompt, chosen.attachments]);
    assert.deepEqual([text('a.txt'), copy(done, 'a.txt')], ['one\n', 'three\nby hand\n']);
    await refuses(undo({ from: chosen.runId }), 'nothing-to-undo', /not in the conversation/);
  });

  it('names a later hand edit and keeps it, and leaves one to a file of an earlier turn alone', async () => {
    await agents.complete(agent, `${put('earlier.txt', 'one')}<<then>>${put('removed.txt', 'one')}`);
    await agents.complete(agent, put('last.txt', 'two'));
    for (const name of ['earlier.txt', 'last.txt']) fs.writeFileSync(at(name), 'by hand');
    fs.utimesSync(at('last.txt'), new Date(), new Date(Date.now() + 1000));
    fs.rmSync(at('removed.txt'));

    const done = await undo();
    assert.deepEqual([done.files, done.editedSince], [['last.txt'], ['last.txt']]);
    assert.deepEqual([text('earlier.txt'), text('removed.txt'), text('last.txt')], ['by hand', null, null]);
    assert.deepEqual([fs.readdirSync(done.copies), copy(done, 'last.txt')], [['last.txt'], 'by hand']);
  });

  it('takes a steered turn as one, and returns both messages', async () => {
    const command = agents.longTool(agent);
    const first = await agents.send(agent, command.prompt);
    await command.started();
    const steer = await agents.send(agent, put('a.txt', 'steered'), { now: true });
    const { transcript } = await agents.get(agent);
    await waitFor('the CLI to have it', () => fs.readFileSync(transcript, 'utf8').includes('steered'));
    command.release();
    await agents.ended(steer);
    const done = await undo({ from: steer.runId });
    assert.deepEqual(
      [done.from, done.prompt, text('a.txt')],
      [first.runId, `${first.prompt}\n\n${steer.prompt}`, null],
    );
  });

  it('takes the turn that a background task began along with the message that started the task', async () => {
    const task = agents.longTool(agent, { run_in_background: true });
    const first = await agents.complete(agent, task.prompt);
    await task.started();
    await refuses(undo(), 'agent-busy', /background tasks/);
    task.release();
    await waitFor('its report', () =>
      agents.payloads('run/changed').some((run) => run.origin === 'background' && run.endedAt),
    );
    const done = await waitFor('the agent to rest', () =>
      undo().catch((error) => assert.equal(error.code, 'agent-busy')),
    );
    assert.deepEqual([done.from, await shown()], [first.runId, []]);
  });

  it('is refused while the agent works, and when the list no longer holds', async () => {
    await agents.complete(agent, put('a.txt', 'one'));
    const { digest } = await undo({ dryRun: true });
    const running = await agents.send(agent, ENDLESS);
    await agents.streaming(running);
    await refuses(undo(), 'agent-busy', /is working, so nothing can be undone/);
    await agents.call('agent/stop', agent);
    await refuses(undo({ confirmed: digest }), 'undo-changed');
    assert.deepEqual([(await undo()).from, text('a.txt')], [running.runId, 'one']);
  });

  it('stops at a compaction, and changes nothing', async () => {
    await agents.complete(agent, put('a.txt', 'one'));
    await agents.ended(await agents.call('agent/compact', agent));
    await agents.complete(agent, put('a.txt', 'two'));
    await undo();
    await refuses(undo(), 'undo-compacted', /compacted/);
    assert.equal(text('a.txt'), 'one');
  });

  it("never touches the files of a fork's source", async () => {
    await agents.complete(agent, put('a.txt', 'one'));
    const fork = await agents.call('agent/fork', { name: agent.name, newName: `${agent.name}-fork` });
    await refuses(undo(fork), 'nothing-to-undo', /no turn of its own/);
    await agents.complete(fork, 'its own');
    await undo(fork);
    const inherited = await undo(fork);
    assert.deepEqual([inherited.files, text('a.txt')], [[], 'one']);
    assert.match(inherited.filesProblem, /no checkpoint/);
  });

  it('says so when the checkpoints have been swept away, and removes nothing', async () => {
    fs.writeFileSync(at('a.txt'), 'old');
    const { sessionId } = await agents.complete(agent, put('a.txt', 'new'));
    await undo({ dryRun: true });
    fs.rmSync(path.join(box.configDir, 'file-history', sessionId), { recursive: true });
    await refuses(undo(), 'undo-refused', /cannot put the files back.*nothing was undone/);
    assert.deepEqual(
      [(await shown()).length, fs.readdirSync(path.join(box.paths.home, 'undone', agent.name))],
      [2, []],
    );
    assert.equal(text('a.txt'), 'new');
  });

  itOnUnix('keeps the mode of a file, and works on a subscription', async () => {
    await agents.setEnv(SUBSCRIPTION);
    box.program(at('run.sh'), 'old');
    await agents.complete(agent, put('run.sh', 'new'));
    await undo();
    assert.deepEqual([text('run.sh'), fs.statSync(at('run.sh')).mode & 0o777], ['old', 0o755]);
  });
});
