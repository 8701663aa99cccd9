import type { SeenSession } from '../../api/sessions';
import { type Database, transaction } from '../../base/sqlite';
import type { Session } from '../../sessions/session';

/** It holds none of a session's text, so nothing is left here of a transcript that was deleted. */
export const SEEN_TABLE = `
CREATE TABLE seen_sessions (
  key TEXT PRIMARY KEY,
  session_id TEXT NOT NULL,
  origin TEXT NOT NULL,
  cwd TEXT,
  config_dir TEXT,
  seen_at TEXT NOT NULL,
  ended_at TEXT
) WITHOUT ROWID;
`;

const KEPT_SESSIONS = 500;

/** The sessions that a person ran, as they were last seen. It is written when one comes or goes, not as it works. */
export class SeenSessions {
  private live = new Map<string, Session>();

  constructor(private readonly database: Database) {}

  list(): SeenSession[] {
    const now = new Date().toISOString();
    const sql = `SELECT key, session_id AS sessionId, origin, cwd, config_dir AS configDir, seen_at AS seenAt,
      ended_at AS endedAt FROM seen_sessions`;
    return (this.database.prepare(sql).all() as unknown as SeenSession[])
      .map((seen) => (this.live.has(seen.key) ? { ...seen, seenAt: now } : seen))
      .sort((a, b) => b.seenAt.localeCompare(a.seenAt));
  }

  /** Those that the last call had and this one lacks have ended. */
  record(sessions: Session[]): void {
    const own = sessions.filter(({ sessionId, agent, origin }) => sessionId && !agent && origin !== 'headless');
    if (own.length === this.live.size && own.every(({ key }) => this.live.has(key))) return;
    const ended = [...this.live.values()].filter(({ key }) => !own.some((session) => session.key === key));
    this.live = new Map(own.map((session) => [session.key, session]));
    this.write(own, ended);
  }

  /** Nobody watches any more, so what becomes of the live ones will not be known. */
  loseSight(): void {
    const live = [...this.live.values()];
    this.live.clear();
    if (live.length > 0) this.write(live, []);
  }

  private write(live: Session[], ended: Session[]): void {
    const { database } = this;
    const now = new Date().toISOString();
    const put = database.prepare('INSERT OR REPLACE INTO seen_sessions VALUES (?, ?, ?, ?, ?, ?, ?)');
    transaction(database, () => {
      for (const session of [...live, ...ended]) {
        const { key, sessionId, origin, cwd, configDir } = session;
        put.run(key, sessionId, origin, cwd, configDir, now, ended.includes(session) ? now : null);
      }
      database.exec(`DELETE FROM seen_sessions WHERE key NOT IN
        (SELECT key FROM seen_sessions ORDER BY seen_at DESC LIMIT ${KEPT_SESSIONS})`);
    });
  }
}
