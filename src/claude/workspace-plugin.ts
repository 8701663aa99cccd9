// A workspace's skills, commands and subagents reach the CLI as a generated plugin. As a project they would bring along
// those of every folder above, the user's own among them.
import { createHash } from 'node:crypto';
import path from 'node:path';
import { statOf } from '../base/small-files';
import { filesBelow } from './instructions';

export const PLUGIN_NAME = 'workspace';
export const PLUGIN_FLAG = '--plugin-dir';

export interface Plugin {
  args: string[];
  files: Record<string, string>;
  /** The folders that each of these paths has to lead to. */
  links: Record<string, string>;
}

/** `folder` is where it is to be made. Any edit changes its version, and with that the process. */
export function planPlugin(workspace: string, folder: string): Plugin {
  const parts = ['skills', 'commands', 'agents']
    .map((name) => path.join(workspace, '.claude', name))
    .map((part) => ({ part, files: filesBelow(part).filter((file) => file.endsWith('.md')) }))
    .filter(({ files }) => files.length > 0);
  if (parts.length === 0) return { args: [], files: {}, links: {} };
  const stamps = parts.flatMap(({ files }) => files).map((file) => [file, statOf(file)?.size, statOf(file)?.mtimeMs]);
  const version = `1.0.0+${createHash('sha256').update(JSON.stringify(stamps)).digest('hex').slice(0, 12)}`;
  const links = Object.fromEntries(parts.map(({ part }) => [path.join(folder, path.basename(part)), part]));
  // A skill's other files have to be readable under both their names. The CLI asks before any edit below a `.claude`.
  const skills = Object.entries(links).find(([link]) => path.basename(link) === 'skills') ?? [];
  return {
    args: [`${PLUGIN_FLAG}=${folder}`, ...skills.map((each) => `--add-dir=${each}`)],
    files: { [path.join(folder, '.claude-plugin', 'plugin.json')]: JSON.stringify({ name: PLUGIN_NAME, version }) },
    links,
  };
}
