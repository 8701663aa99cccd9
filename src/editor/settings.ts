import * as vscode from 'vscode';
import type { ClientContext } from '../api/runner';
import { resolvePath } from '../base/paths';
import { claudeConfigDir, withConfigDir } from '../claude/config-dir';

export function setting<T>(name: string, fallback: T): T {
  return vscode.workspace.getConfiguration('hailtree').get(name, fallback);
}

/** Calls `listener` when one of the named settings changes. */
export function onDidChangeSettings(names: string[], listener: () => void): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration((change) => {
    if (names.some((name) => change.affectsConfiguration(`hailtree.${name}`))) listener();
  });
}

/** The settings that `clientContext` depends on. */
export const CONTEXT_SETTINGS = ['claudePath', 'workspaceRoot', 'configDirs'];

/** This window's environment, with each setting in place of the variable that it outranks. */
export function clientContext(): ClientContext {
  const env = { ...process.env };
  const [claudePath] = texts('claudePath');
  const [workspaceRoot] = texts('workspaceRoot');
  const configDirs = [...new Set(texts('configDirs').map((folder) => resolvePath(folder, env)))];
  if (claudePath) env.CLAUDE_PATH = claudePath;
  if (workspaceRoot) env.HAILTREE_WORKSPACE_ROOT = resolvePath(workspaceRoot, env);
  const [first] = configDirs;
  return first ? { env: withConfigDir(env, first), configDirs } : { env, configDirs: [claudeConfigDir(env)] };
}

/** VS Code hands over whatever settings.json holds, so one text is taken for a list of one, and the other way round. */
function texts(name: string): string[] {
  const values = [setting<unknown>(name, [])].flat();
  return values.flatMap((value) => (typeof value === 'string' && value.trim() ? [value.trim()] : []));
}
