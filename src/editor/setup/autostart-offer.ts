import * as vscode from 'vscode';
import { isInstalled, loginItem } from '../../setup/autostart/status';
import { WHY_AUTOSTART } from '../../setup/autostart/words';
import type { Host } from '../host';

const DECLINED = 'autostart.declined';

/** For after a first schedule. It settles only when the notification goes, so call it through `host.background`. */
export async function offerAutostart({ context: { globalState } }: Host): Promise<void> {
  if (globalState.get(DECLINED) || isInstalled(loginItem(process.env))) return;
  const [accept, decline] = ['Start at Login…', "Don't Ask Again"];
  const choice = await vscode.window.showInformationMessage(WHY_AUTOSTART, accept, decline);
  if (choice === accept) await vscode.commands.executeCommand('hailtree.installAutostart');
  if (choice === decline) await globalState.update(DECLINED, true);
}
