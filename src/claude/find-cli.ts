import fs from 'node:fs';
import path from 'node:path';
import { HailtreeError } from '../base/errors';
import { type Environment, pathName, pathVariable, resolvePath, searchPath, userHome } from '../base/paths';
import { canRun, statOf } from '../base/small-files';
import { compareVersions } from '../base/version';

export const NAME_THE_CLI = 'give its full path in the setting `hailtree.claudePath` or the variable CLAUDE_PATH';

/** The path of Claude Code: CLAUDE_PATH, else the first on PATH, else the first in `places`. It runs nothing. */
export function findCli(env: Environment, places: () => string[] = () => usualPlaces(env)): string {
  const named = env.CLAUDE_PATH?.trim();
  if (named) return findNamed(named, env);
  const found = findIn(searchPath(env), 'claude') ?? findIn(places(), 'claude');
  if (found) return found;
  throw new HailtreeError(
    'cli-not-found',
    `Claude Code is not on PATH or in the usual places. Install it (https://code.claude.com/docs/en/setup), or ${NAME_THE_CLI}.`,
  );
}

/**
 * `env` with a PATH on which the CLI finds its Node. An editor that was started from the desktop lacks the folders
 * that nvm and its like add in a shell, and an npm installation of the CLI lies beside the Node that it needs.
 */
export function withNodeOnPath(env: Environment, cli: string, places = () => usualPlaces(env)): Environment {
  if (findIn(searchPath(env), 'node')) return env;
  const node = findIn([path.dirname(cli)], 'node') ?? findIn(places(), 'node');
  return node ? { ...env, [pathName(env)]: [...searchPath(env), path.dirname(node)].join(path.delimiter) } : env;
}

/** The folders where installers and Node version managers put programs. Of several Nodes, the newest comes first. */
export function usualPlaces(env: Environment, platform = process.platform): string[] {
  const home = (...parts: string[]): string => path.join(userHome(env), ...parts);
  const own = [home('.local', 'bin'), home('.claude', 'local'), home('.bun', 'bin'), home('.volta', 'bin')];
  if (platform === 'win32') {
    const roaming = pathVariable(env, 'APPDATA') ?? home('AppData', 'Roaming');
    const local = pathVariable(env, 'LOCALAPPDATA') ?? home('AppData', 'Local');
    const managed = [['pnpm'], ['Volta', 'bin'], ['Microsoft', 'WinGet', 'Links']];
    return [...own, path.join(roaming, 'npm'), ...managed.map((at) => path.join(local, ...at)), home('scoop', 'shims')];
  }
  const data = pathVariable(env, 'XDG_DATA_HOME') ?? home('.local', 'share');
  return [
    ...own,
    home('.npm-global', 'bin'),
    path.join(data, 'pnpm'),
    home('Library', 'pnpm'),
    ...versionsIn(path.join(pathVariable(env, 'NVM_DIR') ?? home('.nvm'), 'versions', 'node'), 'bin'),
    ...versionsIn(path.join(data, 'fnm', 'node-versions'), 'installation/bin'),
    ...versionsIn(home('Library', 'Application Support', 'fnm', 'node-versions'), 'installation/bin'),
    ...versionsIn(path.join(data, 'mise', 'installs', 'node'), 'bin'),
    ...versionsIn(home('.asdf', 'installs', 'nodejs'), 'bin'),
    '/opt/homebrew/bin',
    '/home/linuxbrew/.linuxbrew/bin',
    '/usr/local/bin',
    '/usr/bin',
  ];
}

/** A program's name, the path of its file, or the path of the folder that holds it. */
function findNamed(named: string, env: Environment): string {
  const isBareName = !/[\\/~"']/.test(named);
  const file = isBareName ? named : resolvePath(named, env);
  const found = isBareName
    ? findIn(searchPath(env), named)
    : (findIn([path.dirname(file)], path.basename(file)) ?? findIn([file], 'claude'));
  if (found) return found;
  const fault = isBareName ? 'is not on PATH' : fs.existsSync(file) ? 'is not a program' : 'does not exist';
  throw new HailtreeError(
    'cli-not-found',
    `Claude Code was not found: ${file} ${fault}. Correct the setting \`hailtree.claudePath\` or the variable CLAUDE_PATH, or leave both empty to search PATH.`,
  );
}

function findIn(folders: string[], name: string): string | undefined {
  // On Windows, npm puts a shell script with no extension beside `claude.cmd`, and only the latter can be started.
  const needsExtension = process.platform === 'win32' && !/\.(exe|cmd|bat|[cm]?js)$/i.test(name);
  const names = needsExtension ? ['.exe', '.cmd', '.bat'].map((extension) => name + extension) : [name];
  const found = folders.flatMap((folder) => names.map((file) => path.join(folder, file))).find(isProgram);
  return found && behindShim(found);
}

/** Through npm's `claude.cmd`, cmd.exe would stand between: it has another pid, and cannot work in a network folder. */
function behindShim(file: string): string {
  if (path.basename(file).toLowerCase() !== 'claude.cmd') return file;
  const program = path.join(path.dirname(file), 'node_modules', '@anthropic-ai', 'claude-code', 'bin', 'claude.exe');
  return isProgram(program) ? program : file;
}

function isProgram(file: string): boolean {
  return canRun(file) && Boolean(statOf(file)?.isFile());
}

function versionsIn(folder: string, bin: string): string[] {
  try {
    const versions = fs.readdirSync(folder).sort((a, b) => compareVersions(b.replace(/^v/, ''), a.replace(/^v/, '')));
    return versions.map((version) => path.join(folder, version, bin));
  } catch {
    return [];
  }
}
