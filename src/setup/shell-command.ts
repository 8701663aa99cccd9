import fs from 'node:fs';
import path from 'node:path';
import { errorMessage, HailtreeError } from '../base/errors';
import { type Environment, hailtreePaths, pathVariable, searchPath, userHome } from '../base/paths';
import { linkStatOf } from '../base/small-files';
import { launcherPath } from './launchers';

export interface ShellCommand {
  file: string;
  /** Whether typing `hailtree` finds it with the present PATH. */
  isOnPath: boolean;
  /** Another `hailtree` that comes earlier on PATH, such as npm's. */
  shadowedBy: string | undefined;
}

const BATCH_MARK = 'rem Installed by Hailtree.';

/**
 * Puts `hailtree` in a folder for the user's own programs, as a link to the launcher that `installCopy` keeps current.
 * It needs no administrator, edits no shell profile and replaces no file that is not its own.
 */
export function installShellCommand(env: Environment, platform = process.platform): ShellCommand {
  const launcher = launcherPath(hailtreePaths(env), 'hailtree', platform);
  const name = path.basename(launcher);
  const onPath = searchPath(env).map((folder) => path.resolve(folder));
  const places = placesFor(env, platform);
  const folder = places.find((place) => onPath.includes(place) && isWritable(place)) ?? places[0];
  const file = path.join(folder, name);

  if (linkStatOf(file) && !isOurs(file, launcher)) {
    throw new HailtreeError(
      'shell-command-exists',
      `${file} exists already, and Hailtree did not put it there. Remove it and try again, or add ${path.dirname(launcher)} to PATH.`,
    );
  }
  try {
    fs.mkdirSync(folder, { recursive: true });
    fs.rmSync(file, { force: true });
    if (platform === 'win32') fs.writeFileSync(file, batchScript(launcher, env));
    else fs.symlinkSync(launcher, file);
  } catch (cause) {
    const message = `${file} could not be written (${errorMessage(cause)}). Add ${path.dirname(launcher)} to PATH instead.`;
    throw new HailtreeError('shell-command-failed', message, { cause });
  }
  const first = onPath.map((place) => path.join(place, name)).find((found) => fs.existsSync(found));
  const isOther = first !== undefined && first !== launcher && !isOurs(first, launcher);
  return { file, isOnPath: onPath.includes(folder), shadowedBy: isOther ? first : undefined };
}

/** Returns the files that it removed. */
export function uninstallShellCommand(env: Environment, platform = process.platform): string[] {
  const launcher = launcherPath(hailtreePaths(env), 'hailtree', platform);
  const files = placesFor(env, platform).map((folder) => path.join(folder, path.basename(launcher)));
  const ours = files.filter((file) => isOurs(file, launcher));
  for (const file of ours) fs.rmSync(file);
  return ours;
}

/** The first one is used when none is on PATH. */
function placesFor(env: Environment, platform: NodeJS.Platform): [string, ...string[]] {
  const home = userHome(env);
  const own = path.join(home, '.local', 'bin');
  if (platform !== 'win32') return [own, path.join(home, 'bin'), '/opt/homebrew/bin', '/usr/local/bin'];
  const local = pathVariable(env, 'LOCALAPPDATA') ?? path.join(home, 'AppData', 'Local');
  return [own, path.join(local, 'Microsoft', 'WindowsApps')];
}

/** cmd.exe reads a batch file in the console's code page, so the user's name is best left to the variable. */
function batchScript(launcher: string, env: Environment): string {
  const home = userHome(env) + path.sep;
  const inHome = launcher.startsWith(home);
  const rest = launcher.slice(inHome ? home.length - 1 : 0).replaceAll('%', '%%');
  return `@${BATCH_MARK}\r\n@"${inHome ? '%USERPROFILE%' : ''}${rest}" %*\r\n`;
}

function isOurs(file: string, launcher: string): boolean {
  try {
    return file.endsWith('.cmd')
      ? fs.readFileSync(file, 'utf8').includes(BATCH_MARK)
      : fs.readlinkSync(file) === launcher;
  } catch {
    return false;
  }
}

/** A folder that is on PATH but does not exist yet can be made if its parent allows it. */
function isWritable(folder: string): boolean {
  try {
    fs.accessSync(folder, fs.constants.W_OK);
    return true;
  } catch {
    return !linkStatOf(folder) && path.dirname(folder) !== folder && isWritable(path.dirname(folder));
  }
}
