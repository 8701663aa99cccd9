import type { BridgeRecord } from '../../api/bridge';
import { type Database, transaction } from '../../base/sqlite';

const HOUR_MS = 60 * 60 * 1000;
const DAY_MS = 24 * HOUR_MS;
/** Discord resets the token of a bot that logs in 1000 times in a day. */
const MAX_LOGINS_A_DAY = 100;
const LAST_GAP_MS = 10 * 60 * 1000;
const QUICK_LOGINS_AN_HOUR = 5;

export function loadRecords(database: Database, botId: string): BridgeRecord[] {
  return database
    .prepare('SELECT kind, key, value FROM bridge_records WHERE bot_id = ?')
    .all(botId)
    .map((row) => ({ kind: String(row.kind), key: String(row.key), value: JSON.parse(String(row.value)) as unknown }));
}

export function saveRecords(database: Database, botId: string, records: BridgeRecord[]): void {
  const put = database.prepare('INSERT OR REPLACE INTO bridge_records VALUES (?, ?, ?, ?)');
  const remove = database.prepare('DELETE FROM bridge_records WHERE bot_id = ? AND kind = ? AND key = ?');
  transaction(database, () => {
    for (const { kind, key, value } of records) {
      if (value === null) remove.run(botId, kind, key);
      else put.run(botId, kind, key, JSON.stringify(value));
    }
  });
}

/** Counts a login and returns 0, or returns how long it has to wait. The count outlasts the bridge and the runner. */
export function claimLogin(database: Database, firstGapMs: number, now = Date.now()): number {
  database.prepare('DELETE FROM bridge_logins WHERE at <= ?').run(now - DAY_MS);
  // A clock that was set back must not keep the bridge out until it has caught up.
  database.prepare('UPDATE bridge_logins SET at = ? WHERE at > ?').run(now, now);
  const rows = database.prepare('SELECT at FROM bridge_logins ORDER BY at').all();
  const logins = rows.map(({ at }) => Number(at));
  const waitMs = nextLoginAt(logins, firstGapMs, now) - now;
  if (waitMs > 0) return waitMs;
  database.prepare('INSERT INTO bridge_logins VALUES (?)').run(now);
  return 0;
}

function nextLoginAt(logins: number[], firstGapMs: number, now: number): number {
  const [first, last] = [logins[0], logins.at(-1)];
  if (first === undefined || last === undefined) return now;
  if (logins.length >= MAX_LOGINS_A_DAY) return first + DAY_MS;
  const recent = logins.filter((at) => at > now - HOUR_MS).length;
  return last + Math.min(firstGapMs * 2 ** Math.max(0, recent - QUICK_LOGINS_AN_HOUR), LAST_GAP_MS);
}
