import * as vscode from 'vscode';
import { pathOn } from '../../conversation/machines';

/** No dialog can browse another machine, so its folder is typed. */
export async function askFolderOn(machine: string, title: string): Promise<string | undefined> {
  const prompt = `A folder on ${machine}: its whole path, or its path in the home folder`;
  const typed = await vscode.window.showInputBox({ title, prompt, placeHolder: '~/src/shop', ignoreFocusOut: true });
  return typed?.trim() ? pathOn(machine, typed.trim()) : undefined;
}
