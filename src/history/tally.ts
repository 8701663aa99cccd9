import type { Tokens } from '../conversation/events';
import type { Facts } from './digest';
import { type Response, unpackResponses } from './responses';
import type { Store } from './store';

/** Every time zone's days begin on a quarter of an hour, so a tally does not depend on the zone. */
const QUARTER_MS = 15 * 60_000;

/** A file's tokens for one model in one quarter of an hour. */
export type TallyEntry = [timeMs: number, model: string, input: number, output: number, created: number, read: number];

/** Decides which file each message counts for, and stores every file's sums. It does nothing if no file has changed. */
export function ensureTallies(store: Store): void {
  const scope = JSON.stringify(store.configDirs);
  const isCurrent = (): unknown => store.get('SELECT 1 FROM tallied WHERE config_dirs = ?', scope);
  if (isCurrent()) return;
  store.write(() => {
    if (isCurrent()) return;
    const files = store.all<{ id: number; tally: string; models: string }>(
      `SELECT id, tally, facts -> 'models' AS models FROM files WHERE config_dir IN scope ORDER BY created_ms, path`,
    );
    const responses = files.map(({ id }) =>
      store
        .all<{ packed: Uint8Array }>('SELECT packed FROM responses WHERE file = ? ORDER BY rowid', id)
        .map(({ packed }) => packed),
    );
    const counted = chooseRecords(responses.flat());
    let position = 0;
    files.forEach((file, index) => {
      const own = (responses[index] ?? []).flatMap(unpackResponses).filter(() => counted[position++]);
      const tally = JSON.stringify(sumUp(own, JSON.parse(file.models) as Facts['models']));
      if (tally !== file.tally) store.run('UPDATE files SET tally = ? WHERE id = ?', tally, file.id);
    });
    store.run('DELETE FROM tallied');
    store.run('INSERT INTO tallied VALUES (?)', scope);
  });
}

/**
 * Marks one record of each message: the one with the most output, since the count grows while a message streams.
 * Among equals it is the original rather than a fork's copy, which the record says or else the older file holds.
 */
function chooseRecords(packed: Uint8Array[]): boolean[] {
  const positions = new Map<number, number>();
  const ranks: number[] = [];
  const counted: boolean[] = [];
  for (const bytes of packed) {
    for (const { key, output, isCopy } of unpackResponses(bytes)) {
      const rank = output * 2 + (isCopy ? 0 : 1);
      const rival = positions.get(key);
      const wins = rival === undefined || rank > (ranks[rival] ?? 0);
      if (wins && rival !== undefined) counted[rival] = false;
      if (wins) positions.set(key, ranks.length);
      ranks.push(rank);
      counted.push(wins);
    }
  }
  return counted;
}

function sumUp(responses: Response[], models: string[]): TallyEntry[] {
  const entries = new Map<number, TallyEntry>();
  for (const { timeMs, model, input, output, cacheCreation, cacheRead } of responses) {
    if (input + output + cacheCreation + cacheRead === 0) continue;
    const quarter = Math.floor(timeMs / QUARTER_MS);
    const key = quarter * models.length + model;
    let entry = entries.get(key);
    if (!entry) entries.set(key, (entry = [quarter * QUARTER_MS, models[model] ?? 'unknown', 0, 0, 0, 0]));
    entry[2] += input;
    entry[3] += output;
    entry[4] += cacheCreation;
    entry[5] += cacheRead;
  }
  return [...entries.values()];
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
