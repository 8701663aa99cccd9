import path from 'node:path';
import { HailtreeError } from '../../base/errors';
import { type Environment, hailtreePaths, pathVariable, userHome } from '../../base/paths';
import { launcherPath } from '../launchers';
import { itemName, type LoginItem, MARK } from './login-item';
import { runProgram } from './programs';

export function systemdUnit(env: Environment): LoginItem {
  const paths = hailtreePaths(env);
  const name = `${itemName(env)}.service`;
  const folder = path.join(pathVariable(env, 'XDG_CONFIG_HOME') ?? path.join(userHome(env), '.config'), 'systemd/user');
  const launcher = launcherPath(paths, 'hailtree-runner', 'linux');
  const systemctl = (...args: string[]) => runProgram('systemctl', ['--user', ...args], env);
  return {
    kind: 'systemd',
    file: path.join(folder, name),
    link: path.join(folder, 'default.target.wants', name),
    content: unitText(paths.home, launcher),
    launcher,
    note: 'Logging out ends the runner, unless you run `loginctl enable-linger`. With that, it starts at boot.',
    async requireSupport() {
      const { failure } = await systemctl('show', '--property=Version');
      if (!failure) return;
      throw new HailtreeError(
        'autostart-unsupported',
        `Autostart needs a systemd user session, and there is none here (${failure}). Log in as this user directly, not through su or sudo. Without systemd, have your own start-up, such as cron's @reboot, run \`hailtree runner start\`.`,
      );
    },
    async afterWriting() {
      const { failure } = await systemctl('enable', name);
      if (failure) throw new Error(`systemctl --user enable ${name}: ${failure}`);
    },
    // With no session there is no manager that would have to forget the unit.
    async afterRemoving() {
      await systemctl('reset-failed', name);
      await systemctl('daemon-reload');
    },
  };
}

function unitText(home: string, launcher: string): string {
  // systemd refuses a program whose path has a quote or a backslash, but takes any argument.
  // The runner's children are its own business, as when a command started it: hence KillMode and OOMPolicy.
  return `# ${MARK}
[Unit]
Description=Hailtree's runner
StartLimitIntervalSec=300
StartLimitBurst=5

[Service]
Environment=${quote(`HAILTREE_HOME=${home}`)}
ExecStart=/bin/sh ${quote(launcher).replaceAll('$', () => '$$')}
Restart=on-failure
RestartSec=5
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`;
}

/** systemd reads the escapes of JSON, and `%` starts one of its specifiers. */
function quote(text: string): string {
  return JSON.stringify(text).replaceAll('%', '%%');
}
