import path from 'node:path';
import * as vscode from 'vscode';
import { HailtreeError } from '../../base/errors';
import { committedText, listChanges } from '../../git/changes';
import type { Session } from '../../sessions/session';
import type { Host } from '../host';
import { inert } from '../inert';
import { pickSession, type SessionTarget } from '../pick-session';

/** Git's own extension serves only the repositories that are open, and a session can be in any. */
const SCHEME = 'hailtree-commit';

export function registerChanges(host: Host): void {
  host.own(vscode.workspace.registerTextDocumentContentProvider(SCHEME, { provideTextDocumentContent }));
  host.command('hailtree.showChanges', async (target?: SessionTarget) => {
    const choice = {
      placeHolder: 'Show the changes of which session?',
      none: 'No live session is in a git repository.',
    };
    await showChanges(await pickSession(host, target, { ...choice, fits: ({ repo }) => repo !== null }));
  });
}

async function showChanges({ worktree, repo }: Session): Promise<void> {
  const checkout = worktree ?? repo;
  if (!checkout) {
    throw new HailtreeError(
      'not-a-repository',
      "This session's folder is not in a git repository, so there is nothing to compare it with.",
    );
  }
  requireTrust();
  const { commit, files } = await listChanges(checkout, process.env);
  const name = path.basename(checkout);
  if (files.length === 0)
    return void vscode.window.showInformationMessage(inert(`${name} has no uncommitted changes.`));

  const onDisk = (file: string): vscode.Uri => vscode.Uri.file(path.join(checkout, file));
  const committed = (file: string): vscode.Uri =>
    onDisk(file).with({ scheme: SCHEME, query: JSON.stringify([checkout, commit, file]) });
  const resources = files.map(({ before, after }) => [
    onDisk(after ?? before ?? ''),
    before ? committed(before) : undefined,
    after ? onDisk(after) : undefined,
  ]);
  await vscode.commands.executeCommand('vscode.changes', `Changes in ${name}`, resources);
}

function provideTextDocumentContent({ query }: vscode.Uri): Promise<string> {
  requireTrust();
  const [checkout, commit, file] = JSON.parse(query) as [string, string, string];
  return committedText(checkout, commit, file, process.env);
}

/** A repository's configuration can make git run programs. */
function requireTrust(): void {
  if (vscode.workspace.isTrusted) return;
  throw new HailtreeError(
    'workspace-not-trusted',
    'Hailtree runs no git in Restricted Mode. Trust this workspace first.',
  );
}
