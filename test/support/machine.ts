// Another machine: a sandbox of its own behind the real ssh and sshd, with no port.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { shellQuote } from '../../src/setup/launchers';
import { connectRunner } from '../../src/setup/runner';
import { CLI, DIST } from './project';
import { createSandbox, type Sandbox } from './sandbox';
import { waitFor } from './wait';

const SSHD = '/usr/sbin/sshd';

/** Skips the surrounding `describe` where there is no sshd. */
export function needsSshd() {
  before(function () {
    if (!fs.existsSync(SSHD)) this.skip();
  });
}

/** Makes `name` a host in `box`'s ssh configuration. It ends with `box`. With `there`, it leads to that sandbox. */
export async function startMachine(box: Sandbox, name = 'devbox', there: Sandbox = undefined) {
  const remote = there ?? (await createSandbox());
  const folder = box.folder(`ssh/${name}`);
  const at = (file) => path.join(folder, file);
  const read = (file) => (fs.existsSync(at(file)) ? fs.readFileSync(at(file), 'utf8') : '');
  const setState = (state) => fs.renameSync(box.write(at('state.new'), state), at('state'));
  // As root, sshd refuses to start without it.
  if (process.getuid() === 0) fs.mkdirSync('/run/sshd', { recursive: true });
  for (const key of ['host', 'user']) execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', at(key)]);
  const hostKeys = box.write(`home/.ssh/known-${name}`, `${name} ${read('host.pub')}`);
  const proxy = [process.execPath, path.join(__dirname, 'ssh-link.js'), folder].map(shellQuote).join(' ');
  const options = [`ProxyCommand ${proxy}`, `IdentityFile ${at('user')}`, `UserKnownHostsFile ${hostKeys}`];
  box.write(`home/.ssh/hosts/${name}`, `Host ${name}\n${options.join('\n')}\n`);

  const machine = {
    name,
    box: remote,
    hostKeys,
    /** Its `hailtree`, which is on its PATH. */
    command: remote.program('bin/hailtree', `#!/bin/sh\nexec node ${shellQuote(CLI)} "$@"\n`),
    /** `script` runs before each command, as a shell's start-up file does. Its environment is the sandbox's as it is now. */
    setLogin(script = '') {
      const variables = Object.entries(remote.env).map(([key, value]) => shellQuote(`${key}=${value}`));
      const run = `exec env -i TERM="$TERM" ${variables.join(' ')} /bin/sh -c "$SSH_ORIGINAL_COMMAND"`;
      box.program(at('login'), `#!/bin/sh\ncd ${shellQuote(remote.home)}\n${script}\n${run}\n`);
    },
    /** The first value of an option counts, so these outrank the usual ones. */
    setSshd(...lines) {
      const usual = [`HostKey ${at('host')}`, `AuthorizedKeysFile ${at('user.pub')}`, `ForceCommand ${at('login')}`];
      const off = ['StrictModes', 'UsePAM', 'PasswordAuthentication', 'KbdInteractiveAuthentication', 'PermitUserRC'];
      box.write(
        at('sshd_config'),
        [...lines, ...usual, `SetEnv HOME=${remote.home}`, ...off.map((each) => `${each} no`), ''].join('\n'),
      );
    },
    /** Cuts the open connections, and refuses new ones. */
    down: () => setState('down'),
    up: () => setState('up'),
    /** Connections stay open, and nothing passes. */
    freeze: () => setState('frozen'),
    /** What is sent arrives, and no answer does. */
    mute: () => setState('mute'),
    /** When ssh was started for it. */
    tries: () => read('tries').split('\n').filter(Boolean).map(Number),
    /** How many bytes have come from it over the latest connection. */
    heard: () => Number(read('heard')),
    add: () => box.json(['machine', 'add', name]),
    /** Runs `hailtree --machine NAME …` here. */
    hailtree: (args, more = {}) => box.hailtree(['--machine', name, ...args], more),
    json: (args, more = {}) => box.json(['--machine', name, ...args], more),
  };
  machine.setLogin();
  machine.setSshd();
  machine.up();
  box.defer(async () => {
    machine.down();
    if (!there) await remote.dispose();
  });
  return machine;
}

/** A machine for the surrounding `describe`. Each test finds it added and its network up. */
export function useMachine(box: Sandbox, name = 'devbox') {
  let machine;
  before(async () => {
    machine = await startMachine(box, name);
    await machine.add();
  });
  afterEach(() => machine.up());
  return new Proxy({} as Awaited<ReturnType<typeof startMachine>>, { get: (_, key) => machine[key] });
}

/** A client that meets all machines, as a window does. `heard` has its events, in order. */
export async function connectToAll(box: Sandbox, surface = 'editor', env = {}) {
  const options = { surface, env: { ...box.env, ...env }, configDirs: [box.configDir], allMachines: true };
  const client = await connectRunner(options, DIST);
  box.adopt(box.runnerPid());
  box.defer(() => client.dispose());
  const heard = [];
  client.events.onAny((event) => heard.push(event));
  return Object.assign(client, { heard });
}

/** Waits until the machine is reachable, or is known not to be. Gives what `machine/list` has of it. */
export function untilReachable(client, name: string, isReachable = true) {
  return waitFor(`${name} to be ${isReachable ? '' : 'un'}reachable`, async () =>
    (await client.call('machine/list')).find(
      (each) => each.name === name && (isReachable ? each.reachable : each.problem),
    ),
  );
}
