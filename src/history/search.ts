import path from 'node:path';
import { realPath } from '../base/small-files';
import { type Cut, isCut, standingCuts } from '../claude/cuts';
import { fold } from './fold';
import { type Edits, pathPassage } from './index/contents';
import type { Place } from './index/pass';
import type { IndexStore } from './index/store';
import { selection, sessionWithId } from './sessions';
import { type Found, quote } from './snippet';
import type { SearchHit, SessionQuery, Term } from './types';

const NEWLINE = 0x0a;

/** A file to look in. */
interface Source {
  id: number;
  cuts: Cut[] | null;
}

/** A term with the bytes that stand for it in the index. One of them has to be there. */
interface Wanted extends Term {
  needles: Buffer[];
  /** The files that have one, if only in what no longer counts. */
  files: Set<number>;
}

/** The sessions that meet all terms, newest first. A title can meet a text. */
export function search(store: IndexStore, terms: Term[], { limit, ...query }: SessionQuery): SearchHit[] {
  const wanted = terms.map((term) => lookUp(store, term));
  const { sql, values } = selection(store, query);
  const [first] = wanted;
  const sessions = store.rows<[id: number, cuts: Cut[] | null, title: string | null]>(
    `SELECT json_array(id, json(cuts), coalesce(name, summary)) AS row FROM files
     WHERE (? OR coalesce(name, summary) NOT NULL OR session_id IN (
       SELECT session_id FROM json_each(?) JOIN files ON files.id = value)) AND ${sql}`,
    Number(!first),
    JSON.stringify([...(first?.files ?? [])]),
    ...values,
  );
  const words = terms.flatMap(({ kind, text }) => (kind === 'text' ? fold(text) : []));
  const phrase: Term = { kind: 'text', text: words.join(' ') };
  const hits: SearchHit[] = [];
  for (const [id, cuts, title] of sessions) {
    const found: Found[] = [];
    const isMet = (term: Wanted): boolean => {
      const last = find(store, { id, cuts }, term);
      if (last) found.push(last);
      return Boolean(last) || (term.kind === 'text' && fold(title ?? '').includes(fold(term.text)));
    };
    const session = wanted.every(isMet) && sessionWithId(store, id);
    if (!session) continue;
    // Words that stand together somewhere are best shown there.
    if (words.length > 1) isMet({ ...phrase, needles: [Buffer.from(fold(phrase.text))], files: new Set([id]) });
    if (hits.push({ ...session, ...quote(session, found, words) }) === limit) break;
  }
  return hits;
}

function lookUp(store: IndexStore, term: Term): Wanted {
  const needles = needlesOf(term).map((needle) => Buffer.from(needle));
  const sql = 'SELECT file FROM passages WHERE kind = ? AND instr(text, ?)';
  const rows = needles.flatMap((needle) => store.all<{ file: number }>(sql, term.kind, needle));
  return { ...term, needles, files: new Set(rows.map(({ file }) => file)) };
}

function needlesOf({ kind, text }: Term): string[] {
  if (kind !== 'edit') return [fold(text)];
  // Claude Code may have been given the path with its links, or without.
  return (path.isAbsolute(text) ? [...new Set([text, realPath(text)])] : [text]).map(pathPassage);
}

function find(store: IndexStore, session: Source, term: Wanted): Found | undefined {
  for (const source of term.kind === 'text' ? [session] : [session, ...subagentsOf(store, session)]) {
    const place = term.files.has(source.id) && lastPlace(store, source, term);
    const file = place && store.get<{ path: string }>('SELECT path FROM files WHERE id = ?', source.id);
    if (file) return { term, transcript: file.path, place };
  }
  return undefined;
}

function subagentsOf(store: IndexStore, { id }: Source): Source[] {
  return store.all(
    `SELECT part.id, NULL AS cuts FROM files JOIN files part USING (session_id)
     WHERE files.id = ? AND part.modified_ms IS NULL AND part.config_dir IN scope`,
    id,
  );
}

/** The record of a file's last match, less those that a rewind has dropped and edits that were not made. */
function lastPlace(store: IndexStore, { id, cuts }: Source, { kind, needles }: Wanted): Place | undefined {
  const slices = store.each<{ slice: number; text: Uint8Array }>(
    'SELECT rowid AS slice, text FROM passages WHERE file = ? AND kind = ? ORDER BY rowid DESC',
    id,
    kind,
  );
  for (const { slice, text: bytes } of slices) {
    const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    if (!needles.some((needle) => text.includes(needle))) continue;
    const dropped = standingCuts(cuts ?? []);
    const edits =
      kind === 'edit' ? store.json<Edits>('SELECT edits AS json FROM contents WHERE file = ?', id) : undefined;
    const places = store.json<[number, number][]>('SELECT places AS json FROM passages WHERE rowid = ?', slice) ?? [];
    let rest = text;
    for (const [start, length] of places.reverse()) {
      const lineBreak = rest.lastIndexOf(NEWLINE);
      const isMatch = needles.some((needle) => rest.includes(needle, lineBreak + 1));
      if (isMatch && !isCut(dropped, start) && !edits?.failed.includes(start)) return { start, length };
      rest = rest.subarray(0, lineBreak);
    }
  }
  return undefined;
}
