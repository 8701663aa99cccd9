import type { PlanLimit } from '../api/limits';
import type { Database } from '../base/sqlite';
import type { LimitFigure } from '../claude/limit-figures';

const NEAR = 0.8;
const FIELDS = 'account, window, used, resets_at AS resetsAt, seen_at AS seenAt';

/** The latest figures of each account's plan limits, and which of them the user has been warned of. */
export class PlanLimits {
  constructor(private readonly database: Database) {}

  note(account: string, figures: LimitFigure[], now: Date): void {
    const sql = `INSERT INTO plan_limits (account, window, used, resets_at, seen_at, is_near) VALUES (?, ?, ?, ?, ?, ?)
      ON CONFLICT DO UPDATE SET (used, resets_at, seen_at, is_near) = (excluded.used, excluded.resets_at, excluded.seen_at, excluded.is_near)`;
    for (const { window, used, resetsAt, isWarned } of figures) {
      const times = [new Date(resetsAt).toISOString(), now.toISOString()];
      this.database.prepare(sql).run(account, window, used, ...times, Number(isWarned || used >= NEAR));
    }
  }

  list(now: Date): PlanLimit[] {
    return this.limits(`SELECT ${FIELDS} FROM plan_limits WHERE resets_at > $now ORDER BY account, window`, now);
  }

  takeWarnings(now: Date): PlanLimit[] {
    const isNews = 'is_near AND resets_at > $now AND warned_until <= $now';
    return this.limits(`UPDATE plan_limits SET warned_until = resets_at WHERE ${isNews} RETURNING ${FIELDS}`, now);
  }

  private limits(sql: string, now: Date): PlanLimit[] {
    return this.database.prepare(sql).all({ $now: now.toISOString() }) as unknown as PlanLimit[];
  }
}
