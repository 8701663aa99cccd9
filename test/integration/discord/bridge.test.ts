import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { BRIDGE_METHODS } from '../../../src/api/bridge';
import { Emitter } from '../../../src/base/emitter';
import { BOT_PERMISSION_BITS, BOT_PERMISSIONS } from '../../../src/discord-app/application';
import { bridgeService } from '../../../src/runner/bridge';
import { openDiscord } from '../../support/bridge';
import { isAlive, signal } from '../../support/processes';
import { CLI } from '../../support/project';
import { createSandbox, useSandbox } from '../../support/sandbox';
import { waitFor } from '../../support/wait';

describe('the Discord bridge', () => {
  const box = useSandbox({ each: true });
  let discord, runner;
  beforeEach(async () => {
    discord = await openDiscord(box);
    runner = await box.connect('editor');
  });

  const start = (request = {}, client = runner) =>
    client.call('bridge/start', { token: discord.token, machineName: 'testbox', ...request });
  const status = (fields) =>
    waitFor(`the status ${JSON.stringify(fields)}`, async () => {
      const now = await runner.call('bridge/status');
      return Object.entries(fields).every(([name, value]) => now[name] === value) && now;
    });

  const logIn = () => start().then(() => status({ state: 'online' }));
  async function setUp() {
    await logIn();
    await discord.command('setup');
    return status({ state: 'online', problem: null });
  }

  it('names a bad token, and does not try it again', async () => {
    await start({ token: 'not.the.token' });
    assert.match((await status({ state: 'failed', pid: null })).problem, /does not accept the bot token/);
    assert.deepEqual([(await start({ token: 'not.the.token' })).state, discord.requests.length], ['failed', 1]);
  });

  it('names a missing intent without spending a login', async () => {
    await start({ token: 'not.the.token' });
    await status({ state: 'failed', pid: null });
    discord.portal.messageContentIntent = false;
    await start();
    assert.match((await status({ state: 'failed', pid: null })).problem, /Message Content Intent/);
    assert.equal(discord.logins(), 0);
    discord.portal.messageContentIntent = true;
    await start({ retry: true });
    await status({ state: 'online' });
  });

  it('refuses a user name in place of an id', async () => {
    await assert.rejects(start({ allowedUsers: ['ada'] }), /"ada" is not a Discord user id/);
  });

  it('logs in once for any number of clients, and stays while one wants it', async () => {
    const other = await box.connect('editor');
    await Promise.all([start({ token: ` Bot ${discord.token}\n`, retry: true }), start({}, other)]);
    const { pid, bot } = await status({ state: 'online', problemCode: 'discord-not-set-up' });
    assert.deepEqual([(await other.call('bridge/stop')).pid, bot, discord.logins()], [pid, 'bot', 1]);
    await waitFor('the commands', () => discord.commands.guild.length > 0);
  });

  it('lets no other client act as the bridge', async () => {
    await logIn();
    await assert.rejects(runner.call('bridge/attach', { pid: process.pid }), { code: 'not-the-bridge' });
    await assert.rejects(runner.call('bridge/save', { botId: '1', records: [] }), { code: 'not-the-bridge' });
  });

  it('asks for /setup first, and obeys no stranger', async () => {
    await logIn();
    assert.match((await discord.command('agents')).content, /Run \/setup/);
    assert.match((await discord.command('setup', {}, { userId: discord.ids.stranger })).content, /only its owner/);
    assert.equal(discord.channels().length, 1);
  });

  it('names a missing permission', async () => {
    await logIn();
    discord.userSetsBotPermissions(BOT_PERMISSION_BITS & ~BOT_PERMISSIONS['Manage Channels']);
    assert.match((await discord.command('setup')).content, /lacks these permissions: Manage Channels\./);
  });

  it('makes one private category on /setup, however often it is run, and reports on the CLI', async () => {
    await logIn();
    const [{ content }] = await Promise.all([discord.command('setup'), discord.command('setup')]);
    assert.match(content, /Claude Code \d\S+ is found and signed in/);
    const [, category, alerts, ...more] = discord.channels();
    assert.deepEqual(
      [category.name, alerts.name, alerts.parent_id, more],
      ['Hailtree · testbox', 'needs-you', category.id, []],
    );
    for (const { permission_overwrites } of [category, alerts]) {
      const viewers = (field) =>
        permission_overwrites.filter((each) => BigInt(each[field]) & 1024n).map(({ id }) => id);
      assert.deepEqual(
        [viewers('deny'), viewers('allow')],
        [[discord.ids.guild], [discord.ids.bot, discord.ids.owner]],
      );
    }
    await status({ state: 'online', server: 'Test guild', problem: null });
  });

  it('keeps the token out of files, arguments and the environment', async () => {
    const { pid } = await setUp();
    const files = fs.readdirSync(box.root, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
    const own = process.platform === 'linux' ? [`/proc/${pid}/cmdline`, `/proc/${pid}/environ`] : [];
    for (const file of [...files.map((each) => path.join(each.parentPath, each.name)), ...own]) {
      assert.ok(!fs.readFileSync(file, 'latin1').includes(discord.token), file);
    }
  });

  it('warns when the token is in use elsewhere', async () => {
    await setUp();
    discord.say('general', 'from the other machine', { userId: discord.ids.bot, nonce: 'other-machine' });
    await status({ state: 'online', problemCode: 'discord-token-shared' });
  });

  it('warns a second machine with the same token, even before it is set up', async function () {
    if (process.platform === 'win32') this.skip();
    await setUp();
    const other = await createSandbox();
    try {
      other.env.HAILTREE_DISCORD_API = discord.apiUrl;
      const second = await other.connect('editor');
      await second.call('bridge/start', { token: discord.token });
      await waitFor('its login', async () => (await second.call('bridge/status')).state === 'online');
      // Held back, the second is the one that finds the command answered.
      const { pid } = await second.call('bridge/status');
      signal(pid, 'SIGSTOP');
      await discord.command('agents').finally(() => signal(pid, 'SIGCONT'));
      await waitFor(
        'its warning',
        async () => (await second.call('bridge/status')).problemCode === 'discord-token-shared',
      );
    } finally {
      await other.dispose();
    }
  });

  it('stops hammering a gateway that is down, and comes back', async () => {
    const { pid } = await setUp();
    discord.dropGateway({ stayDown: true });
    await status({ state: 'connecting', problemCode: 'discord-unreachable' });
    await waitFor('the bridge to pause', () => !isAlive(pid));
    discord.restoreGateway();
    await status({ state: 'online', server: 'Test guild', problem: null });
  });

  it('gives up when the token is reset', async () => {
    await logIn();
    discord.dropGateway({ code: 4004 });
    await status({ state: 'failed', problemCode: 'discord-bad-token', pid: null });
    assert.equal((await runner.call('bridge/stop')).state, 'off');
  });

  it('runs under `serve --discord`, through the death of the runner, until it is stopped', async () => {
    await setUp();
    await runner.call('bridge/stop');
    await status({ state: 'off', pid: null });
    const serve = box.startHailtree(['serve', '--discord'], { env: { DISCORD_TOKEN: discord.token } });
    const logins = () => serve.output.stdout.split('Discord: online as bot in Test guild.').length - 1;
    await waitFor('the first login', () => logins() === 1);
    const { pid } = await runner.call('bridge/status');
    box.adopt(pid);
    signal(box.runnerPid(), 'SIGKILL');
    await waitFor('the second login', () => logins() === 2 && !isAlive(pid));
    serve.kill('SIGINT');
    // Windows has no signals: the process is ended at once, and the bridge follows after its grace.
    assert.equal((await serve.done).code, process.platform === 'win32' ? null : 0);
    await waitFor('the bot to log out', () => discord.connections() === 0);
  });

  it('says what `serve` lacks', async () => {
    const failure = async (args, env = {}) => {
      const { code, stderr } = await box.hailtree(['serve', ...args], { env });
      return `${code} ${stderr}`;
    };
    assert.match(await failure(['--share-sessions']), /^2 .*add --discord/);
    assert.match(await failure(['--discord']), /^1 .*DISCORD_TOKEN/);
    assert.match(await failure(['--discord'], { DISCORD_TOKEN: 'a.b.c' }), /^1 .*does not accept the bot token/);
  });

  it('holds the runner under plain `serve` until `runner stop`', async () => {
    const serve = box.startHailtree(['serve']);
    await waitFor('the runner', () => serve.output.stdout.includes('The runner is running'));
    await box.hailtree(['runner', 'stop']);
    assert.equal((await serve.done).code, 0);
  });
});

describe("the bridge's lifetime", () => {
  const box = useSandbox();
  let service, disconnected;
  beforeEach(() => {
    box.write('bundles/bridge.js', 'process.stdin.resume();');
    disconnected = new Emitter();
    const ignore = () => undefined;
    const context = {
      bundles: box.folder('bundles'),
      paths: { home: box.root },
      log: { info: ignore },
      broadcast: ignore,
      onDidUpdate: ignore,
      onDidDisconnect: disconnected.event,
    };
    service = bridgeService(context);
  });
  afterEach(() => service.dispose());

  const status = () => service.handlers['bridge/status']();
  function open(request = {}, surface = 'editor') {
    const env = { ...box.env, HAILTREE_TEST_DISCORD_TIMINGS: JSON.stringify({ graceMs: 50 }) };
    const peer = { surface, env, configDirs: [] };
    service.handlers['bridge/start'](BRIDGE_METHODS['bridge/start'].params.parse({ token: 'a.b.c', ...request }), peer);
    return peer;
  }

  it('spans a reload, and ends shortly after the last window', async () => {
    disconnected.fire(open());
    const { pid } = status();
    const reloaded = open();
    assert.equal(status().pid, pid);
    disconnected.fire(reloaded);
    assert.equal(status().state, 'connecting');
    await waitFor('the bridge to end', () => status().state === 'off' && !isAlive(pid));
  });

  it('goes on without VS Code if asked to, until a window turns it off', () => {
    disconnected.fire(open({ keepRunning: true }));
    service.handlers['bridge/stop']({}, open({}, 'cli'));
    assert.deepEqual([status().state, service.busy()], ['connecting', true]);
    service.handlers['bridge/stop']({}, { surface: 'editor' });
    assert.deepEqual([status().state, service.busy()], ['off', false]);
  });
});

(process.platform === 'linux' ? describe : describe.skip)('the bridge when what it runs on is removed', () => {
  const box = useSandbox({ each: true });

  /** Runs `serve` on a Node of its own, and gives a function that removes that Node and ends the bridge. */
  async function serveOnOwnNode(PATH) {
    const discord = await openDiscord(box);
    const node = path.join(box.folder('old-node'), 'node');
    fs.copyFileSync(process.execPath, node);
    const serve = box.spawn(node, [CLI, 'serve', '--discord'], { env: { DISCORD_TOKEN: discord.token, PATH } });
    const logins = () => serve.output.stdout.split('Discord: online').length - 1;
    await waitFor('the login', () => logins() > 0);
    const runner = await box.connect('editor', { PATH });
    const status = () => runner.call('bridge/status');
    async function killAfterRemoving(file) {
      const { pid } = await status();
      fs.rmSync(file, { recursive: true });
      signal(pid, 'SIGKILL');
      return pid;
    }
    return {
      serve,
      node,
      status,
      killAfterRemoving,
      keep: () => runner.call('bridge/start', { token: discord.token }),
    };
  }

  it('starts again on the Node that is on PATH', async () => {
    const { node, status, killAfterRemoving } = await serveOnOwnNode(box.env.PATH);
    const first = await killAfterRemoving(node);
    await waitFor('another bridge', async () => {
      const { state, pid } = await status();
      return state === 'online' && pid !== first;
    });
  });

  it('gives up when there is none, and both `serve` and the doctor fail', async () => {
    const { serve, node, keep, killAfterRemoving } = await serveOnOwnNode(box.folder('no-node'));
    await keep();
    await killAfterRemoving(node);
    const { code, stderr } = await serve.done;
    assert.match(`${code} ${stderr}`, /^1 .*old-node.*has been removed.*runner stop/);
    const doctor = await box.hailtree(['doctor']);
    assert.match(`${doctor.code} ${doctor.stdout}`, /^1 [^]*✗ Discord .*has been removed/);
  });

  it('gives up when its own files are gone', async () => {
    const { serve, killAfterRemoving } = await serveOnOwnNode(box.env.PATH);
    await killAfterRemoving(box.paths.versions);
    const { code, stderr } = await serve.done;
    assert.match(`${code} ${stderr}`, /^1 .*cannot start/);
  });
});
