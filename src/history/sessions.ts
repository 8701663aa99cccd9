import path from 'node:path';
import { isInside } from '../base/paths';
import type { IndexStore } from './store';
import { addEntry, ensureTallies, noTokens, type TallyEntry } from './tally';
import type { CountedSession, PastSession, Project, SessionQuery } from './types';

/** The files that are rows. Where a project folder was copied, one session has two files and the later one is its row. */
const IS_SESSION = `config_dir IN scope AND modified_ms NOT NULL AND NOT EXISTS (
  SELECT 1 FROM files twin WHERE twin.session_id = files.session_id AND twin.id != files.id
    AND (twin.modified_ms, twin.path) > (files.modified_ms, files.path)
    AND twin.config_dir IN scope)`;

/** Ends a query of `files` that takes `selectionValues` as its last parameters. */
export const SELECTION = `${IS_SESSION} AND (? IS NULL OR coalesce(cwd, '') IN (SELECT value FROM json_each(?)))
  ORDER BY modified_ms DESC, path LIMIT ?`;

/** Sessions with their tokens, newest first. */
export function findSessions(store: IndexStore, query: SessionQuery): CountedSession[] {
  ensureTallies(store);
  const rows = store.rows<[session: PastSession, costUsd: number | null, tallies: TallyEntry[][]]>(
    `SELECT format('[%s,%s,[%s]]', session, json_quote(cost_usd), (
       SELECT group_concat(tally) FROM files part JOIN tallies ON file = part.id
       WHERE part.session_id = files.session_id AND part.config_dir IN scope)) AS row
     FROM files WHERE ${SELECTION}`,
    ...selectionValues(store, query),
  );
  return rows.map(([session, costUsd, tallies]) => {
    const tokens = noTokens();
    for (const tally of tallies) for (const entry of tally) addEntry(tokens, entry);
    return Object.assign(session, { costUsd, tokens });
  });
}

/** The same without tokens, whose counting writes to the index. */
export function listSessions(store: IndexStore, query: SessionQuery): PastSession[] {
  return store.rows(`SELECT session AS row FROM files WHERE ${SELECTION}`, ...selectionValues(store, query));
}

/** The folders that have sessions, the most recently used first. */
export function listProjects(store: IndexStore): Project[] {
  return store.all<Project>(
    `SELECT cwd, count(*) AS sessions FROM files WHERE ${IS_SESSION} GROUP BY cwd ORDER BY max(modified_ms) DESC, cwd`,
  );
}

export function selectionValues(store: IndexStore, query: SessionQuery): (string | number | null)[] {
  const folders = wantedFolders(store, query);
  return [folders, folders, query.limit || -1];
}

/** The values of `cwd` that a query allows, as JSON, or null for any. */
function wantedFolders(store: IndexStore, { cwd, within }: SessionQuery): string | null {
  if (cwd !== undefined) return JSON.stringify([cwd ?? '']);
  if (!within) return null;
  const folders = listProjects(store).flatMap((project) => project.cwd ?? []);
  // A session from another system has a folder that is no path here, and would be taken as relative.
  const isWanted = (folder: string): boolean => path.isAbsolute(folder) && within.some((top) => isInside(folder, top));
  return JSON.stringify(folders.filter(isWanted));
}
