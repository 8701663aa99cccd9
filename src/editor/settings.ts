import * as vscode from 'vscode';
import type { ClientContext } from '../api/runner';
import { Emitter } from '../base/emitter';
import { resolvePath } from '../base/paths';
import { claudeConfigDir, withConfigDir } from '../claude/config-dir';
import { withAccounts } from '../sessions/config';

const accountsChanged = new Emitter();
let knownAccounts: string | undefined;

export function setting<T>(name: string, fallback: T): T {
  return vscode.workspace.getConfiguration('hailtree').get(name, fallback);
}

/** Calls `listener` when one of the named settings changes. The accounts that were added count as `configDirs`. */
export function onDidChangeSettings(names: string[], listener: () => void): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (names.some((name) => change.affectsConfiguration(`hailtree.${name}`))) listener();
    }),
    accountsChanged.event(() => names.includes('configDirs') && listener()),
  );
}

/** To be called when config.json may have changed. */
export function reviewAccounts(onProblem: (message: string) => void): void {
  const accounts = withAccounts([], process.env, onProblem).join('\n');
  const hasChanged = knownAccounts !== undefined && knownAccounts !== accounts;
  knownAccounts = accounts;
  if (hasChanged) accountsChanged.fire();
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
  const own = first ? configDirs : [claudeConfigDir(env)];
  // What is wrong with config.json is told by `reviewAccounts`.
  return { env: first ? withConfigDir(env, first) : env, configDirs: withAccounts(own, env, () => undefined) };
}

/** VS Code hands over whatever settings.json holds, so one text is taken for a list of one, and the other way round. */
function texts(name: string): string[] {
  const values = [setting<unknown>(name, [])].flat();
  return values.flatMap((value) => (typeof value === 'string' && value.trim() ? [value.trim()] : []));
}
