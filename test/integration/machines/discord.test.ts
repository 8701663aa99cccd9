import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setPresent, startBridge, useBridge } from '../../support/bridge';
import { connectToAll, needsSshd, untilReachable, useMachine } from '../../support/machine';
import { tool } from '../../support/mock-api';
import { useSandbox } from '../../support/sandbox';
import { AT_PERMISSION, needsProc, record, stageSession } from '../../support/staged-session';
import { needsTmux, startClaude } from '../../support/terminal';
import { waitFor } from '../../support/wait';

describe('one bot for two machines', () => {
  needsSshd();
  needsProc();
  needsTmux();
  const box = useSandbox();
  const discord = useBridge(box, { awayAfterSeconds: 0, alertAfterSeconds: 0, shareSessions: true });
  const devbox = useMachine(box);
  let client, earlier, endHere, endThere;
  beforeEach(async () => {
    [endHere, endThere] = [box.checkpoint(), devbox.box.checkpoint()];
    earlier = new Set(discord.posts('needs-you').map(({ id }) => id));
    client = await connectToAll(box);
    await client.call('machine/list', { retry: true, waitMs: 30_000 });
  });
  afterEach(() => Promise.all([endHere(), endThere()]));

  const alerts = (pattern = /./) =>
    discord.posts('needs-you').filter(({ id, content }) => !earlier.has(id) && pattern.test(content));
  const alertWith = (pattern) => waitFor(`${pattern} in #needs-you`, () => alerts(pattern)[0]);
  const block = (where, title) =>
    stageSession(where, { cwd: where.repo(title), records: [record.prompt(title)], entry: AT_PERMISSION });
  async function cut() {
    devbox.down();
    await untilReachable(client, 'devbox', false);
  }

  it("names the machine in a terminal session's ask and alert, and takes the answer and the reply there", async () => {
    await devbox.json(['hook', 'install']);
    const repo = devbox.box.repo('shop');
    const pane = await startClaude(devbox.box, { cwd: repo });
    await pane.submit(`${tool('Bash', { command: 'touch made' })}<<then>><<say all set>>`);
    const ask = await alertWith(/touch made/);
    assert.match(ask.content, /^<@\d+> \*\*devbox\*\* · shop · main\n/);
    assert.match(
      (await discord.command('sessions')).content,
      /^Sessions on \*\*testbox\*\*, \*\*devbox\*\*\n.* · devbox · shop/,
    );

    await cut();
    assert.match((await discord.press(ask, 'Allow')).content, /devbox cannot be reached \(last seen/);
    assert.match((await discord.command('sessions')).content, /⚠️ devbox cannot be reached[^]*\*\*unreachable\*\*/);
    devbox.up();
    await untilReachable(client, 'devbox');
    await discord.press(ask, 'Allow');
    const finished = await alertWith(/\*\*devbox\*\*[^]*finished[^]*all set$/);
    assert.ok(fs.existsSync(path.join(repo, 'made')));
    assert.match(discord.current(ask).content, /Allowed on Discord/);
    assert.equal(alerts(/```bash/).length, 1);

    await discord.command('agents');
    discord.say('needs-you', '<<say replied there>>', { replyTo: finished.id });
    await alertWith(/finished[^]*replied there$/);
  });

  it('neither resolves nor repeats an alert over an outage, and meanwhile announces this machine', async () => {
    const session = block(devbox.box, 'deploy');
    const alert = await alertWith(/\*\*devbox\*\* · deploy/);
    await cut();
    block(box, 'local');
    await alertWith(/\*\*testbox\*\* · local/);
    await discord.kill();
    await discord.online();
    await discord.command('sessions');
    assert.doesNotMatch(discord.current(alert).content, /✅/);
    devbox.up();
    await untilReachable(client, 'devbox');
    session.register({ status: 'busy' });
    await waitFor('the alert to be resolved', () =>
      /Resolved: it is working again/.test(discord.current(alert).content),
    );
    assert.equal(alerts(/deploy/).length, 1);
  });

  it('gives a task there a channel, whose messages, files, diff and merge cross, also after a cut', async () => {
    const repo = devbox.box.repo('site');
    await devbox.json(['trust', 'add', repo]);
    const [folder] = await discord.command('task', { prompt: 'x', folder: 'site' }, { focused: 'folder' });
    assert.equal(folder.value, `devbox:${repo}`);
    devbox.box.api.script(
      'Write notes',
      `${tool('Write', { file_path: 'notes.txt', content: 'hi\n' })}<<then>><<say written>>`,
    );
    await discord.command('task', { prompt: 'Write notes', folder: folder.value });
    const channel = 'devbox-write-notes';
    await discord.post(channel, 'written');
    assert.match(discord.channel(channel).topic, /the agent write-notes on devbox/);

    await cut();
    discord.say(channel, '<<say after the cut>>');
    const refusal = await discord.post(channel, /devbox cannot be reached/);
    devbox.up();
    await discord.press(refusal, 'Try again');
    await discord.post(channel, /^after the cut/);
    assert.equal(discord.posts(channel).filter(({ content }) => /^written/.test(content)).length, 1);

    assert.match((await discord.command('diff', {}, { where: channel })).content, /notes\.txt/);
    await discord.press(await discord.command('merge', {}, { where: channel }), 'Merge');
    assert.equal(fs.readFileSync(path.join(repo, 'notes.txt'), 'utf8'), 'hi\n');
  });

  it('lets no reply to a frozen machine hold up one to this machine', async () => {
    for (const name of ['devbox/far', 'near']) {
      await client.call('agent/create', { name });
      await client.call('run/send', { agent: name, prompt: '<<say done>>' });
    }
    const [far, near] = [await alertWith(/agent far/), await alertWith(/agent near/)];
    devbox.freeze();
    discord.say('needs-you', 'one', { replyTo: far.id });
    discord.say('needs-you', 'two', { replyTo: near.id });
    await alertWith(/near\*\* has your message/);
    assert.deepEqual(alerts(/⚠️/), []);
    await cut();
    devbox.up();
    await alertWith(/far\*\* has your message/);
    for (const name of ['devbox/far', 'near']) await client.call('agent/delete', { name, force: true });
  });

  it('takes a slash in what /resume looks for as text', async () => {
    assert.match((await discord.command('resume', { session: 'fix/login' })).content, /No past session matches that/);
  });

  it('counts being at this desk as being there, until the link is gone', async () => {
    const there = await devbox.box.connect('cli');
    const isAway = async () =>
      (await there.call('attention/away', { awayAfterSeconds: 0, alertAfterSeconds: 0, showsTerminalAsks: true }))
        .isAway;
    assert.equal(await isAway(), true);
    await setPresent(client, true);
    await waitFor('the user to be present there', async () => !(await isAway()));
    await setPresent(client, false);
    await waitFor('the user to be away there', isAway);
    await setPresent(client, true);
    await waitFor('the user to be present again', async () => !(await isAway()));
    await cut();
    await waitFor('the user to be away after the cut', isAway);
  });

  it('leaves the sessions of a machine with its own bridge to that bridge, for as long as it runs', async () => {
    // Its runner has to start with the address of its own Discord.
    await cut();
    await devbox.box.hailtree(['runner', 'stop']);
    const own = await startBridge(devbox.box, { machineName: 'own', awayAfterSeconds: 0, alertAfterSeconds: 0 });
    devbox.up();
    await untilReachable(client, 'devbox');
    block(devbox.box, 'theirs');
    await own.post('needs-you', 'theirs');
    await waitFor('the row here', async () => /theirs/.test((await discord.command('sessions')).content));
    block(box, 'ours');
    await alertWith(/ours/);
    assert.deepEqual(alerts(/theirs/), []);
    await own.stop();
    await alertWith(/\*\*devbox\*\* · theirs/);
  });
});
