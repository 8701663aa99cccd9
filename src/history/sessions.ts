import path from 'node:path';
import type { SQLInputValue } from 'node:sqlite';
import { isInside } from '../base/paths';
import type { Spending } from './index/responses';
import type { IndexStore } from './index/store';
import { addTokens, COUNTED, ensureTally, noTokens } from './index/tally';
import type { CountedSession, PastSession, Project, SessionQuery } from './types';

/** The files that are rows. Where a project folder was copied, one session has two files and the later one is its row. */
const IS_SESSION = `config_dir IN scope AND modified_ms NOT NULL AND NOT EXISTS (
  SELECT 1 FROM files twin WHERE twin.session_id = files.session_id AND twin.id != files.id
    AND (twin.modified_ms, twin.path) > (files.modified_ms, files.path)
    AND twin.config_dir IN scope)`;

/** A summary is the title where there is no name. */
const SHOWN = "iif(name IS NULL AND summary NOT NULL, json_set(shown, '$.title', summary), shown)";

/** Sessions with their tokens, newest first. */
export function findSessions(store: IndexStore, query: SessionQuery): CountedSession[] {
  ensureTally(store);
  const { sql, values } = selection(store, query);
  const rows = store.rows<[session: PastSession, sums: Spending[][]]>(
    `SELECT format('[%s,[%s]]', ${SHOWN}, (
       SELECT group_concat(${COUNTED}) FROM files part JOIN sums ON file = part.id
       WHERE part.session_id = files.session_id AND part.config_dir IN scope)) AS row
     FROM files WHERE ${sql}`,
    ...values,
  );
  return Array.from(rows, ([session, sums]) => {
    const tokens = noTokens();
    for (const slice of sums) for (const spending of slice) addTokens(tokens, spending);
    return Object.assign(withAccount(store, session), { tokens });
  });
}

/** The same without tokens, whose counting writes to the index and needs all of it. */
export function listSessions(store: IndexStore, query: SessionQuery): PastSession[] {
  const { sql, values } = selection(store, query);
  const rows = store.rows<PastSession>(`SELECT ${SHOWN} AS row FROM files WHERE ${sql}`, ...values);
  return Array.from(rows, (row) => withAccount(store, row));
}

export function sessionWithId(store: IndexStore, id: number): PastSession | undefined {
  const session = store.json<PastSession>(`SELECT ${SHOWN} AS json FROM files WHERE id = ?`, id);
  return session && withAccount(store, session);
}

/** An agent's kept conversation does not say which account it is from. */
function withAccount({ scope }: IndexStore, session: PastSession): PastSession {
  session.configDir ||= scope.configDirs[0] ?? '';
  return session;
}

/** The projects that have sessions, the most recently used first. */
export function listProjects(store: IndexStore): Project[] {
  return store.all<Project>(
    `SELECT project AS folder, count(*) AS sessions FROM files WHERE ${IS_SESSION}
     GROUP BY project ORDER BY max(modified_ms) DESC, project`,
  );
}

/** The end of a query of `files`, from the condition on. */
export function selection(store: IndexStore, query: SessionQuery): { sql: string; values: SQLInputValue[] } {
  const { project, within, belongingTo, since, limit } = query;
  const conditions: [sql: string, ...values: SQLInputValue[]][] = [[IS_SESSION]];
  const isAmong = 'IN (SELECT value FROM json_each(?))';
  if (project !== undefined) conditions.push(['project IS ?', project]);
  if (within) conditions.push([`cwd ${isAmong}`, foldersBelow(store, within)]);
  if (belongingTo) {
    const folders = foldersBelow(store, belongingTo);
    conditions.push([`(cwd ${isAmong} OR project ${isAmong})`, folders, folders]);
  }
  if (since !== undefined) conditions.push(['modified_ms >= ?', since]);
  return {
    sql: `${conditions.map(([sql]) => sql).join(' AND ')} ORDER BY modified_ms DESC, path LIMIT ?`,
    values: [...conditions.flatMap(([, ...values]) => values), limit || -1],
  };
}

/** The folders of the index that lie in one of `tops`, as JSON. */
function foldersBelow(store: IndexStore, tops: string[]): string {
  const rows = store.all<{ folder: string | null }>('SELECT cwd AS folder FROM files UNION SELECT project FROM files');
  // A session from another system has a folder that is no path here, and would be taken as relative.
  const isWanted = (folder: string): boolean => path.isAbsolute(folder) && tops.some((top) => isInside(folder, top));
  return JSON.stringify(rows.flatMap(({ folder }) => (folder && isWanted(folder) ? folder : [])));
}
