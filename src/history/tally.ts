import type { Tokens } from '../conversation/events';
import { QUARTER_MS, RESPONSE_LENGTH, unpackResponses } from './responses';
import type { IndexStore } from './store';

/** A file's tokens for one model in one quarter of an hour. */
export type TallyEntry = [timeMs: number, model: string, input: number, output: number, created: number, read: number];

/** Decides which file each message counts for, and stores every file's sums. It does nothing if no file has changed. */
export function ensureTallies(store: IndexStore): void {
  const scope = JSON.stringify(store.configDirs);
  const isCurrent = (): unknown => store.get('SELECT 1 FROM tallied WHERE config_dirs = ?', scope);
  if (isCurrent()) return;
  store.write(() => {
    if (isCurrent()) return;
    // Where nothing else tells a fork's copy from the original, the older file has the original.
    const files = store.rows<[id: number, tally: string | null, models: string[]]>(
      `SELECT json_array(id, tally, facts -> 'models') AS row FROM files LEFT JOIN tallies ON file = id WHERE config_dir IN scope
       ORDER BY created_ms, path`,
    );
    const slices = new Map<number, Float64Array[]>(files.map(([id]) => [id, []]));
    for (const { file, packed } of store.all<{ file: number; packed: Uint8Array }>('SELECT * FROM responses')) {
      slices.get(file)?.push(unpackResponses(packed));
    }
    const counted = chooseResponses([...slices.values()].flat());
    let position = 0;
    for (const [id, before, models] of files) {
      const tally = JSON.stringify(sumUp(slices.get(id) ?? [], models, () => counted[position++] === 1));
      if (tally !== before) store.run('REPLACE INTO tallies VALUES (?, ?)', id, tally);
    }
    store.run('DELETE FROM tallied');
    store.run('INSERT INTO tallied VALUES (?)', scope);
  });
}

/** Marks, for each message, the first of its responses with the highest rank. */
function chooseResponses(slices: Float64Array[]): Uint8Array {
  const count = slices.reduce((sum, slice) => sum + slice.length, 0) / RESPONSE_LENGTH;
  const counted = new Uint8Array(count);
  const ranks = new Float64Array(count);
  const best = new Map<number | undefined, number>();
  let position = 0;
  for (const slice of slices) {
    for (let at = 0; at < slice.length; at += RESPONSE_LENGTH, position++) {
      const rank = (ranks[position] = slice[at + 1] ?? 0);
      const rival = best.get(slice[at]);
      if (rival !== undefined && rank <= (ranks[rival] ?? 0)) continue;
      if (rival !== undefined) counted[rival] = 0;
      counted[position] = 1;
      best.set(slice[at], position);
    }
  }
  return counted;
}

function sumUp(slices: Float64Array[], models: string[], nextCounts: () => boolean): TallyEntry[] {
  const entries: TallyEntry[] = [];
  for (const slice of slices) {
    for (let at = 0; at < slice.length; at += RESPONSE_LENGTH) {
      if (!nextCounts()) continue;
      const timeMs = (slice[at + 2] ?? 0) * QUARTER_MS;
      const model = models[slice[at + 3] ?? 0] ?? 'unknown';
      // Responses come in order, near enough, and a second entry for the same quarter does no harm.
      let entry = entries.at(-1);
      if (entry?.[0] !== timeMs || entry[1] !== model) entries.push((entry = [timeMs, model, 0, 0, 0, 0]));
      entry[2] += slice[at + 4] ?? 0;
      entry[3] += slice[at + 5] ?? 0;
      entry[4] += slice[at + 6] ?? 0;
      entry[5] += slice[at + 7] ?? 0;
    }
  }
  return entries;
}

export function noTokens(): Tokens {
  return { input: 0, output: 0, cacheCreation: 0, cacheRead: 0 };
}

export function addEntry(tokens: Tokens, entry: TallyEntry): void {
  tokens.input += entry[2];
  tokens.output += entry[3];
  tokens.cacheCreation += entry[4];
  tokens.cacheRead += entry[5];
}
