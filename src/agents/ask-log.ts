import { errorMessage } from '../base/errors';
import type { Log } from '../base/log';
import type { Database } from '../base/sqlite';
import type { Ask, Settlement } from '../conversation/asks';
import { withoutPrivateText } from '../conversation/edits';

export const ASK_LOG_TABLE = `
CREATE TABLE settled_asks (
  id TEXT PRIMARY KEY,
  agent TEXT REFERENCES agents ON DELETE CASCADE,
  session_id TEXT NOT NULL,
  call_id TEXT NOT NULL,
  created_at TEXT NOT NULL,
  settlement TEXT NOT NULL,
  ask TEXT NOT NULL
);
CREATE INDEX settled_asks_by_call ON settled_asks (session_id, call_id);
CREATE INDEX settled_asks_by_age ON settled_asks (agent, created_at);
`;

/** As long as Claude Code keeps a transcript by default. An agent's asks stay until it is deleted. */
const TERMINAL_ASKS_MS = 30 * 24 * 60 * 60 * 1000;

export interface SettledAsk {
  /** The last tool call that the conversation showed before the ask. */
  callId: string;
  ask: Ask;
  settlement: Settlement;
}

/** Who answered what. A transcript has neither, and a conversation that is opened again should show both. */
export class AskLog {
  constructor(
    private readonly database: Database,
    private readonly log: Log,
  ) {}

  /** It never throws, since a full disk must not keep an answer from its session. */
  add({ callId, ask, settlement }: SettledAsk): void {
    const texts = [settlement, withoutPrivateText(ask)].map((each) => JSON.stringify(each));
    try {
      this.database
        .prepare('INSERT INTO settled_asks VALUES (?, ?, ?, ?, ?, ?, ?)')
        .run(ask.id, ask.agent, ask.sessionId, callId, ask.createdAt, ...texts);
    } catch (error) {
      this.log.warn(`Ask ${ask.id}: its answer cannot be kept: ${errorMessage(error)}`);
    }
    if (!ask.agent) this.sweep();
  }

  /** Those that followed any of these calls, oldest first. */
  after(sessionId: string, callIds: string[]): SettledAsk[] {
    const sql = `SELECT call_id, ask, settlement FROM settled_asks
      WHERE session_id = ? AND call_id IN (SELECT value FROM json_each(?)) ORDER BY created_at, rowid`;
    return this.database
      .prepare(sql)
      .all(sessionId, JSON.stringify(callIds))
      .map((row) => ({
        callId: String(row.call_id),
        ask: JSON.parse(String(row.ask)) as Ask,
        settlement: JSON.parse(String(row.settlement)) as Settlement,
      }));
  }

  /** Forgets the old asks of terminal sessions. */
  sweep(): void {
    const oldest = new Date(Date.now() - TERMINAL_ASKS_MS).toISOString();
    try {
      this.database.prepare('DELETE FROM settled_asks WHERE agent IS NULL AND created_at < ?').run(oldest);
    } catch (error) {
      this.log.warn(`Old asks cannot be removed: ${errorMessage(error)}`);
    }
  }
}
