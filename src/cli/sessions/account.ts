import { claudeConfigDir } from '../../claude/config-dir';
import { folderOf } from '../arguments';
import { withRunner } from '../connection';
import { type OutputOptions, print, printJson } from '../output';

export async function add(typed: string, { json }: OutputOptions): Promise<void> {
  const folder = folderOf(typed);
  const accounts = await withRunner((runner) => runner.call('account/add', { folder }));
  if (json) return printJson(accounts);
  print(
    `The sessions of ${folder} are now shown everywhere. \`hailtree hook install\` lets their prompts be answered too.`,
  );
}

export async function list({ json }: OutputOptions): Promise<void> {
  const accounts = await withRunner((runner) => runner.call('account/list'));
  if (json) return printJson(accounts);
  const own = claudeConfigDir(process.env);
  print(
    accounts.join('\n') || `No account has been added, so only ${own} is read. \`hailtree account add DIR\` adds one.`,
  );
}

export async function remove(typed: string, { json }: OutputOptions): Promise<void> {
  const folder = folderOf(typed);
  const accounts = await withRunner((runner) => runner.call('account/remove', { folder }));
  if (json) printJson(accounts);
  else print(`${folder} is off the list. Nothing in it was changed.`);
}
