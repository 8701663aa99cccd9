import path from 'node:path';
import * as vscode from 'vscode';
import { HailtreeError } from '../../base/errors';
import { userHome } from '../../base/paths';
import { statOf } from '../../base/small-files';
import { machineOfPath } from '../../conversation/machines';
import { remotePath, remoteUri } from '../machines/files';

/** Opens a file that the conversation names. Where it is not found, Go to File looks for it. */
export async function openFile(
  { path: written, line }: { path: string; line?: number },
  cwd: string | undefined,
  viewColumn: vscode.ViewColumn,
): Promise<void> {
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  if (cwd && machineOfPath(cwd)) {
    return vscode.commands.executeCommand('vscode.open', remoteUri(remotePath(cwd, written)), {
      viewColumn,
      selection,
    });
  }
  const file = resolveWritten(written, cwd);
  const stats = statOf(file);
  if (stats?.isFile()) {
    await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(file), { viewColumn, selection });
  } else if (stats?.isDirectory()) {
    await vscode.commands.executeCommand('revealInExplorer', vscode.Uri.file(file));
  } else if (!path.isAbsolute(written) && /^[\p{L}\p{N}_.][^\s]*$/u.test(written)) {
    // Other first characters, and words before a space, would make Go to File list commands or tasks.
    await vscode.commands.executeCommand('workbench.action.quickOpen', line ? `${written}:${line}` : written);
  } else {
    throw new HailtreeError('file-not-found', `There is no file at ${file}. It may have been moved or deleted.`);
  }
}

/** The absolute form of a path that a model wrote. */
export function resolveWritten(written: string, cwd: string | undefined): string {
  const home = userHome(process.env);
  const file = /^~[\\/]/.test(written) ? path.join(home, written.slice(1)) : path.resolve(cwd ?? home, written);
  // Merely looking at a network path makes Windows sign in to that server.
  if (file.startsWith('\\\\') && path.parse(file).root !== path.parse(cwd ?? home).root) {
    throw new HailtreeError('network-path', `Hailtree does not open ${file}, since it lies on another computer.`);
  }
  return file;
}
