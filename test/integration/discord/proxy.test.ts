import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openDiscord } from '../../support/bridge';
import { tool } from '../../support/mock-api';
import { startProxy } from '../../support/proxy';
import { useSandbox } from '../../support/sandbox';
import { waitFor } from '../../support/wait';

const PASSWORD = 'hunter2#@/';
const WEBSOCKET = /upgrade: websocket/i;

describe('the bridge behind a proxy', () => {
  const box = useSandbox({ each: true });
  let discord, runner;
  beforeEach(async () => (discord = await openDiscord(box)));

  const start = (address = undefined, exceptions = []) =>
    runner.call('bridge/start', { token: discord.token, proxy: address && { address, exceptions } });
  const statusWith = (what, check) =>
    waitFor(what, async () => {
      const status = await runner.call('bridge/status');
      return check(status) && status;
    });
  const online = () => statusWith('the bridge to be online', ({ state }) => state === 'online');
  const logs = () => fs.readdirSync(box.paths.logs).map((name) => fs.readFileSync(path.join(box.paths.logs, name)));

  it("sends all its traffic through VS Code's proxy, which no agent and no log learns of", async () => {
    const proxy = await startProxy(box, `me:${PASSWORD}`);
    runner = await box.connect('editor', { DEBUG: '*' });
    await start(`http://me:${encodeURIComponent(PASSWORD)}@${proxy.host}`);
    await online();
    await discord.command('setup');
    await runner.call('agent/create', { name: 'desk' });
    await runner.call('bridge/link', { agent: 'desk' });
    const attachments = [{ name: 'notes.csv', data: 'a,b' }];
    discord.say('desk', `${tool('Bash', { command: 'env' })}<<say All done>>`, { attachments });
    await discord.press(await discord.post('desk', 'Run a command'), 'Allow');
    await discord.post('desk', / tokens/);
    await discord.command('agent-history', {}, { where: 'desk' });
    assert.match(String(discord.requests.findLast(({ files }) => files?.length).files[0].data), /All done/);

    for (const kind of [/GET \S+applications\/@me/, /POST \S+messages/, /GET \/attachments/, /filename=/, WEBSOCKET])
      assert.match(proxy.carried(), kind);
    await waitFor('as many requests at the proxy as at Discord', () => {
      return proxy.carried().match(/ \/(api|attachments)\/\S+ HTTP\/1\.1/g).length === discord.requests.length;
    });
    const toldModel = JSON.stringify(box.api.requests);
    assert.match(toldModel, /HAILTREE_DISCORD_API=/);
    await runner.call('bridge/stop');
    await waitFor('the last words of the bridge', () => /bridge ended/.test(logs().join()));
    assert.doesNotMatch(toldModel + logs().join(), /hunter2/);
  });

  it('obeys the variables of `serve`', async () => {
    const proxy = await startProxy(box);
    const env = { DISCORD_TOKEN: discord.token, https_proxy: proxy.host };
    const serve = box.startHailtree(['serve', '--discord'], { env });
    await waitFor('the bridge to be online', () => serve.output.stdout.includes('online as'));
    assert.match(proxy.carried(), WEBSOCKET);
  });

  it('moves to another proxy, and goes directly to what is excepted', async () => {
    const [first, second] = [await startProxy(box), await startProxy(box)];
    runner = await box.connect('editor', { HTTPS_PROXY: `http://${first.host}` });
    await start();
    await online();
    assert.match(first.carried(), WEBSOCKET);

    await start(second.host);
    await online();
    assert.match(second.carried(), WEBSOCKET);
    await waitFor('the first proxy to be left', () => first.tunnels() === 0);

    second.close();
    await start(second.host, ['127.0.0.1']);
    await online();
    assert.equal(discord.logins(), 3);
  });

  it('says what is wrong with a proxy, without its password, and never goes round it', async () => {
    const [strict, gone] = [await startProxy(box, 'me:other'), await startProxy(box)];
    gone.close();
    runner = await box.connect('editor');
    for (const [address, state, expected] of [
      [`http://me:${PASSWORD}@${strict.host}`, 'failed', /http\.proxy is no address\. Write it as/],
      [`http://me:hunter2@${strict.host}`, 'connecting', /through the proxy http:\S+ from .*wants a user name/],
      [`http://me:hunter2@${gone.host}`, 'connecting', /through the proxy .*ECONNREFUSED/],
    ]) {
      await start(address);
      const status = await statusWith('a problem', ({ problem }) => problem);
      assert.match(status.problem, expected);
      assert.equal(status.state, state);
      assert.doesNotMatch(status.problem + logs().join(), /hunter2/);
    }
    assert.deepEqual(discord.requests, []);
  });
});
