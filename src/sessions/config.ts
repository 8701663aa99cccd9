// config.json in Hailtree's home. People may edit it, so it is read as leniently as a settings file.
import path from 'node:path';
import { applyEdits, modify } from 'jsonc-parser';
import { errorMessage } from '../base/errors';
import { makePrivateFolder, writeFileAtomic } from '../base/files';
import { asObject, asString } from '../base/json';
import { type Environment, hailtreePaths, resolvePath } from '../base/paths';
import { identityOf } from '../base/small-files';
import { badSettings, readSettingsFile, readUserFile } from '../claude/settings-file';
import { entryFrom, entryProblem, type MachineEntry, MAX_MACHINES } from './machine-entry';

const AWAY_MODES = ['on', 'off', 'auto'] as const;
export type AwayMode = (typeof AWAY_MODES)[number];

export interface Config {
  /** The Claude config folders that every client shows beside its own. */
  accounts: string[];
  /** Whether transcripts are kept beyond Claude Code's sweep. */
  archive: boolean;
  away: AwayMode;
  machines: MachineEntry[];
}

/** Fails with `bad-settings`. */
export function readConfig(env: Environment): Config {
  const file = hailtreePaths(env).config;
  const { accounts = [], archive = false, away = 'auto', machines = [] } = readSettingsFile(file);
  const folders: unknown[] = [accounts].flat();
  if (!folders.every((folder) => typeof folder === 'string')) {
    throw badSettings(file, '"accounts" has to be a list of folders');
  }
  if (![true, false, 'on', 'off'].includes(archive as string))
    throw badSettings(file, '"archive" has to be true or false');
  const mode = AWAY_MODES.find((known) => known === away);
  if (!mode) throw badSettings(file, '"away" has to be "on", "off" or "auto"');
  // Each client has another working folder, so a relative path starts at the home folder.
  const absolute = (folder: string): string =>
    resolvePath(/^[~"']/.test(folder) || path.isAbsolute(folder) ? folder : `~/${folder}`, env);
  return {
    accounts: folders
      .map((folder) => folder.trim())
      .filter(Boolean)
      .map(absolute),
    archive: archive === true || archive === 'on',
    away: mode,
    machines: machinesIn([machines].flat(), file),
  };
}

/** A name alone will do, as on the command line. */
function machinesIn(items: unknown[], file: string): MachineEntry[] {
  const entries = items.map((item) => {
    const { name = item, ssh, command } = asObject(item) ?? {};
    if (typeof name !== 'string') throw badSettings(file, 'each of "machines" needs a "name"');
    const entry = entryFrom({ name, ssh: asString(ssh), command: asString(command) });
    const problem = entryProblem(entry);
    if (problem) throw badSettings(file, `in "machines", ${problem.replace(/\.$/, '')}`);
    return entry;
  });
  if (new Set(entries.map(({ name }) => name)).size < entries.length)
    throw badSettings(file, 'two of "machines" have one name');
  if (entries.length > MAX_MACHINES) throw badSettings(file, `"machines" has more than ${MAX_MACHINES}`);
  return entries;
}

/** A client's own config folders, and then those that were added. A file that cannot be used adds none. */
export function withAccounts(own: string[], env: Environment, onProblem: (message: string) => void): string[] {
  try {
    const isNew = (folder: string): boolean => !own.some((each) => isSameFolder(each, folder));
    return [...own, ...readConfig(env).accounts.filter(isNew)];
  } catch (error) {
    onProblem(errorMessage(error));
    return own;
  }
}

/** One may be gone by now, or be named through a link. */
export function isSameFolder(a: string, b: string): boolean {
  return (identityOf(a) ?? path.resolve(a)) === (identityOf(b) ?? path.resolve(b));
}

/** Comments and other fields stay. A file that cannot be read is left as it is. */
export function writeConfig<Key extends keyof Config>(env: Environment, key: Key, value: Config[Key]): void {
  const { home, config: file } = hailtreePaths(env);
  readSettingsFile(file);
  const text = readUserFile(file) ?? '{}\n';
  const edits = modify(text, [key], value, { formattingOptions: { insertSpaces: true, tabSize: 2 } });
  makePrivateFolder(home);
  writeFileAtomic(file, applyEdits(text, edits));
}
