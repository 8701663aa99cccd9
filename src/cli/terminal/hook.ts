import { claudeConfigDir } from '../../claude/config-dir';
import {
  changedLines,
  type HookChange,
  installHook,
  planInstall,
  planUninstall,
  uninstallHook,
} from '../../setup/hook/install';
import { type HookStatus, hookStatus } from '../../setup/hook/status';
import { type OutputOptions, print, printJson } from '../output';

export interface ChangeOptions extends OutputOptions {
  dryRun?: boolean;
}

const { env } = process;
const configDir = claudeConfigDir(env);

export async function install({ dryRun, json }: ChangeOptions): Promise<void> {
  const change = planInstall(env, configDir);
  if (change && !json) printChange(change, dryRun);
  // Without a change to the settings too, since it puts back a launcher that has gone.
  const changed = !dryRun && (await installHook(env, configDir));
  if (json) return printResult(change, changed);
  if (!change) print('The settings have the hook already.');
  if (!dryRun) printStatus(await hookStatus(env, configDir));
}

export async function uninstall({ dryRun, json }: ChangeOptions): Promise<void> {
  const change = planUninstall(env, configDir);
  if (change && !json) printChange(change, dryRun);
  const changed = !dryRun && uninstallHook(env, configDir);
  if (json) return printResult(change, changed);
  if (!change) print('The hook is not installed.');
  if (changed) print('The hook is removed.');
}

export async function status({ json }: OutputOptions): Promise<void> {
  (json ? printJson : printStatus)(await hookStatus(env, configDir));
}

function printChange(change: HookChange, dryRun = false): void {
  print(`${dryRun ? 'This would change' : 'Changing'} ${change.file.path}:\n\n${changedLines(change).join('\n')}\n`);
}

function printStatus({ message, fix, update }: HookStatus): void {
  print([message, fix, update].filter(Boolean).join('\n'));
}

async function printResult(change: HookChange | undefined, changed: boolean): Promise<void> {
  printJson({ ...(await hookStatus(env, configDir)), changed, diff: change ? changedLines(change) : [] });
}
