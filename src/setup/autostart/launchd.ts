import path from 'node:path';
import { type Environment, hailtreePaths, userHome } from '../../base/paths';
import { launcherPath } from '../launchers';
import { itemName, type LoginItem, MARK } from './login-item';
import { runProgram } from './programs';

/** launchd loads what is in this folder at each login, so the file is all that installing takes. */
export function launchAgent(env: Environment): LoginItem {
  const paths = hailtreePaths(env);
  const label = `local.${itemName(env)}`;
  const launcher = launcherPath(paths, 'hailtree-runner', 'darwin');
  return {
    kind: 'launchd',
    file: path.join(userHome(env), 'Library', 'LaunchAgents', `${label}.plist`),
    content: propertyList(label, paths.home, launcher),
    launcher,
    note: 'Logging out ends the runner. macOS lists it under Login Items as hailtree-runner.',
    async afterRemoving() {
      // Removing a job ends its process, and with it running turns. launchd forgets that one at logout.
      const { stdout, failure } = await runProgram('launchctl', ['list', label], env);
      if (!failure && !stdout.includes('"PID"')) await runProgram('launchctl', ['remove', label], env);
    },
  };
}

function propertyList(label: string, home: string, launcher: string): string {
  // Without a ProcessType, launchd throttles the runner and every agent that it starts.
  return `<?xml version="1.0" encoding="UTF-8"?>
<!-- ${MARK} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>${label}</string>
  <key>ProgramArguments</key><array><string>${escape(launcher)}</string></array>
  <key>EnvironmentVariables</key><dict><key>HAILTREE_HOME</key><string>${escape(home)}</string></dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>30</integer>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`;
}

function escape(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
