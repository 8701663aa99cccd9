// The folders that the user has agreed to run agents in. Agreeing to one covers what lies below it, as in VS Code.
import fs from 'node:fs';
import path from 'node:path';
import { HailtreeError } from '../../base/errors';
import { isInside } from '../../base/paths';
import { statOf } from '../../base/small-files';
import type { AgentStore } from '../store';

export function checkTrusted(folder: string, store: AgentStore): void {
  if (coveringFolder(folder, store)) return;
  throw new HailtreeError(
    'folder-not-trusted',
    `An agent in ${folder} runs that project's hooks and MCP servers, which are code. You have to agree to that once, in the editor or the shell.`,
  );
}

/** The folder may be gone by now, or be named through a link. */
export function distrust(typed: string, store: AgentStore): void {
  const names = [path.normalize(typed), ...(statOf(typed) ? [fs.realpathSync.native(typed)] : [])];
  const folder = store.trustedFolders().find((trusted) => names.some((name) => path.relative(trusted, name) === ''));
  if (folder) return store.distrustFolder(folder);
  const above = coveringFolder(names.at(-1) ?? typed, store);
  throw new HailtreeError(
    'folder-not-listed',
    above
      ? `${typed} is trusted as a part of ${above}. Remove that one, and add the folders that you still trust.`
      : `${typed} is not a trusted folder. \`hailtree trust list\` shows them.`,
  );
}

export function realFolder(folder: string): string {
  const stats = path.isAbsolute(folder) ? statOf(folder) : undefined;
  if (stats?.isDirectory()) return fs.realpathSync.native(folder);
  const fault = !path.isAbsolute(folder) ? 'is not an absolute path' : stats ? 'is not a folder' : 'does not exist';
  throw new HailtreeError('bad-folder', `${folder} ${fault}. Name an existing folder for the agent to work in.`);
}

function coveringFolder(folder: string, store: AgentStore): string | undefined {
  return store.trustedFolders().find((trusted) => isInside(folder, trusted));
}
