import path from 'node:path';
import * as vscode from 'vscode';
import { HailtreeError } from '../../base/errors';
import { userHome } from '../../base/paths';
import { bareId, machineOf } from '../../conversation/machines';
import type { HistoryClient } from '../../history/client';
import type { StoredSession } from './picker';

export async function exportSession(history: HistoryClient, session: StoredSession): Promise<void> {
  const { sessionId, title, cwd, transcript } = session;
  const machine = machineOf(sessionId);
  if (machine) {
    const command = `hailtree --machine ${machine} show ${bareId(sessionId)}`;
    throw new HailtreeError('not-across', `Only this machine's sessions are exported. \`${command}\` prints this one.`);
  }
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? userHome(process.env);
  const target = await vscode.window.showSaveDialog({
    title: 'Export Session as Markdown',
    defaultUri: vscode.Uri.file(path.join(folder, `${fileNameOf(title ?? '') || 'session'}.md`)),
    filters: { Markdown: ['md'] },
  });
  if (!target) return;
  // In a remote window the dialog can also show the other machine's disk.
  if (target.scheme !== 'file') {
    throw new HailtreeError('export-failed', 'Choose a folder on the machine where the session ran.');
  }
  await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: 'Exporting the session' }, () =>
    history.call('exportMarkdown', { sessionId, title, cwd, transcript }, target.fsPath),
  );
  await vscode.commands.executeCommand('vscode.open', target);
}

function fileNameOf(title: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return [...words.slice(0, 8).join('-')].slice(0, 60).join('');
}
