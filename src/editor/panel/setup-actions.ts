// The ways on from a set-up that has failed, for the panel and for Needs You.
import * as vscode from 'vscode';
import type { SetupAction } from '../../webview/work-messages';
import type { Host } from '../host';

/** Returns the words for what was done, or nothing if the user backed out. */
export async function actOnSetup(host: Host, name: string, action: SetupAction): Promise<string | undefined> {
  host.requireTrust();
  if (action === 'change-setup') {
    const { setup } = await host.runner.call('agent/get', { name });
    return changeCommand(host, name, setup?.command);
  }
  await host.runner.call(action === 'skip-setup' ? 'setup/skip' : 'setup/retry', { name });
  return action === 'skip-setup' ? 'Set-up skipped' : 'Set-up started';
}

async function changeCommand(host: Host, name: string, value: string | undefined): Promise<string | undefined> {
  const command = await vscode.window.showInputBox({
    title: `Set-up of ${name}`,
    prompt: 'It runs now, and in every new worktree of this repository. Leave it empty for no set-up.',
    value,
    ignoreFocusOut: true,
  });
  if (command === undefined) return undefined;
  try {
    await host.runner.call('setup/retry', { name, command: command.trim() });
    return command.trim() ? 'Set-up started' : 'Set-up skipped';
  } catch (error) {
    // What was typed is offered again.
    host.showError(error);
    return changeCommand(host, name, command);
  }
}
