import type { Database } from '../../base/sqlite';

/** `offered`: a window has put the loss to the user. `settled`: the session was restored, dismissed or ended on purpose. */
export type RestoreMark = 'offered' | 'settled';

export const RESTORE_TABLE = `
CREATE TABLE restore_marks (
  session_id TEXT NOT NULL,
  mark TEXT NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (session_id, mark)
) WITHOUT ROWID;
`;

/** A mark holds for the losses before it, so a session that is restored and lost again is offered again. */
export class RestoreMarks {
  constructor(private readonly database: Database) {}

  covers(mark: RestoreMark, { sessionId, lostAt }: { sessionId: string; lostAt: string }): boolean {
    const sql = 'SELECT 1 FROM restore_marks WHERE session_id = ? AND mark = ? AND at >= ?';
    return this.database.prepare(sql).get(sessionId, mark, Date.parse(lostAt)) !== undefined;
  }

  set(mark: RestoreMark, sessionIds: string[], isOn = true): void {
    const put = this.database.prepare('INSERT OR REPLACE INTO restore_marks VALUES (?, ?, ?)');
    for (const sessionId of sessionIds) put.run(sessionId, mark, isOn ? Date.now() : 0);
  }

  forgetBefore(time: number): void {
    this.database.prepare('DELETE FROM restore_marks WHERE at < ?').run(time);
  }
}
