import { createHash } from 'node:crypto';
import path from 'node:path';
import { HailtreeError } from '../../base/errors';
import { abbreviateHome, isInside, resolvePath } from '../../base/paths';
import { statOf } from '../../base/small-files';
import { machineOfPath } from '../../conversation/machines';
import { gitFacts } from '../../sessions/git';
import type { Bridge } from '../bridge';
import type { Choice } from '../commands/command';

export type FolderChoice = Choice & { folder: string };

export const HOW_TO_AGREE = 'add it there with Trust Folder for Agents or `hailtree trust add`';

export async function trustedFolders(bridge: Bridge): Promise<FolderChoice[]> {
  return (await bridge.runner.call('folder/trusted')).map((folder) => folderChoice(bridge, folder));
}

/** A value may have 100 characters and a path more, so a hash stands for it. */
export function folderChoice({ config }: Bridge, folder: string): FolderChoice {
  return {
    folder,
    name: abbreviateHome(folder, config.value.context.env).replace(/^.+(.{99})$/su, '…$1'),
    value: folder.length <= 100 ? folder : createHash('sha256').update(folder).digest('hex'),
  };
}

/** The agreed folder that a suggestion's value or a path stands for. With `orBelow`, a path may lie inside one. */
export async function trustedFolder(bridge: Bridge, typed: string, { orBelow = false } = {}): Promise<string> {
  const machine = machineOfPath(typed.trim());
  const typedPath = machine ? typed.trim() : resolvePath(typed.trim(), bridge.config.value.context.env);
  const choices = await trustedFolders(bridge);
  const choice = choices.find(({ value, folder }) => value === typed || folder === typedPath);
  if (choice) return choice.folder;
  const isWholePath = path.isAbsolute(typed.trim()) || typed.trim().startsWith('~');
  const isAbove = (folder: string): boolean => machineOfPath(folder) === machine && isInside(typedPath, folder);
  if (orBelow && (machine || isWholePath) && choices.some(({ folder }) => isAbove(folder))) return typedPath;
  throw new HailtreeError(
    'folder-not-trusted',
    `That is not a folder that you agreed to on the machine. Take one of the suggestions, or first ${HOW_TO_AGREE}.`,
  );
}

/** The agreed folders of which a worktree can be made. A bare repository has its HEAD at the top. Another machine judges its own. */
export async function trustedRepositories(bridge: Bridge): Promise<FolderChoice[]> {
  return (await trustedFolders(bridge)).filter(
    ({ folder }) => machineOfPath(folder) ?? gitFacts(folder) ?? statOf(path.join(folder, 'HEAD')),
  );
}

/** The agreed folder that a channel's agent works in, or that its worktree was made of. */
export async function folderOfChannel(bridge: Bridge, channelId: string): Promise<string | undefined> {
  const name = bridge.server.agentOf(channelId);
  if (!name) return undefined;
  const { place, cwd } = await bridge.runner.call('agent/get', { name });
  const facts = place === 'workspace' ? undefined : gitFacts(cwd);
  if (!facts) return undefined;
  const { repo, worktree } = facts;
  const folder = place === 'worktree' && worktree ? path.join(repo, path.relative(worktree, cwd)) : cwd;
  const isAgreed = (await trustedFolders(bridge)).some(
    (agreed) => !machineOfPath(agreed.folder) && isInside(folder, agreed.folder),
  );
  return isAgreed && statOf(folder) ? folder : undefined;
}
