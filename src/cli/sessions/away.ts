import { whereaboutsText } from '../../client/presence-labels';
import type { AwayMode } from '../../sessions/config';
import { withRunner } from '../connection';
import { type OutputOptions, print, printJson } from '../output';

export async function away(mode: AwayMode | undefined, { json }: OutputOptions): Promise<void> {
  const whereabouts = await withRunner((runner) => runner.call('attention/override', { away: mode }));
  if (json) printJson(whereabouts);
  else print(whereaboutsText(whereabouts));
}
