import {
  type FileChange,
  installAutostart,
  planInstall,
  planUninstall,
  uninstallAutostart,
} from '../../setup/autostart/install';
import { autostartStatus, loginItem } from '../../setup/autostart/status';
import { describeChanges, INSTALLED, NOT_INSTALLED, notesOn, REMOVED } from '../../setup/autostart/words';
import { getAgreement } from '../agents/questions';
import { type OutputOptions, print, printJson, warn } from '../output';

export interface AutostartOptions extends OutputOptions {
  dryRun?: boolean;
  yes?: boolean;
}

const { env } = process;

export async function install(options: AutostartOptions): Promise<void> {
  const item = loginItem(env);
  const changes = await planInstall(item);
  const changed = await isAgreed(changes, 'Start the runner at login?', options);
  if (changed) await installAutostart(item, env);
  if (options.json) return printJson({ ...autostartStatus(item), changed, changes });
  print(`${changed || changes.length === 0 ? INSTALLED : 'Nothing was changed.'}\n${notesOn(item)}`);
}

export async function uninstall(options: AutostartOptions): Promise<void> {
  const item = loginItem(env);
  const changes = planUninstall(item);
  const changed = await isAgreed(changes, 'Stop starting the runner at login?', options);
  if (changed) await uninstallAutostart(item);
  if (options.json) return printJson({ ...autostartStatus(item), changed, changes });
  if (changes.length === 0) print(NOT_INSTALLED);
  else print(changed ? REMOVED : 'Nothing was changed.');
}

export function status({ json }: OutputOptions): void {
  const item = loginItem(env);
  const found = autostartStatus(item);
  if (json) return printJson(found);
  if (!found.installed) return print(`${NOT_INSTALLED} \`hailtree autostart install\` starts the runner at login.`);
  print(found.problem ?? `${INSTALLED}\nThe login item is ${item.file}.\n${notesOn(item)}`);
}

/** Lists the changes, and says whether to make them. */
async function isAgreed(
  changes: FileChange[],
  question: string,
  { dryRun, yes, json }: AutostartOptions,
): Promise<boolean> {
  if (changes.length === 0) return false;
  const list = `${describeChanges(changes, env)}\n`;
  if (dryRun || yes) {
    if (!json) print(list);
  } else {
    warn(list);
    await getAgreement(question, 'Nothing was changed.');
  }
  return !dryRun;
}
