import { randomBytes } from 'node:crypto';
import type { QueuedReply } from '../../api/terminal';
import type { Database } from '../../base/sqlite';

/** A reply stays here until it is in its session's transcript, or its author has taken it back. */
export const REPLY_TABLE = `
CREATE TABLE queued_replies (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  session_id TEXT NOT NULL,
  config_dir TEXT NOT NULL,
  cwd TEXT,
  text TEXT NOT NULL,
  origin TEXT NOT NULL,
  created_at TEXT NOT NULL,
  sending_at TEXT,
  problem TEXT
);
`;

export interface StoredReply extends QueuedReply {
  configDir: string;
  /** Set before the first key is typed, so that no later runner sends it again. */
  sendingAt: string | null;
}

export class ReplyStore {
  constructor(private readonly database: Database) {}

  /** Oldest first. */
  list(): StoredReply[] {
    const sql = `SELECT id, session_id AS sessionId, config_dir AS configDir, cwd, text, origin, created_at AS createdAt,
      sending_at AS sendingAt, problem FROM queued_replies ORDER BY seq`;
    return this.database.prepare(sql).all() as unknown as StoredReply[];
  }

  add({
    sessionId,
    configDir,
    cwd,
    text,
    origin,
  }: Pick<StoredReply, 'sessionId' | 'configDir' | 'cwd' | 'text' | 'origin'>): string {
    const id = randomBytes(4).toString('hex');
    this.database
      .prepare(
        'INSERT INTO queued_replies (id, session_id, config_dir, cwd, text, origin, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)',
      )
      .run(id, sessionId, configDir, cwd, text, origin, new Date().toISOString());
    return id;
  }

  update(id: string, { sendingAt = null, problem = null }: Partial<Pick<StoredReply, 'sendingAt' | 'problem'>>): void {
    this.database
      .prepare('UPDATE queued_replies SET sending_at = ?, problem = ? WHERE id = ?')
      .run(sendingAt, problem, id);
  }

  readdress(formerId: string, sessionId: string): void {
    this.database.prepare('UPDATE queued_replies SET session_id = ? WHERE session_id = ?').run(sessionId, formerId);
  }

  remove(id: string): void {
    this.database.prepare('DELETE FROM queued_replies WHERE id = ?').run(id);
  }
}
