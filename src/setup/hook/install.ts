import fs from 'node:fs';
import path from 'node:path';
import { diffLines } from 'diff';
import { makePrivateFolder, writeFileAtomic } from '../../base/files';
import { asNumber, asObject, asString, type JsonObject, parseObject } from '../../base/json';
import { type Environment, hailtreePaths, type Paths } from '../../base/paths';
import { homeNotWritable, installCopy } from '../installed-copy';
import { hookCommand, installedCommands } from './entry';
import { changeSettingsFile, readSettingsFile, type SettingsFile, settingsPath } from './settings-file';
import { addEntry, type Before, parseSettings, removeEntries } from './settings-text';

/** What installing or uninstalling does to a settings file. */
export interface HookChange {
  file: SettingsFile;
  /** Undefined when there is to be no file. */
  text: string | undefined;
  /** What is kept so that the change can be undone. */
  undo?: Undo;
}

interface Undo extends Before {
  hadFile: boolean;
}

/** Undefined when the hook is installed already. An entry that leads to another Hailtree home is replaced. */
export function planInstall(env: Environment, configDir: string): HookChange | undefined {
  const paths = hailtreePaths(env);
  const file = readSettingsFile(configDir);
  const command = hookCommand(paths);
  if (installedCommands(parseSettings(file.text ?? '', file.path)).includes(command)) return undefined;
  const original = withoutHook(paths, file);
  const { text, before } = addEntry(original ?? '', command);
  return { file, text, undo: { ...before, hadFile: original !== undefined } };
}

/** Undefined when there is nothing to remove. */
export function planUninstall(env: Environment, configDir: string): HookChange | undefined {
  const file = readSettingsFile(configDir);
  if (installedCommands(parseSettings(file.text ?? '', file.path)).length === 0) return undefined;
  return { file, text: withoutHook(hailtreePaths(env), file) };
}

/** Returns whether the settings changed. It plans anew, since they may have been edited while a plan was on show. */
export async function installHook(env: Environment, configDir: string, bundles?: string): Promise<boolean> {
  await installCopy(env, bundles);
  claimOffer(env);
  return changeSettingsFile(configDir, () => {
    const change = planInstall(env, configDir);
    // The record goes first, so that a home that cannot take it leaves the settings as they are.
    if (change) recordUndo(hailtreePaths(env), change.file.path, change.undo);
    return change;
  });
}

export function uninstallHook(env: Environment, configDir: string): boolean {
  if (!changeSettingsFile(configDir, () => planUninstall(env, configDir))) return false;
  const [paths, file] = [hailtreePaths(env), settingsPath(configDir)];
  try {
    if (file in readUndos(paths)) recordUndo(paths, file, undefined);
  } catch {
    // The hook is out, and the next installation replaces the record.
  }
  return true;
}

/** The lines that a change removes and adds, marked with `-` and `+`. The others may hold keys, and are left out. */
export function changedLines({ file, text }: HookChange): string[] {
  return diffLines(file.text ?? '', text ?? '').flatMap(({ added, removed, value }) => {
    const lines = added || removed ? value.replace(/\r?\n$/, '').split(/\r?\n/) : [];
    return lines.map((line) => `${added ? '+' : '-'} ${line}`);
  });
}

/** True for the first caller ever, in any window, so that the hook is offered once. */
export function claimOffer(env: Environment): boolean {
  const { home } = hailtreePaths(env);
  try {
    makePrivateFolder(home);
    fs.writeFileSync(path.join(home, 'hook-offered'), '', { flag: 'wx', mode: 0o600 });
    return true;
  } catch {
    return false;
  }
}

function recordUndo(paths: Paths, file: string, undo: Undo | undefined): void {
  try {
    const files = { ...readUndos(paths), [file]: undo };
    writeFileAtomic(undoFile(paths), `${JSON.stringify({ version: 1, files }, null, 2)}\n`);
  } catch (cause) {
    throw homeNotWritable(paths, cause);
  }
}

function withoutHook(paths: Paths, file: SettingsFile): string | undefined {
  if (file.text === undefined) return undefined;
  const undo = asObject(readUndos(paths)[file.path]);
  const blank = asString(undo?.blank) ?? '';
  const text = removeEntries(file.text, {
    containers: asNumber(undo?.containers) ?? 1,
    blank: blank.trim() ? '' : blank,
  });
  return text !== file.text && !text.trim() && undo?.hadFile === false ? undefined : text;
}

function readUndos(paths: Paths): JsonObject {
  const file = undoFile(paths);
  return (fs.existsSync(file) && asObject(parseObject(fs.readFileSync(file, 'utf8'))?.files)) || {};
}

function undoFile(paths: Paths): string {
  return path.join(paths.home, 'hook.json');
}
