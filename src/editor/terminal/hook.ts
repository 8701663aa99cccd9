import * as vscode from 'vscode';
import { abbreviateHome } from '../../base/paths';
import { plainText } from '../../conversation/safe-text';
import { waitsForAnswer } from '../../conversation/state';
import type { Session } from '../../sessions/session';
import {
  changedLines,
  claimOffer,
  type HookChange,
  installHook,
  planInstall,
  planUninstall,
  uninstallHook,
} from '../../setup/hook/install';
import { installationStatus } from '../../setup/hook/status';
import type { Host } from '../host';
import { inert } from '../inert';
import { clientContext, onDidChangeSettings } from '../settings';

export const INSTALL = 'Install Hook…';

export function registerHook(host: Host): void {
  const publishStatus = (): void => host.setContext('hailtree.hookInstalled', isInstalledEverywhere());
  host.command('hailtree.installHook', () => install().finally(publishStatus));
  host.command('hailtree.uninstallHook', () => uninstall().finally(publishStatus));
  // The shell's command may have changed the settings while the window was in the background.
  host.own(vscode.window.onDidChangeWindowState(({ focused }) => focused && publishStatus()));
  host.own(onDidChangeSettings(['configDirs'], publishStatus));
  host.own(host.runner.onDidConnect(publishStatus));

  const watching = host.own(
    host.sessions.onDidChange((sessions) => {
      const configDir = sessions.find(waitsInTerminal)?.configDir;
      if (!configDir || !vscode.window.state.focused) return;
      watching.dispose();
      host.background('Offering the hook', offer(configDir));
    }),
  );
}

/** Whether the session has a prompt up that the hook can relay. */
export function waitsInTerminal({ origin, reason, source }: Session): boolean {
  return origin === 'terminal' && source === 'registry' && waitsForAnswer(reason);
}

async function offer(configDir: string): Promise<void> {
  const { env } = clientContext();
  if (installationStatus(env, configDir).missing !== 'entry' || !claimOffer(env)) return;
  const message =
    'Hailtree can let you answer prompts of terminal sessions from here. That takes one hook in Claude Code.';
  const choice = await vscode.window.showInformationMessage(message, INSTALL, 'No, Thanks');
  if (choice === INSTALL) await vscode.commands.executeCommand('hailtree.installHook');
}

async function install(): Promise<void> {
  const { env, configDirs } = clientContext();
  const changes = configDirs.flatMap((configDir) => planInstall(env, configDir) ?? []);
  const purpose =
    'The hook passes prompts to Hailtree while their dialogs stay in the terminal; the first answer counts. It never decides by itself.';
  if (changes.length > 0 && !(await agrees("Add a hook to Claude Code's settings?", purpose, changes, 'Install')))
    return;
  for (const configDir of configDirs) await installHook(env, configDir);

  const trouble = configDirs.map((configDir) => installationStatus(env, configDir)).find(({ missing }) => missing);
  if (trouble) return void vscode.window.showWarningMessage(inert(`${trouble.message} ${trouble.fix ?? ''}`));
  void vscode.window.showInformationMessage(
    changes.length > 0
      ? 'The hook is installed. Sessions can be answered from here from their next prompt on, with no restart.'
      : 'The hook is installed already.',
  );
}

async function uninstall(): Promise<void> {
  const { env, configDirs } = clientContext();
  const changes = configDirs.flatMap((configDir) => planUninstall(env, configDir) ?? []);
  if (changes.length === 0) return void vscode.window.showInformationMessage('The hook is not installed.');
  const effect = 'Prompts can then be answered only in their terminals.';
  if (!(await agrees("Remove the hook from Claude Code's settings?", effect, changes, 'Uninstall'))) return;
  for (const configDir of configDirs) uninstallHook(env, configDir);
  void vscode.window.showInformationMessage('The hook is removed.');
}

async function agrees(question: string, reason: string, changes: HookChange[], button: string): Promise<boolean> {
  const shown = changes.map((change) => {
    // A dialog collapses ordinary spaces, and with them the indentation.
    const lines = changedLines(change).map((line) => line.replace(/(?<=^[+-] *) /g, '\u00a0'));
    return [`This changes in ${abbreviateHome(change.file.path, process.env)}, and nothing else:`, ...lines].join('\n');
  });
  const detail = plainText([reason, ...shown].join('\n\n'));
  return (await vscode.window.showInformationMessage(question, { modal: true, detail }, button)) === button;
}

function isInstalledEverywhere(): boolean {
  const { env, configDirs } = clientContext();
  return configDirs.every((configDir) => installationStatus(env, configDir).installed);
}
