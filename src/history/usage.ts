import type { Tokens } from '../conversation/events';
import { totalTokens } from '../conversation/labels';
import { localDay } from './labels';
import type { IndexStore } from './store';
import { addEntry, ensureTallies, noTokens, type TallyEntry } from './tally';
import type { Usage, UsageGrouping } from './types';

/** Tokens in groups: days in order, projects and models with the largest first. */
export function usage(store: IndexStore, by: UsageGrouping): Usage {
  ensureTallies(store);
  // A subagent may work in a folder of its own, and still counts for its parent's project.
  const files = store.rows<[tally: TallyEntry[], project: string | null]>(
    `SELECT json_array(json(tally), coalesce(
       (SELECT cwd FROM files parent WHERE files.modified_ms IS NULL AND parent.session_id = files.session_id
          AND parent.modified_ms NOT NULL), cwd)) AS row
     FROM files JOIN tallies ON file = id WHERE config_dir IN scope`,
  );
  const totals = noTokens();
  const sums = new Map<string, Tokens>();
  for (const [tally, project] of files) {
    for (const entry of tally) {
      const key = by === 'day' ? localDay(new Date(entry[0])) : by === 'model' ? entry[1] : (project ?? 'unknown');
      let tokens = sums.get(key);
      if (!tokens) sums.set(key, (tokens = noTokens()));
      addEntry(tokens, entry);
      addEntry(totals, entry);
    }
  }
  const groups = [...sums].map(([key, tokens]) => ({ key, tokens })).sort((a, b) => (a.key < b.key ? -1 : 1));
  if (by !== 'day') groups.sort((a, b) => totalTokens(b.tokens) - totalTokens(a.tokens));
  return { totals, groups };
}
