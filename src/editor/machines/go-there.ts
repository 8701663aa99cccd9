// The two ways to another machine itself: a terminal over ssh, and a window of Remote-SSH.
import * as vscode from 'vscode';
import type { Machine } from '../../api/machines';
import { HailtreeError } from '../../base/errors';
import { barePath, machineOfPath } from '../../conversation/machines';
import { remoteSshAddress, terminalArguments } from '../../setup/ssh/command';
import type { Host } from '../host';
import { openProgramTerminal } from '../terminals';

/** Microsoft's, and those that take its place in other editors. */
const REMOTE_SSH = ['ms-vscode-remote.remote-ssh', 'jeanp413.open-remote-ssh', 'anysphere.remote-ssh'];

function machineNamed(host: Host, name: string | null): Machine {
  const machine = host.machines.value.find((each) => each.name === name);
  if (machine) return machine;
  throw new HailtreeError('machine-not-found', `${name} is not followed any more. "Hailtree: Add Machine" adds it.`);
}

/** Opens a terminal in which a command of Hailtree's runs there. */
export function openTerminalThere(host: Host, machine: string, words: string[], name: string): vscode.Terminal {
  host.requireTrust();
  const shellArgs = terminalArguments(machineNamed(host, machine), words);
  const options = { name, shellPath: 'ssh', shellArgs, env: { DISCORD_TOKEN: null } };
  return openProgramTerminal({ ...options, iconPath: new vscode.ThemeIcon('remote') });
}

export function hasRemoteSsh(): boolean {
  return REMOTE_SSH.some((id) => vscode.extensions.getExtension(id));
}

/** Opens a folder of any machine in a window of its own. */
export async function openFolder(host: Host, folder: string): Promise<void> {
  const machine = machineOfPath(folder);
  if (machine && !hasRemoteSsh()) {
    throw new HailtreeError('no-remote-ssh', `Install the extension Remote - SSH to open a folder of ${machine}.`);
  }
  const uri = machine
    ? vscode.Uri.from(remoteSshAddress(machineNamed(host, machine), barePath(folder)))
    : vscode.Uri.file(folder);
  await vscode.commands.executeCommand('vscode.openFolder', uri, { forceNewWindow: true });
}
