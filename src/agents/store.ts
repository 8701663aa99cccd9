import type { SQLInputValue, StatementSync } from 'node:sqlite';
import type { SentFile } from '../api/agents';
import { errorMessage } from '../base/errors';
import type { Log } from '../base/log';
import { compact, type Database, transaction } from '../base/sqlite';
import { AskLog } from './ask-log';
import { PlanLimits } from './plan-limits';
import { type AgentRecord, newRun, type RunRecord } from './records';
import { agentFromRow, type AgentRow, agentToRow, runFromRow, type RunRow, runToRow } from './rows';
import { ScheduleStore } from './schedules/store';

const RETRY_MS = 2000;

const RUN_STARTS = Object.keys(runToRow(newRun('', 'cli')))
  .map((column) => (['prompt', 'text'].includes(column) ? `substr(${column}, 1, 2000) AS ${column}` : column))
  .join();

/** The runs that began a turn, which has ended and is still in the conversation. */
const ENDED_TURNS = 'started_at NOT NULL AND ended_at NOT NULL AND joined IS NULL AND NOT undone';

export interface RunRange {
  limit: number;
  /** A run's id. */
  before?: string;
}

/**
 * Agents and runs in the database. `save…` throws when the disk is full, for what must not happen unless it is
 * recorded. `record…` is for what has happened already: it is kept in memory until it can be written.
 */
export class AgentStore {
  readonly asks: AskLog;
  readonly schedules: ScheduleStore;
  readonly limits: PlanLimits;
  private readonly statements = new Map<string, StatementSync>();
  private readonly unsavedRuns = new Map<string, RunRecord>();
  private readonly unsavedAgents = new Map<string, AgentRecord>();
  private retry: NodeJS.Timeout | undefined;

  constructor(
    private readonly database: Database,
    private readonly log: Log,
  ) {
    this.asks = new AskLog(database, log);
    this.schedules = new ScheduleStore(database);
    this.limits = new PlanLimits(database);
  }

  get hasUnsaved(): boolean {
    return this.unsavedRuns.size + this.unsavedAgents.size > 0;
  }

  agents(): AgentRecord[] {
    return this.rows<AgentRow>('SELECT * FROM agents').map(agentFromRow);
  }

  /**
   * `adopted` says that the agent's session is older than the agent, and so is never deleted with it. `trusts` is a
   * folder to agree to along with it.
   */
  saveAgent(agent: AgentRecord, { adopted = false, trusts }: { adopted?: boolean; trusts?: string } = {}): void {
    transaction(this.database, () => {
      this.upsert('agents', 'name', agentToRow(agent));
      if (trusts) this.trustFolder(trusts);
      if (!agent.sessionId) return;
      this.statement('INSERT OR IGNORE INTO agent_sessions VALUES (?, ?, ?)').run(
        agent.name,
        agent.sessionId,
        +adopted,
      );
    });
    this.unsavedAgents.delete(agent.name);
  }

  recordAgent(agent: AgentRecord): void {
    this.unsavedAgents.set(agent.name, agent);
    this.catchUp();
  }

  deleteAgent(name: string): void {
    this.statement('DELETE FROM agents WHERE name = ?').run(name);
    this.unsavedAgents.delete(name);
    for (const run of this.unsavedRuns.values()) if (run.agent === name) this.unsavedRuns.delete(run.runId);
  }

  /** Every session that the agent has had. One that it or any other agent adopted is not its `own`. */
  sessionsOf(agent: string): { sessionId: string; own: boolean }[] {
    const sql = `SELECT session_id, (SELECT max(adopted) FROM agent_sessions WHERE session_id = mine.session_id) AS adopted
      FROM agent_sessions AS mine WHERE agent = ?`;
    const rows = this.rows<{ session_id: string; adopted: number }>(sql, agent);
    return rows.map((row) => ({ sessionId: row.session_id, own: row.adopted === 0 }));
  }

  saveRun(run: RunRecord): void {
    this.upsert('agent_runs', 'id', runToRow(run));
    this.unsavedRuns.delete(run.runId);
  }

  recordRun(run: RunRecord): void {
    this.unsavedRuns.set(run.runId, run);
    this.catchUp();
  }

  run(runId: string): RunRecord | undefined {
    return this.unsavedRuns.get(runId) ?? this.runs('id = ?', runId)[0];
  }

  runWithKey(agent: string, key: string): RunRecord | undefined {
    return this.runs('agent = ? AND key = ?', agent, key)[0];
  }

  /** The newest runs of a range, oldest first, with only the starts of their prompts and answers. */
  runStarts(agent: string, { limit, before }: RunRange): RunRecord[] {
    const sql = `SELECT ${RUN_STARTS} FROM agent_runs WHERE agent = ?
      AND position < ifnull((SELECT position FROM agent_runs WHERE id = ?), 9e18) ORDER BY position DESC LIMIT ?`;
    return this.current(this.rows(sql, agent, before ?? null, limit)).reverse();
  }

  /** The same for the runs of ended turns, in the order of their ends, up to and with the run `last`. */
  endedRunStarts(agent: string, limit: number, last?: string): RunRecord[] {
    const bound = last ? 'AND (ended_at, position) <= (SELECT ended_at, position FROM agent_runs WHERE id = ?)' : '';
    const sql = `SELECT ${RUN_STARTS} FROM agent_runs WHERE agent = ? AND ${ENDED_TURNS}
      ${bound} ORDER BY ended_at DESC, position DESC LIMIT ?`;
    return this.current(this.rows(sql, agent, ...(last ? [last] : []), limit)).reverse();
  }

  /** How long the prompts and answers of the newest runs are, without reading them. */
  textBytes(agent: string, limit: number): number {
    const sql = `SELECT total(bytes) AS bytes FROM (SELECT octet_length(prompt) + octet_length(text) AS bytes
      FROM agent_runs WHERE agent = ? ORDER BY position DESC LIMIT ?)`;
    return this.rows<{ bytes: number }>(sql, agent, limit)[0]?.bytes ?? 0;
  }

  lastStartedRun(agent: string): RunRecord | undefined {
    return this.runs(`agent = ? AND ${ENDED_TURNS} ORDER BY ended_at DESC LIMIT 1`, agent)[0];
  }

  sentFile(agent: string, id: string): SentFile | undefined {
    this.catchUp();
    const sql = "SELECT value FROM agent_runs, json_each(sent) WHERE agent = ? AND value ->> 'id' = ?";
    return this.rows<{ value: string }>(sql, agent, id).map(({ value }) => JSON.parse(value) as SentFile)[0];
  }

  /** The ids of all runs that share this one's turn. */
  turnMates(agent: string, runId: string): string[] {
    const sql = `SELECT id FROM agent_runs WHERE agent = ?
      AND ifnull(joined, id) = (SELECT ifnull(joined, id) FROM agent_runs WHERE id = ?)`;
    return this.rows<{ id: string }>(sql, agent, runId).map(({ id }) => id);
  }

  /** For the turns that ended after `time`. */
  markUndone(agent: string, time: string): void {
    this.flush();
    const sql = 'UPDATE agent_runs SET undone = 1 WHERE agent = ? AND ended_at > ? AND started_at NOT NULL';
    this.statement(sql).run(agent, time);
  }

  /** The runs that are queued or running, oldest first. */
  openRuns(): { runId: string; agent: string; status: string }[] {
    return this.rows('SELECT id AS runId, agent, status FROM agent_runs WHERE ended_at IS NULL ORDER BY position');
  }

  countRuns(agent: string): number {
    return (
      this.rows<{ count: number }>('SELECT count(*) AS count FROM agent_runs WHERE agent = ?', agent)[0]?.count ?? 0
    );
  }

  /** What the runs that ended since local midnight have cost. */
  spentToday(agent: string): number {
    const midnight = new Date(new Date().setHours(0, 0, 0, 0)).toISOString();
    const sql = 'SELECT round(total(cost_usd), 9) AS usd FROM agent_runs WHERE agent = ? AND ended_at >= ?';
    return this.rows<{ usd: number }>(sql, agent, midnight)[0]?.usd ?? 0;
  }

  trustedFolders(): string[] {
    return this.rows<{ path: string }>('SELECT path FROM trusted_folders ORDER BY path').map(({ path }) => path);
  }

  trustFolder(folder: string): void {
    this.statement('INSERT OR IGNORE INTO trusted_folders VALUES (?)').run(folder);
  }

  distrustFolder(folder: string): void {
    this.statement('DELETE FROM trusted_folders WHERE path = ?').run(folder);
  }

  /** Empty if the user wants none for this repository, and undefined if they never said. */
  setupOf(repository: string): string | undefined {
    return this.rows<{ setup: string }>('SELECT setup FROM repositories WHERE path = ?', repository)[0]?.setup;
  }

  rememberSetup(repository: string, setup: string): void {
    this.upsert('repositories', 'path', { path: repository, setup });
  }

  /** Leaves nothing of deleted rows in the file or its journal. */
  compact(): void {
    if (!compact(this.database)) this.log.warn('The database cannot be compacted now. The next deletion tries again.');
  }

  /** Writes what is still only in memory, or throws. */
  flush(): void {
    for (const agent of this.unsavedAgents.values()) this.saveAgent(agent);
    for (const run of this.unsavedRuns.values()) this.saveRun(run);
  }

  dispose(): void {
    this.catchUp();
    clearTimeout(this.retry);
  }

  private catchUp(): void {
    clearTimeout(this.retry);
    try {
      this.flush();
      this.retry = undefined;
    } catch (error) {
      if (!this.retry)
        this.log.error(`The database cannot be written, and will be tried again: ${errorMessage(error)}`);
      this.retry = setTimeout(() => this.catchUp(), RETRY_MS);
    }
  }

  private runs(condition: string, ...values: SQLInputValue[]): RunRecord[] {
    return this.current(this.rows(`SELECT * FROM agent_runs WHERE ${condition}`, ...values));
  }

  private current(rows: RunRow[]): RunRecord[] {
    return rows.map((row) => this.unsavedRuns.get(row.id) ?? runFromRow(row));
  }

  private upsert(table: string, key: string, row: Record<string, SQLInputValue>): void {
    const columns = Object.keys(row);
    const updates = columns.filter((column) => column !== key).map((column) => `${column} = excluded.${column}`);
    const sql = `INSERT INTO ${table} (${columns.join()}) VALUES (${columns.map(() => '?').join()})
      ON CONFLICT (${key}) DO UPDATE SET ${updates.join()}`;
    this.statement(sql).run(...Object.values(row));
  }

  private rows<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.statement(sql).all(...values) as Row[];
  }

  private statement(sql: string): StatementSync {
    const statement = this.statements.get(sql) ?? this.database.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }
}
