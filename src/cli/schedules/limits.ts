import { abbreviateHome } from '../../base/paths';
import { limitLabel, NO_LIMITS } from '../../client/limit-labels';
import { withRunner } from '../connection';
import { type OutputOptions, print, printJson } from '../output';

export async function limits({ json }: OutputOptions): Promise<void> {
  const all = await withRunner((runner) => runner.call('limits/list'));
  if (json) return printJson(all);
  if (all.length === 0) return print(NO_LIMITS);
  for (const account of new Set(all.map((limit) => limit.account))) {
    print(abbreviateHome(account, process.env));
    for (const limit of all) if (limit.account === account) print(`  ${limitLabel(limit)}`);
  }
}
