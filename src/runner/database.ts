import fs from 'node:fs';
import { ASK_LOG_TABLE } from '../agents/ask-log';
import { AGENT_OPTIONS_AS_JSON, AGENT_TABLES, SCHEDULE_TABLES, TASK_TABLES } from '../agents/schema';
import { errorMessage, HailtreeError } from '../base/errors';
import { compact, type Database, openDatabase, transaction } from '../base/sqlite';
import { BRIDGE_TABLES } from './bridge/schema';
import { RESTORE_TABLE } from './restore/marks';
import { SEEN_TABLE, SEEN_WATCH } from './sessions/seen';
import { REPLY_TABLE } from './terminal/reply-store';

/** The steps from one format to the next; the format's number is their count. A released step never changes. */
export const MIGRATIONS: readonly string[] = [
  AGENT_TABLES + BRIDGE_TABLES,
  AGENT_OPTIONS_AS_JSON + SEEN_TABLE,
  REPLY_TABLE + SEEN_WATCH + RESTORE_TABLE,
  ASK_LOG_TABLE,
  TASK_TABLES,
  SCHEDULE_TABLES,
];

/** Opens the runner's database in the current format. A damaged one is set aside, and `problem` says where. */
export function openStore(file: string, migrations = MIGRATIONS): { database: Database; problem?: string } {
  try {
    return { database: openChecked(file, migrations) };
  } catch (error) {
    if (!isDamaged(error)) throw error;
    const aside = `${file}.damaged-${new Date().toISOString().replace(/[:.]/g, '-')}`;
    for (const suffix of ['-wal', '-shm', '']) {
      if (fs.existsSync(file + suffix)) fs.renameSync(file + suffix, aside + suffix);
    }
    return {
      database: openChecked(file, migrations),
      problem: `Hailtree's database was damaged, so it is set aside as ${aside} and the list of agents starts empty. Their workspaces and conversations are untouched. \`sqlite3 FILE .recover\` may save its rows.`,
    };
  }
}

/** Folds the journal in first, so that the one file is a whole backup. The binding for Node 20 would not. */
export function closeStore(database: Database): void {
  database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  database.close();
}

export function isDamaged(error: unknown): boolean {
  return /file is not a database|malformed|unsupported file format/.test(errorMessage(error));
}

function openChecked(file: string, migrations: readonly string[]): Database {
  // SQLite gives its journal the mode of the database, so making that private covers both.
  fs.closeSync(fs.openSync(file, 'a', 0o600));
  const database = openDatabase(file);
  try {
    const format = Number(database.prepare('PRAGMA user_version').get()?.user_version);
    if (format > migrations.length) {
      throw new HailtreeError(
        'database-too-new',
        `${file} was written by a newer Hailtree (format ${format}; this one reads up to ${migrations.length}). Update Hailtree. The file is unchanged.`,
      );
    }
    if (database.prepare('PRAGMA quick_check(1)').get()?.quick_check !== 'ok') throw new Error('It is malformed.');
    for (const [index, step] of migrations.entries()) {
      if (index >= format) transaction(database, () => database.exec(`${step}; PRAGMA user_version = ${index + 1}`));
    }
    // An acknowledged message has to outlast a power cut too.
    database.exec('PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL');
    // Deleted text is overwritten at once, since a full disk may keep the file from being compacted.
    database.exec('PRAGMA secure_delete = ON');
    // A file without this mode has never been compacted, and may still hold what version 0.1.0 deleted.
    if (!database.prepare('PRAGMA auto_vacuum').get()?.auto_vacuum) {
      database.exec('PRAGMA auto_vacuum = FULL');
      compact(database);
    }
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}
