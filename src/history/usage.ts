import type { Tokens } from '../conversation/events';
import { totalTokens } from '../conversation/labels';
import { localDay } from './labels';
import { QUARTER_MS, type Spending } from './index/responses';
import type { IndexStore } from './index/store';
import { addTokens, COUNTED, ensureTally, noTokens } from './index/tally';
import type { Usage, UsageGrouping } from './types';

const KEY_OF: Record<UsageGrouping, (spending: Spending, project: string | null) => string> = {
  day: ({ quarter }) => localDay(new Date(quarter * QUARTER_MS)),
  model: ({ model }) => model,
  project: (_, project) => project ?? 'unknown',
};

/** Tokens in groups: days in order, projects and models with the largest first. */
export function usage(store: IndexStore, by: UsageGrouping): Usage {
  ensureTally(store);
  // A subagent may work in a folder of its own, and still counts for its parent's project.
  const slices = store.rows<[sums: Spending[], project: string | null]>(
    `SELECT json_array(json(${COUNTED}), coalesce(
       (SELECT project FROM files parent WHERE files.modified_ms IS NULL AND parent.session_id = files.session_id
          AND parent.modified_ms NOT NULL), project)) AS row
     FROM files JOIN sums ON file = id WHERE config_dir IN scope`,
  );
  const totals = noTokens();
  const sums = new Map<string, Tokens>();
  for (const [spendings, project] of slices) {
    for (const spending of spendings) {
      const key = KEY_OF[by](spending, project);
      let tokens = sums.get(key);
      if (!tokens) sums.set(key, (tokens = noTokens()));
      addTokens(tokens, spending);
      addTokens(totals, spending);
    }
  }
  const groups = [...sums].map(([key, tokens]) => ({ key, tokens })).sort((a, b) => (a.key < b.key ? -1 : 1));
  if (by !== 'day') groups.sort((a, b) => totalTokens(b.tokens) - totalTokens(a.tokens));
  return { totals, groups };
}
