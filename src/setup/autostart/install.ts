import fs from 'node:fs';
import path from 'node:path';
import { errorMessage, HailtreeError } from '../../base/errors';
import { writeFileAtomic } from '../../base/files';
import type { Environment } from '../../base/paths';
import { linkStatOf, readSmallFile } from '../../base/small-files';
import { installCopy } from '../installed-copy';
import type { LoginItem } from './login-item';
import { autostartStatus, isInstalled, isLinked } from './status';

export interface FileChange {
  action: 'write' | 'link' | 'remove';
  file: string;
  /** What is written. */
  content: string | null;
}

/** What installing changes: nothing if the item is in place and works. It throws if it cannot be installed. */
export async function planInstall(item: LoginItem): Promise<FileChange[]> {
  refuseForeignFile(item);
  await item.requireSupport?.();
  const { file, content, link } = item;
  if (readSmallFile(file) === content && !autostartStatus(item).problem) return [];
  const write: FileChange = { action: 'write', file, content };
  return link && !isLinked(item) ? [write, { action: 'link', file: link, content: null }] : [write];
}

/** Installs all of the item, or leaves what was there. */
export async function installAutostart(item: LoginItem, env: Environment): Promise<void> {
  await installCopy(env);
  // Time has passed while the user was asked.
  refuseForeignFile(item);
  const before = readSmallFile(item.file);
  try {
    fs.mkdirSync(path.dirname(item.file), { recursive: true });
    writeFileAtomic(item.file, item.content, 0o644);
    await item.afterWriting?.().catch((error: unknown) => {
      if (before === undefined) removeFiles(item);
      else writeFileAtomic(item.file, before, 0o644);
      throw error;
    });
  } catch (cause) {
    const message = `Autostart could not be installed as ${item.file} (${errorMessage(cause)}). Mend that and try again.`;
    throw new HailtreeError('autostart-failed', message, { cause });
  }
}

export function planUninstall(item: LoginItem): FileChange[] {
  if (!isInstalled(item)) return [];
  const files = item.link && isLinked(item) ? [item.link, item.file] : [item.file];
  return files.map((file) => ({ action: 'remove', file, content: null }));
}

export async function uninstallAutostart(item: LoginItem): Promise<void> {
  try {
    removeFiles(item);
  } catch (cause) {
    const message = `Autostart could not be removed (${errorMessage(cause)}). Mend the folder's permissions and try again.`;
    throw new HailtreeError('autostart-failed', message, { cause });
  }
  await item.afterRemoving?.();
}

function removeFiles(item: LoginItem): void {
  for (const { file } of planUninstall(item)) fs.rmSync(file);
}

function refuseForeignFile(item: LoginItem): void {
  if (!linkStatOf(item.file) || isInstalled(item)) return;
  throw new HailtreeError(
    'autostart-file-exists',
    `${item.file} exists already, and Hailtree did not write it. Move it away and try again.`,
  );
}
