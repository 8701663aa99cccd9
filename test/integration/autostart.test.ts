import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { planUninstall, uninstallAutostart } from '../../src/setup/autostart/install';
import { loginItem } from '../../src/setup/autostart/status';
import { needsLinux, standInForSystemd } from '../support/autostart';
import { PROJECT } from '../support/project';
import { useSandbox } from '../support/sandbox';
import { needsTmux, startPane } from '../support/terminal';
import { waitFor } from '../support/wait';

const ODD_NAME = `my "home" it's 100%h $HOME \${X} <&> \\n 木`;

describe('autostart', () => {
  needsLinux();
  const box = useSandbox({ each: true });
  let systemd;
  beforeEach(() => (systemd = standInForSystemd(box)));

  const install = (options = {}) => box.json(['autostart', 'install', '--yes'], options);
  const leftOver = () => [systemd.unit, systemd.link].filter((file) => fs.lstatSync(file, { throwIfNoEntry: false }));

  it('shows the change, and makes none without a yes', async () => {
    const listed = await box.hailtree(['autostart', 'install', '--dry-run']);
    assert.match(listed.stdout, /Write ~\S+hailtree-runner\.service:[^]*ExecStart=[^]*enable-linger[^]*Discord/);
    const unasked = await box.hailtree(['autostart', 'install']);
    assert.deepEqual([unasked.code, /ExecStart=[^]*Add --yes/.test(unasked.stderr)], [2, true]);
    assert.deepEqual([leftOver(), fs.existsSync(box.paths.home)], [[], false]);
  });

  it('is installed once, and removed without a trace or an end to the runner', async () => {
    const own = box.write('home/.config/systemd/user/hailtree.service', '[Service]\n');
    const { changes, ...result } = await install();
    assert.deepEqual(result, { installed: true, kind: 'systemd', file: systemd.unit, problem: null, changed: true });
    assert.deepEqual(
      changes.map(({ file }) => file),
      leftOver(),
    );
    assert.equal((await install()).changed, false);

    assert.equal((await box.json(['autostart', 'uninstall', '--dry-run'])).installed, true);
    assert.equal((await box.json(['autostart', 'uninstall', '--yes'])).installed, false);
    assert.deepEqual([leftOver(), fs.existsSync(own)], [[], true]);
    assert.match(systemd.calls(), /daemon-reload\n$/);
    assert.doesNotMatch(systemd.calls(), /start|stop|--now/);
    assert.match((await box.hailtree(['autostart', 'uninstall'])).stdout, /not installed/);
  });

  it('has a unit whose command becomes the runner, in a home with any name, and succeeds when that is stopped', async () => {
    const env = { HAILTREE_HOME: path.join(box.home, ODD_NAME) };
    const { file } = await install({ env });
    assert.notEqual(file, systemd.unit);
    const unit = fs.readFileSync(file, 'utf8');
    const unquote = (word) => JSON.parse(word).replace(/%(.)/g, (_, next) => (next === '%' ? '%' : 'SPECIFIER'));
    const [, program, word] = /^ExecStart=(\S+) (".*")$/m.exec(unit);
    const argument = unquote(word).replace(/\$(.)/g, (_, next) => (next === '$' ? '$' : 'VARIABLE'));
    const variable = unquote(/^Environment=(.*)$/m.exec(unit)[1]);
    assert.equal(variable, `HAILTREE_HOME=${env.HAILTREE_HOME}`);

    const bare = ['-i', `HOME=${box.home}`, `HAILTREE_PROC_ROOT=${box.procRoot}`, `TMUX_TMPDIR=${box.env.TMUX_TMPDIR}`];
    const logIn = () => box.spawn('/usr/bin/env', [...bare, variable, program, argument]);
    const service = logIn();
    await waitFor('the runner', async () => (await box.json(['runner', 'status'], { env })).pid === service.pid);
    assert.equal((await logIn().done).code, 0, 'a second one leaves quietly');
    await box.json(['runner', 'stop'], { env });
    assert.equal((await service.done).code, 0);
  });

  it("starts a runner that outlives the command, as Windows' item does through the launcher", async () => {
    await install();
    const { code, stdout } = await box.spawn(path.join(box.paths.bin, 'hailtree'), ['runner', 'start', '--json']).done;
    assert.deepEqual([code, JSON.parse(stdout).pid], [0, box.runnerPid()]);
  });

  it('leaves alone a file that it did not write', async () => {
    box.write(systemd.unit, '[Service]\n');
    const { code, stderr } = await box.hailtree(['autostart', 'install', '--yes']);
    assert.deepEqual([code, /Hailtree did not write it/.test(stderr)], [1, true]);
    assert.equal((await box.json(['autostart', 'uninstall', '--yes'])).changed, false);
    assert.equal(fs.readFileSync(systemd.unit, 'utf8'), '[Service]\n');
  });

  it('says why systemd will not have it, and leaves nothing behind', async () => {
    for (const [refuses, expected] of [
      ['show', /needs a systemd user session.*No medium found.*hailtree runner start/],
      ['enable', /could not be installed.*No medium found/],
    ]) {
      standInForSystemd(box, { refuses });
      const { code, stderr } = await box.hailtree(['autostart', 'install', '--yes']);
      assert.match(stderr, expected);
      assert.deepEqual([code, leftOver()], [1, []]);
    }
  });

  it('is a finding of the doctor only while it is broken, which installing mends', async () => {
    const findings = async () => (await box.json(['doctor'])).findings.filter(({ check }) => check === 'autostart');
    await install();
    fs.rmSync(systemd.link);
    assert.match((await findings())[0].message, /is not enabled/);
    await install();
    fs.chmodSync(path.join(box.paths.bin, 'hailtree-runner'), 0o600);
    assert.match((await box.json(['autostart', 'status'])).problem, /launcher .* cannot run/);
    await install();
    assert.deepEqual(await findings(), []);
  });

  describe('as an offer', () => {
    needsTmux();
    const source = JSON.stringify(path.join(PROJECT, 'src/cli/autostart/offer.ts'));
    const offer = ['--require', require.resolve('tsx/cjs'), '-e', `require(${source}).offerAutostart()`];

    it('comes with the first schedule, and with no later one', async () => {
      await box.json(['agent', 'create', 'night']);
      const add = () => box.hailtree(['schedule', 'add', 'night', 'Look', '--every', '1d']);
      const [first, second] = [await add(), await add()];
      assert.match(first.stderr, /hailtree autostart install/);
      assert.deepEqual([first.code, second.code, second.stderr], [0, 0, '']);
    });

    it('is a hint in a script, a question on a terminal, and nothing once it is installed', async () => {
      const hint = await box.spawn(process.execPath, offer, { input: '' }).done;
      assert.match(hint.stderr, /^.*hailtree autostart install.*\n$/);
      const pane = startPane(box, [process.execPath, ...offer]);
      await pane.waitForText(/ExecStart=[^]*at login\? \[y\/N\]/);
      pane.keys('n', 'Enter');
      await pane.waitForText('If you change your mind');
      assert.deepEqual(leftOver(), []);
      await install();
      assert.deepEqual(await box.spawn(process.execPath, offer, { input: '' }).done, {
        code: 0,
        stdout: '',
        stderr: '',
      });
    });
  });

  describe('for other systems', () => {
    const itemFor = (platform) => loginItem({ ...box.env, HAILTREE_HOME: `/${ODD_NAME}` }, platform);

    it('escapes the home for launchd and for cmd.exe', () => {
      assert.ok(itemFor('darwin').content.includes(`${ODD_NAME.replace('<&>', '&lt;&amp;&gt;')}/bin/hailtree-runner<`));
      assert.ok(itemFor('win32').content.includes(`${ODD_NAME.replace('%', '%%')}/bin/hailtree.cmd" runner start\r\n`));
    });

    it("takes launchd's job away only while it has no process", async () => {
      const item = itemFor('darwin');
      for (const [job, expected] of [
        ['"PID" = 7;', ['list']],
        ['"LastExitStatus" = 0;', ['list', 'remove']],
      ]) {
        const log = box.write('launchctl.log', '');
        box.program('bin/launchctl', `#!/bin/sh\necho "$1" >> '${log}'\necho '${job}'\n`);
        box.write(item.file, item.content);
        await uninstallAutostart(item);
        assert.deepEqual([planUninstall(item), fs.readFileSync(log, 'utf8').trim().split('\n')], [[], expected]);
      }
    });
  });
});
