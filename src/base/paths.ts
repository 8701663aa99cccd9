import os from 'node:os';
import path from 'node:path';

export type Environment = Record<string, string | undefined>;

/** The places inside Hailtree's home. Nothing here touches the disk. */
export interface Paths {
  home: string;
  /** Agents and their runs. */
  database: string;
  /** The disposable index of past sessions. */
  historyIndex: string;
  /** What the runner publishes for readers that do not connect: sessions' agents and unread marks. */
  marks: string;
  /** What the user has chosen for all surfaces: accounts, and whether they are away. */
  config: string;
  /** What the hook notes of each terminal session's end. */
  endings: string;
  workspaces: string;
  logs: string;
  /** The runner's lock, address and socket. */
  run: string;
  /** Installed copies of Hailtree, one folder for each build. */
  versions: string;
  /** Launchers that always lead to the newest installed copy. */
  bin: string;
}

export function hailtreePaths(env: Environment): Paths {
  const home = pathVariable(env, 'HAILTREE_HOME') ?? path.join(userHome(env), '.hailtree');
  return {
    home,
    database: path.join(home, 'hailtree.db'),
    historyIndex: path.join(home, 'cache', 'history.db'),
    marks: path.join(home, 'marks.json'),
    config: path.join(home, 'config.json'),
    endings: path.join(home, 'endings'),
    workspaces: pathVariable(env, 'HAILTREE_WORKSPACE_ROOT') ?? path.join(home, 'workspaces'),
    logs: path.join(home, 'logs'),
    run: path.join(home, 'run'),
    versions: path.join(home, 'versions'),
    bin: path.join(home, 'bin'),
  };
}

export function userHome(env: Environment): string {
  return (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || os.homedir();
}

/** The absolute path that a variable holds. Empty counts as unset. */
export function pathVariable(env: Environment, name: string): string | undefined {
  const value = env[name]?.trim();
  return value ? resolvePath(value, env) : undefined;
}

/** Makes a path absolute as people type it: with `~`, or inside the quotes that "Copy as path" adds. */
export function resolvePath(typed: string, env: Environment): string {
  const bare = /^(["'])(.+)\1$/.exec(typed)?.[2] ?? typed;
  return /^~($|[\\/])/.test(bare) ? path.join(userHome(env), bare.slice(1)) : path.resolve(bare);
}

/** Writes the user's home as `~`, for display. */
export function abbreviateHome(file: string, env: Environment): string {
  const home = userHome(env);
  return file === home || file.startsWith(home + path.sep) ? `~${file.slice(home.length)}` : file;
}

/** On Windows, an editor's terminal says `c:` and others say `C:`, which would make two folders of one. */
export function withUpperDrive(folder: string, platform = process.platform): string {
  return platform === 'win32' ? folder.replace(/^[a-z]:/, (drive) => drive.toUpperCase()) : folder;
}

/** Whether `file` is `folder` or lies below it. Links are not resolved. */
export function isInside(file: string, folder: string): boolean {
  const relative = path.relative(folder, file);
  return relative !== '..' && !relative.startsWith(`..${path.sep}`) && !path.isAbsolute(relative);
}

/** The runner has another working folder, so a shell's relative paths are resolved before they are sent to it. */
export function withAbsolutePaths(env: Environment): Environment {
  const folders = ['CLAUDE_CONFIG_DIR', 'HAILTREE_HOME', 'HAILTREE_WORKSPACE_ROOT', 'HAILTREE_PROC_ROOT'];
  // A program's bare name is looked up on PATH.
  const names = /[\\/]/.test(env.CLAUDE_PATH ?? '') ? [...folders, 'CLAUDE_PATH'] : folders;
  const relative = names.filter((name) => env[name] && !path.isAbsolute(env[name]));
  return { ...env, ...Object.fromEntries(relative.map((name) => [name, pathVariable(env, name)])) };
}

/** An environment that is fit to hand to another process. */
export function withoutSecrets(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => name.toUpperCase() !== 'DISCORD_TOKEN'));
}

/** The folders on PATH. Relative ones are left out: they would lead to whatever program a project's folder holds. */
export function searchPath(env: Environment): string[] {
  const entries = (env[pathName(env)] ?? '').split(path.delimiter);
  return entries.map((entry) => entry.replace(/^"(.*)"$/, '$1')).filter((entry) => path.isAbsolute(entry));
}

/** Windows spells it `Path`, and a copy of the environment no longer ignores case. */
export function pathName(env: Environment): string {
  return (process.platform === 'win32' && Object.keys(env).find((name) => /^path$/i.test(name))) || 'PATH';
}
