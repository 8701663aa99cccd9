import { distrustedText, trustedText } from '../../client/trust-labels';
import { folderOf } from '../arguments';
import { withRunner } from '../connection';
import { hint } from '../machine';
import { type OutputOptions, print, printJson } from '../output';

export async function add(typed: string, { json }: OutputOptions): Promise<void> {
  const folder = folderOf(typed);
  const trusted = await withRunner((runner) => runner.call('folder/trust', { folder }));
  if (json) printJson(trusted);
  else print(trustedText(folder));
}

export async function list({ json }: OutputOptions): Promise<void> {
  const trusted = await withRunner((runner) => runner.call('folder/trusted'));
  if (json) printJson(trusted);
  else print(trusted.join('\n') || hint('No folder is trusted yet. `hailtree trust add DIR` adds one.'));
}

export async function remove(typed: string, { json }: OutputOptions): Promise<void> {
  const folder = folderOf(typed);
  await withRunner(async (runner) => {
    const trusted = await runner.call('folder/distrust', { folder });
    if (json) printJson(trusted);
    else print(distrustedText(folder, trusted, await runner.call('agent/list')));
  });
}
