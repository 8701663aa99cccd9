import path from 'node:path';
import { type Environment, hailtreePaths, pathVariable, userHome } from '../../base/paths';
import { launcherPath } from '../launchers';
import { itemName, type LoginItem, MARK } from './login-item';

/** A batch file in Windows' Startup folder. It leaves the runner detached, so that its own console closes at once. */
export function startupScript(env: Environment): LoginItem {
  const paths = hailtreePaths(env);
  const appData = pathVariable(env, 'APPDATA') ?? path.join(userHome(env), 'AppData', 'Roaming');
  const launcher = launcherPath(paths, 'hailtree', 'win32');
  const literal = (file: string): string => file.replaceAll('%', '%%');
  const lines = [
    '@echo off',
    `rem ${MARK}`,
    // From here on, cmd.exe reads the file as UTF-8.
    'chcp 65001 >nul',
    'setlocal DisableDelayedExpansion',
    `set "HAILTREE_HOME=${literal(paths.home)}"`,
    `"${literal(launcher)}" runner start`,
  ];
  return {
    kind: 'startup-folder',
    file: path.join(appData, 'Microsoft', 'Windows', 'Start Menu', 'Programs', 'Startup', `${itemName(env)}.cmd`),
    content: `${lines.join('\r\n')}\r\n`,
    launcher,
    note: 'A console window shows for a moment at login. Signing out ends the runner.',
  };
}
