import type { Database } from '../../base/sqlite';
import type { RunOptions } from '../records';
import type { Timing } from './timing';

/** A schedule as it is stored. Its next time is not, since that depends on the time zone of the moment. */
export interface ScheduleRecord {
  id: string;
  agent: string;
  prompt: string;
  timing: Timing;
  /** What its creator may send. */
  options: Pick<RunOptions, 'verbatim' | 'ownCommands'>;
  /** All that was due up to this time is dealt with, in `rounds` steps. */
  doneUntil: string;
  rounds: number;
  paused: boolean;
  failures: number;
  problem: string | null;
  createdAt: string;
}

export class ScheduleStore {
  constructor(private readonly database: Database) {}

  of(agent: string): ScheduleRecord[] {
    const rows = this.database.prepare('SELECT id, state, prompt FROM schedules WHERE agent = ?').all(agent);
    return rows.map(
      ({ state, ...row }) => ({ ...row, agent, ...(JSON.parse(String(state)) as object) }) as ScheduleRecord,
    );
  }

  save({ id, agent, prompt, ...state }: ScheduleRecord): void {
    const sql = 'INSERT INTO schedules VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET state = excluded.state';
    this.database.prepare(sql).run(id, agent, JSON.stringify(state), prompt);
  }

  delete(id: string): void {
    this.database.prepare('DELETE FROM schedules WHERE id = ?').run(id);
  }
}
