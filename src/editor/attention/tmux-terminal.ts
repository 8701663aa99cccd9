// The terminals that Hailtree opens to attach to tmux.
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { bareId } from '../../conversation/machines';
import { oneLine } from '../../conversation/safe-text';
import { sessionName } from '../../sessions/labels';
import type { Session } from '../../sessions/session';
import { attachArguments, type TmuxPane } from '../../sessions/tmux';
import type { Host } from '../host';
import { inert } from '../inert';
import { openTerminalThere } from '../machines/go-there';
import { openProgramTerminal } from '../terminals';

/** It also tells these terminals after a reload, and those that the user has not renamed. */
const SUFFIX = ' (tmux)';
const SHOW_MS = 2000;
const POLL_MS = 50;

export function openTmuxTerminal(pane: TmuxPane, session: Session): vscode.Terminal {
  return openProgramTerminal({
    name: nameOf(session),
    shellPath: 'tmux',
    shellArgs: attachArguments(pane),
    env: { TMUX: null },
    iconPath: new vscode.ThemeIcon('terminal-tmux'),
  });
}

/** The key of the other machine's session that each was opened for. */
export const attachedThere = new WeakMap<vscode.Terminal, string>();

export function attachThere(host: Host, session: Session, machine: string, sessionId: string): vscode.Terminal {
  const name = `${inert(oneLine(sessionName(session), 30))} (${machine})`;
  const terminal = openTerminalThere(host, machine, ['attach', bareId(sessionId)], name);
  attachedThere.set(terminal, session.key);
  return terminal;
}

/** One terminal shows all the panes of a tmux session in turn. VS Code can rename only the active one. */
export async function nameAfter(session: Session, terminal: vscode.Terminal): Promise<void> {
  const name = nameOf(session);
  if (!terminal.name.endsWith(SUFFIX) || terminal.name === name) return;
  const isActive = (): boolean => vscode.window.activeTerminal === terminal;
  const deadline = Date.now() + SHOW_MS;
  while (!isActive() && Date.now() < deadline) await sleep(POLL_MS);
  if (isActive()) await vscode.commands.executeCommand('workbench.action.terminal.renameWithArg', { name });
}

function nameOf(session: Session): string {
  return inert(oneLine(sessionName(session), 30)) + SUFFIX;
}
