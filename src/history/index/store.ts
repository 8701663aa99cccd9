import fs from 'node:fs';
import path from 'node:path';
import type { SQLInputValue, StatementSync } from 'node:sqlite';
import { makePrivateFolder } from '../../base/files';
import { type Database, isLocked, openDatabase, openPlainDatabase, transaction } from '../../base/sqlite';
import type { Scope } from '../types';
import { FORMAT, SCHEMA } from './schema';

/** Most rows are several kilobytes of text, which a larger page holds in one piece. */
const PAGE_BYTES = 16_384;

/**
 * One connection to the index. Its rows may come from more config folders than this reader asks about, which are in the
 * table `scope`. Statements use plain `?` only: early releases of Node 22 take `?1` for a name.
 */
export class IndexStore {
  private readonly database: Database;
  private readonly statements = new Map<string, StatementSync>();
  private hasErased = false;

  /** Without `file`, the index is this connection's own and goes with it. */
  constructor(
    readonly file: string | undefined,
    readonly scope: Scope,
  ) {
    if (file) createPrivateFile(file);
    this.database = file ? openDatabase(file, { pageBytes: PAGE_BYTES }) : openPlainDatabase('');
    try {
      // With secure_delete, the text of a deleted transcript does not linger in free pages.
      this.database.exec('PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = OFF');
      if (this.pragma('user_version') === 0)
        this.write(() => this.pragma('user_version') || this.database.exec(SCHEMA));
      if (this.pragma('user_version') !== FORMAT) throw new Error('The index has another format.');
      this.database.exec('PRAGMA temp_store = MEMORY; CREATE TEMP TABLE scope (config_dir TEXT PRIMARY KEY)');
      for (const folder of ['', ...scope.configDirs]) this.run('INSERT INTO scope VALUES (?)', folder);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.prepare(sql).all(...values) as Row[];
  }

  /** The values of a query's JSON column `row`, one at a time. */
  *rows<Row>(sql: string, ...values: SQLInputValue[]): Generator<Row> {
    for (const { row } of this.each<{ row: string }>(sql, ...values)) yield JSON.parse(row) as Row;
  }

  /** Fetches one row at a time, for rows that are large. */
  each<Row>(sql: string, ...values: SQLInputValue[]): Iterable<Row> {
    return this.prepare(sql).iterate(...values) as Iterable<Row>;
  }

  /** The value of the first row's JSON column `json`. */
  json<Value>(sql: string, ...values: SQLInputValue[]): Value | undefined {
    const row = this.get<{ json: string }>(sql, ...values);
    return row && (JSON.parse(row.json) as Value);
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.prepare(sql).get(...values) as Row | undefined;
  }

  /** Returns the id of the row that was last inserted. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return Number(this.prepare(sql).run(...values).lastInsertRowid);
  }

  /** A transaction. It waits for another process for as long as that one gets work done. */
  write<T>(work: () => T): T {
    for (;;) {
      const version = this.pragma('data_version');
      try {
        return transaction(this.database, work);
      } catch (error) {
        if (!isLocked(error) || this.pragma('data_version') === version) throw error;
      }
    }
  }

  /** Does a step that looks at all files of the scope, unless none has changed since it was last done. */
  settle(step: string, work: () => void): void {
    const scope = JSON.stringify(this.scope.configDirs);
    const isDone = (): unknown => this.get('SELECT 1 FROM settled WHERE step = ? AND scope = ?', step, scope);
    if (isDone()) return;
    this.write(() => {
      if (isDone()) return;
      work();
      this.run('REPLACE INTO settled VALUES (?, ?)', step, scope);
    });
  }

  unsettle(): void {
    this.run('DELETE FROM settled');
  }

  /** Deletes all that the index has of a file. */
  erase(file: string): void {
    if (!this.get('DELETE FROM files WHERE path = ? RETURNING id', file)) return;
    this.hasErased = true;
    this.unsettle();
  }

  /** Clears the write-ahead log, if that still holds what was erased. */
  clearErased(): void {
    if (this.hasErased) this.pragma('wal_checkpoint(TRUNCATE)');
    this.hasErased = false;
  }

  close(): void {
    this.database.close();
  }

  private pragma(name: string): unknown {
    return Object.values(this.get<object>(`PRAGMA ${name}`) ?? {})[0];
  }

  private prepare(sql: string): StatementSync {
    let statement = this.statements.get(sql);
    if (!statement) this.statements.set(sql, (statement = this.database.prepare(sql)));
    return statement;
  }
}

/** The index holds what people wrote. SQLite gives its side files the mode of this one. */
function createPrivateFile(file: string): void {
  // Closing a descriptor would drop the locks that this process has on a file that is in use.
  if (fs.existsSync(file)) return;
  makePrivateFolder(path.dirname(file));
  fs.writeFileSync(file, '', { flag: 'a', mode: 0o600 });
}
