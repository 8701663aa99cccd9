import type { SeenSession } from '../../api/sessions';
import { Emitter } from '../../base/emitter';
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

export const SEEN_WATCH = 'ALTER TABLE seen_sessions ADD COLUMN watch TEXT;';

const KEPT_SESSIONS = 500;
/** At a shutdown, windows close this long before the runner is signalled, and terminals this long. */
const WINDOWS_BEFORE_MS = 60_000;
const TERMINALS_BEFORE_MS = 2000;

export interface Sighting extends SeenSession {
  /** `on`: the runner is watching it, or was when it crashed. `signal`: the runner was ended while it did, or just after. */
  watch: 'on' | 'signal' | null;
}

/** The sessions that a person ran, as they were last seen. It is written when one comes or goes, not as it works. */
export class SeenSessions {
  private readonly changed = new Emitter<{ came: Session[]; ended: Session[] }>();
  readonly onDidChange = this.changed.event;

  private live = new Map<string, Session>();

  constructor(private readonly database: Database) {}

  list(): Sighting[] {
    const now = new Date().toISOString();
    const sql = `SELECT key, session_id AS sessionId, origin, cwd, config_dir AS configDir, seen_at AS seenAt,
      ended_at AS endedAt, watch FROM seen_sessions`;
    return (this.database.prepare(sql).all() as unknown as Sighting[])
      .map((seen) => (this.live.has(seen.key) ? { ...seen, seenAt: now } : seen))
      .sort((a, b) => b.seenAt.localeCompare(a.seenAt));
  }

  /** Those that the last call had and this one lacks have ended. */
  record(sessions: Session[]): void {
    const own = sessions.filter(({ sessionId, agent, origin }) => sessionId && !agent && origin !== 'headless');
    const came = own.filter(({ key }) => !this.live.has(key));
    if (own.length === this.live.size && came.length === 0) return;
    const ended = [...this.live.values()].filter(({ key }) => !own.some((session) => session.key === key));
    this.live = new Map(own.map((session) => [session.key, session]));
    this.changed.fire({ came, ended });
    this.write(own, ended, 'on');
  }

  /** Nobody watches any more, so what becomes of the live ones will not be known. */
  loseSight(): void {
    const live = [...this.live.values()];
    this.live.clear();
    if (live.length > 0) this.write(live, [], null);
  }

  /** These have outlived the last runner, so its end says nothing of theirs. */
  noteSurvivors(sessions: Session[]): void {
    const clear = this.database.prepare('UPDATE seen_sessions SET watch = NULL WHERE key = ?');
    for (const { key } of sessions) if (!this.live.has(key)) clear.run(key);
  }

  /** The system is ending the runner, and so perhaps everything else. */
  noteSignal(): void {
    const ago = (ms: number): string => new Date(Date.now() - ms).toISOString();
    this.loseSight();
    this.database
      .prepare("UPDATE seen_sessions SET watch = 'signal' WHERE (ended_at IS NULL AND seen_at > ?) OR ended_at > ?")
      .run(ago(WINDOWS_BEFORE_MS), ago(TERMINALS_BEFORE_MS));
  }

  private write(live: Session[], ended: Session[], watch: Sighting['watch']): void {
    const { database } = this;
    const now = new Date().toISOString();
    const put = database.prepare('INSERT OR REPLACE INTO seen_sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?)');
    transaction(database, () => {
      for (const session of [...live, ...ended]) {
        const { key, sessionId, origin, cwd, configDir } = session;
        const hasEnded = ended.includes(session);
        put.run(key, sessionId, origin, cwd, configDir, now, hasEnded ? now : null, hasEnded ? null : watch);
      }
      database.exec(`DELETE FROM seen_sessions WHERE key NOT IN
        (SELECT key FROM seen_sessions ORDER BY seen_at DESC LIMIT ${KEPT_SESSIONS})`);
    });
  }
}
