import { createRequire } from 'node:module';
import type { DatabaseSync, DatabaseSyncOptions } from 'node:sqlite';
import { errorMessage, HailtreeError } from './errors';
import { pause } from './files';

export type Database = DatabaseSync;
type Sqlite = { DatabaseSync: typeof DatabaseSync };

/** Names the binding for Node 20 to a process that runs from the installed copy, which has no node_modules. */
export const SQLITE_BINDING_VARIABLE = 'HAILTREE_SQLITE_BINDING';

const BUSY_TIMEOUT_MS = 5000;
const load = createRequire(__filename);

/** Opens a database in WAL mode. `pageBytes` counts only for a new one. */
export function openDatabase(file: string, { pageBytes = 4096 } = {}): Database {
  const database = openPlainDatabase(file);
  try {
    database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA page_size = ${pageBytes}`);
    retryWhileLocked(() => database.exec('PRAGMA journal_mode = WAL'));
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

export function openPlainDatabase(file: string, options: DatabaseSyncOptions = {}): Database {
  return new (loadSqlite().DatabaseSync)(file, options);
}

export function transaction<T>(database: Database, work: () => T): T {
  database.exec('BEGIN IMMEDIATE');
  try {
    const result = work();
    database.exec('COMMIT');
    return result;
  } catch (error) {
    try {
      database.exec('ROLLBACK');
    } catch {
      // After some failures, a full disk among them, SQLite has rolled back by itself.
    }
    throw error;
  }
}

/** Writes the file anew and empties its journal. False if it could not: that takes room, and no other reader. */
export function compact(database: Database): boolean {
  const succeeds = (sql: string): boolean => {
    try {
      return !database.prepare(sql).get()?.busy;
    } catch {
      return false;
    }
  };
  return [succeeds('VACUUM'), succeeds('PRAGMA wal_checkpoint(TRUNCATE)')].every(Boolean);
}

export function isLocked(error: unknown): boolean {
  return /database is locked/.test(errorMessage(error));
}

/** Two processes that open a new file at the same instant get "locked" despite the busy timeout. */
function retryWhileLocked<T>(work: () => T): T {
  const deadline = Date.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      return work();
    } catch (error) {
      if (!isLocked(error) || Date.now() > deadline) throw error;
      pause(10);
    }
  }
}

/** Where the binding for Node 20 is, if this installation has one. */
export function sqliteBindingPath(): string | undefined {
  try {
    return load.resolve('@photostructure/sqlite');
  } catch {
    return process.env[SQLITE_BINDING_VARIABLE];
  }
}

function loadSqlite(): Sqlite {
  const builtIn = withoutWarnings(() => process.getBuiltinModule('node:sqlite') as Sqlite | undefined);
  if (builtIn) return builtIn;
  const binding = sqliteBindingPath();
  if (binding) return load(binding) as Sqlite;
  throw new HailtreeError(
    'no-sqlite',
    `Node ${process.version} has no SQLite. Use Node 22.13 or later, VS Code 1.104 or later, or install Hailtree with npm.`,
  );
}

/** Node 22 prints an ExperimentalWarning when SQLite loads, which would end up in every command's stderr. */
function withoutWarnings<T>(work: () => T): T {
  const emitWarning = process.emitWarning.bind(process);
  process.emitWarning = () => undefined;
  try {
    return work();
  } finally {
    process.emitWarning = emitWarning;
  }
}
