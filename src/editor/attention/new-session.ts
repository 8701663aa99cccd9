import path from 'node:path';
import * as vscode from 'vscode';
import { abbreviateHome } from '../../base/paths';
import { gitFacts } from '../../sessions/git';
import type { Host } from '../host';
import { inert } from '../inert';
import { openClaudeTerminal } from '../terminals';

interface Place extends vscode.QuickPickItem {
  /** Without one, the user browses for it. */
  folder?: string;
  inWorktree?: boolean;
}

export function registerNewSession(host: Host): void {
  host.command('hailtree.newTerminalSession', async () => {
    host.requireTrust();
    const place = await choose(knownPlaces(host), true);
    if (!place?.folder) return;
    // Claude Code makes the worktree itself, so that it also offers to remove it at the end.
    openClaudeTerminal(host, { cwd: place.folder, args: place.inWorktree ? ['--worktree'] : [] });
  });
}

async function choose(places: Place[], mayBrowse: boolean): Promise<Place | undefined> {
  const browse: Place = { label: 'Other Folder…', iconPath: new vscode.ThemeIcon('folder-opened'), alwaysShow: true };
  const options = { title: 'New Terminal Session', placeHolder: 'Start Claude Code where?', matchOnDescription: true };
  const place = await vscode.window.showQuickPick(mayBrowse ? [...places, browse] : places, options);
  if (place !== browse) return place;
  const [uri] =
    (await vscode.window.showOpenDialog({ canSelectFiles: false, canSelectFolders: true, openLabel: 'Start Here' })) ??
    [];
  const ways = uri ? placesIn(uri.fsPath) : [];
  return ways.length > 1 ? choose(ways, false) : ways[0];
}

/** This window's folders, then the repositories that sessions run in. */
function knownPlaces(host: Host): Place[] {
  const open = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri);
  const inUse = host.sessions.value.flatMap(({ repo, origin }) => (repo && origin !== 'headless' ? [repo] : [])).sort();
  // A Uri spells a drive letter one way, whoever named the folder.
  const folders = new Set([...open, ...inUse.map((repo) => vscode.Uri.file(repo))].map(({ fsPath }) => fsPath));
  return [...folders].flatMap(placesIn);
}

function placesIn(folder: string): Place[] {
  const name = inert(path.basename(folder) || folder);
  const description = inert(abbreviateHome(folder, process.env));
  const isRepo = gitFacts(folder) !== undefined;
  const here = { folder, label: name, description, iconPath: new vscode.ThemeIcon(isRepo ? 'repo' : 'folder') };
  const apart = {
    folder,
    inWorktree: true,
    label: `${name}, in a new worktree`,
    iconPath: new vscode.ThemeIcon('git-branch'),
  };
  return isRepo ? [here, apart] : [here];
}
