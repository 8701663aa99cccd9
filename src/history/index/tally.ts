// Each answer counts once, though forks and resumed sessions copy it. Few slices hold such copies, so each slice's own
// sums are stored, and only those that share an answer are added up anew.
import type { Tokens } from '../../conversation/events';
import type { Response, Spending } from './responses';
import type { IndexStore } from './store';

/** In SQL, the JSON of a `Spending[]` for a row of `sums`. */
export const COUNTED = 'coalesce(counted, own)';

/** Does what needs no lock, and returns the writing, which takes the file's id. */
export function saveResponses(store: IndexStore, responses: Response[]): (file: number) => void {
  if (responses.length === 0) return () => undefined;
  const own = JSON.stringify(sumUp(responses));
  const superseded = responses.flatMap(({ supersedes }) => supersedes ?? []);
  const keys = JSON.stringify([...responses.map(({ key }) => key), ...superseded]);
  const all = JSON.stringify(responses);
  return (file) => {
    store.run('INSERT INTO sums (file, own) VALUES (?, ?)', file, own);
    store.run('INSERT INTO responses VALUES (last_insert_rowid(), ?, ?)', keys, all);
  };
}

/** Decides which slice each shared answer counts for. It does nothing if no file has changed. */
export function ensureTally(store: IndexStore): void {
  store.settle('tally', () => {
    const slices = slicesThatShare(store);
    const best = new Map<string, { slice: number; response: Response }>();
    for (const slice of slices) {
      const responses = store.json<Response[]>('SELECT responses AS json FROM responses WHERE slice = ?', slice);
      for (const response of responses ?? []) {
        const rival = best.get(response.key)?.response;
        if (!rival || outranks(response, rival)) best.set(response.key, { slice, response });
      }
    }
    for (const key of [...best.values()].flatMap(({ response }) => response.supersedes ?? [])) best.delete(key);
    const counted = new Map(slices.map((slice): [number, Response[]] => [slice, []]));
    for (const { slice, response } of best.values()) counted.get(slice)?.push(response);
    store.run('UPDATE sums SET counted = NULL WHERE counted NOT NULL');
    for (const [slice, responses] of counted)
      store.run('UPDATE sums SET counted = ? WHERE slice = ?', JSON.stringify(sumUp(responses)), slice);
  });
}

/** The older file's come first: where nothing else tells a fork's copy from the original, that has the original. */
function slicesThatShare(store: IndexStore): number[] {
  const slices = store
    .all<{ slice: number }>(
      'SELECT slice FROM files JOIN sums ON file = id WHERE config_dir IN scope ORDER BY created_ms, path, slice',
    )
    .map(({ slice }) => slice);
  const firstSeenIn = new Map<string, number>();
  const sharing = new Set<number>();
  for (const slice of slices) {
    for (const key of store.json<string[]>('SELECT keys AS json FROM responses WHERE slice = ?', slice) ?? []) {
      const first = firstSeenIn.get(key);
      if (first === undefined) firstSeenIn.set(key, slice);
      else sharing.add(first).add(slice);
    }
  }
  return slices.filter((slice) => sharing.has(slice));
}

/** The output count grows while an answer streams. Among equals, the original goes before a fork's copy. */
function outranks(response: Response, rival: Response): boolean {
  return response.output > rival.output || (response.output === rival.output && rival.isCopy && !response.isCopy);
}

function sumUp(responses: Response[]): Spending[] {
  const sums: Spending[] = [];
  for (const response of responses) {
    const { quarter, model } = response;
    // Answers come in order, near enough, and a second entry for the same quarter does no harm.
    let sum = sums.at(-1);
    if (sum?.quarter !== quarter || sum.model !== model)
      sums.push((sum = Object.assign(noTokens(), { quarter, model })));
    addTokens(sum, response);
  }
  return sums;
}

export function noTokens(): Tokens {
  return { input: 0, output: 0, cacheCreation: 0, cacheRead: 0 };
}

export function addTokens(sum: Tokens, { input, output, cacheCreation, cacheRead }: Tokens): void {
  sum.input += input;
  sum.output += output;
  sum.cacheCreation += cacheCreation;
  sum.cacheRead += cacheRead;
}
