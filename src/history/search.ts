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
  folded: string;
}

/** The sessions that meet all terms, newest first. A title can meet a text. */
export function search(store: IndexStore, terms: Term[], { limit, ...query }: SessionQuery): SearchHit[] {
  // The longest is as a rule the rarest. All files are scanned for that one, and only those that have it for the others.
  const wanted = terms.map(withNeedles).sort((a, b) => b.text.length - a.text.length);
  const [rarest] = wanted;
  const files = rarest ? filesWith(store, rarest) : [];
  const { sql, values } = selection(store, query);
  const sessions = store.rows<[id: number, cuts: Cut[] | null, title: string | null, hasRarest: number]>(
    `WITH candidates AS (SELECT session_id FROM json_each(?) JOIN files ON files.id = value)
     SELECT json_array(id, json(cuts), coalesce(name, summary), session_id IN candidates) AS row FROM files
     WHERE (? OR coalesce(name, summary) NOT NULL OR session_id IN candidates) AND ${sql}`,
    JSON.stringify(files),
    Number(!rarest),
    ...values,
  );
  const words = terms.flatMap(({ kind, text }) => (kind === 'text' ? fold(text) : []));
  const phrase = withNeedles({ kind: 'text', text: words.join(' ') });
  const hits: SearchHit[] = [];
  for (const [id, cuts, title, hasRarest] of sessions) {
    const found: Found[] = [];
    const isMet = (term: Wanted): boolean => {
      const last = term === rarest && !hasRarest ? undefined : find(store, { id, cuts }, term);
      if (last) found.push(last);
      return Boolean(last) || (term.kind === 'text' && fold(title ?? '').includes(term.folded));
    };
    const session = wanted.every(isMet) && sessionWithId(store, id);
    if (!session) continue;
    // Words that stand together somewhere are best shown there.
    if (words.length > 1) isMet(phrase);
    if (hits.push({ ...session, ...quote(session, found, words) }) === limit) break;
  }
  return hits;
}

function withNeedles(term: Term): Wanted {
  // An accent by itself folds to nothing, which everything would have.
  const folded = fold(term.text) || term.text;
  const spellings = term.kind === 'edit' ? pathSpellings(term.text) : [folded];
  return { ...term, folded, needles: spellings.map((spelling) => Buffer.from(spelling)) };
}

/** Also if it is only in what no longer counts. */
function filesWith(store: IndexStore, { kind, needles }: Wanted): number[] {
  const sql = 'SELECT file FROM passages WHERE kind = ? AND instr(text, ?)';
  return needles.flatMap((needle) => store.all<{ file: number }>(sql, kind, needle)).map(({ file }) => file);
}

/** Claude Code may have been given the path with its links, or without. */
function pathSpellings(file: string): string[] {
  return (path.isAbsolute(file) ? [...new Set([file, realPath(file)])] : [file]).map(pathPassage);
}

function find(store: IndexStore, session: Source, term: Wanted): Found | undefined {
  for (const source of filesOf(store, session)) {
    const place = lastPlace(store, source, term);
    const file = place && store.get<{ path: string }>('SELECT path FROM files WHERE id = ?', source.id);
    if (file) return { term, transcript: file.path, place };
  }
  return undefined;
}

/** Its own first, then its subagents' and any that has another part of its conversation. */
function* filesOf(store: IndexStore, session: Source): Generator<Source> {
  yield session;
  yield* store.rows<Source>(
    `SELECT json_object('id', part.id, 'cuts', json(part.cuts)) AS row FROM files JOIN files part USING (session_id)
     WHERE files.id = ? AND part.id != files.id AND part.config_dir IN scope`,
    session.id,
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
    const lastBefore = (end: number): number =>
      Math.max(...needles.map((needle) => text.subarray(0, end).lastIndexOf(needle)));
    let match = lastBefore(text.length);
    if (match === -1) continue;
    const dropped = standingCuts(cuts ?? []);
    const edits =
      kind === 'edit' ? store.json<Edits>('SELECT edits AS json FROM contents WHERE file = ?', id) : undefined;
    const places = store.json<[number, number][]>('SELECT places AS json FROM passages WHERE rowid = ?', slice) ?? [];
    let lineBreak = text.length;
    for (const [start, length] of places.reverse()) {
      lineBreak = lineBreak > 0 ? text.lastIndexOf(NEWLINE, lineBreak - 1) : -1;
      if (match <= lineBreak) continue;
      if (!isCut(dropped, start) && !edits?.failed.includes(start)) return { start, length };
      match = lastBefore(lineBreak + 1);
    }
  }
  return undefined;
}
