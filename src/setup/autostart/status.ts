import type { Environment } from '../../base/paths';
import { canRun, linkStatOf, readSmallFile, realPath } from '../../base/small-files';
import { launchAgent } from './launchd';
import { type LoginItem, MARK } from './login-item';
import { startupScript } from './startup-folder';
import { systemdUnit } from './systemd';

/** `hailtree autostart status --json` prints this as it is. */
export interface AutostartStatus {
  installed: boolean;
  kind: LoginItem['kind'];
  file: string;
  /** Why an installed item will not work, and the fix. */
  problem: string | null;
}

export function loginItem(env: Environment, platform = process.platform): LoginItem {
  if (platform === 'win32') return startupScript(env);
  return platform === 'darwin' ? launchAgent(env) : systemdUnit(env);
}

export function autostartStatus(item: LoginItem): AutostartStatus {
  const installed = isInstalled(item);
  const fault = installed && faultOf(item);
  const fix = 'Run `hailtree autostart install`, or "Hailtree: Install Autostart" in VS Code.';
  const problem = fault ? `The runner will not start at login: ${fault}. ${fix}` : null;
  return { installed, kind: item.kind, file: item.file, problem };
}

/** Hailtree writes a plain file, so a link in its place is the user's, whatever it leads to. */
export function isInstalled({ file }: LoginItem): boolean {
  return Boolean(linkStatOf(file)?.isFile() && readSmallFile(file)?.includes(MARK));
}

export function isLinked({ file, link }: LoginItem): boolean {
  return link !== undefined && realPath(link) === realPath(file);
}

function faultOf(item: LoginItem): string | undefined {
  if (item.link && !isLinked(item)) return `${item.file} is not enabled`;
  return canRun(item.launcher) ? undefined : `its launcher ${item.launcher} is missing or cannot run`;
}
