import {
  changedLines,
  type HookChange,
  installHook,
  planInstall,
  planUninstall,
  uninstallHook,
} from '../../setup/hook/install';
import { type HookStatus, hookStatus } from '../../setup/hook/status';
import { configDirs } from '../accounts';
import { type OutputOptions, print, printJson } from '../output';

export interface ChangeOptions extends OutputOptions {
  dryRun?: boolean;
}

const { env } = process;

export async function install({ dryRun, json }: ChangeOptions): Promise<void> {
  await forEachAccount(json, async (configDir) => {
    const change = planInstall(env, configDir);
    if (change && !json) printChange(change, dryRun);
    // Without a change to the settings too, since it puts back a launcher that has gone.
    const changed = !dryRun && (await installHook(env, configDir));
    if (json) return resultOf(configDir, change, changed);
    if (!change) print('The settings have the hook already.');
    return dryRun ? undefined : printStatus(await hookStatus(env, configDir));
  });
}

export async function uninstall({ dryRun, json }: ChangeOptions): Promise<void> {
  await forEachAccount(json, async (configDir) => {
    const change = planUninstall(env, configDir);
    if (change && !json) printChange(change, dryRun);
    const changed = !dryRun && uninstallHook(env, configDir);
    if (json) return resultOf(configDir, change, changed);
    if (!change) print('The hook is not installed.');
    return changed ? print('The hook is removed.') : undefined;
  });
}

export async function status({ json }: OutputOptions): Promise<void> {
  await forEachAccount(json, async (configDir) => {
    const found = await hookStatus(env, configDir);
    return json ? found : printStatus(found);
  });
}

/** The JSON is that of the shell's own account, with those that were added as a field of it. */
async function forEachAccount(
  json: boolean | undefined,
  work: (configDir: string) => Promise<object | void>,
): Promise<void> {
  const accounts = configDirs();
  const results = [];
  for (const [index, configDir] of accounts.entries()) {
    if (!json && accounts.length > 1) print(`${index > 0 ? '\n' : ''}${configDir}:`);
    results.push(await work(configDir));
  }
  const [own, ...added] = results;
  if (json) printJson({ ...own, ...(added.length > 0 && { accounts: added }) });
}

function printChange(change: HookChange, dryRun = false): void {
  print(`${dryRun ? 'This would change' : 'Changing'} ${change.file.path}:\n\n${changedLines(change).join('\n')}\n`);
}

function printStatus({ message, fix, update }: HookStatus): void {
  print([message, fix, update].filter(Boolean).join('\n'));
}

async function resultOf(configDir: string, change: HookChange | undefined, changed: boolean): Promise<object> {
  return { ...(await hookStatus(env, configDir)), changed, diff: change ? changedLines(change) : [] };
}
