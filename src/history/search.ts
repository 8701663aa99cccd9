import fs from 'node:fs';
import { type Cut, isCut, standingCuts } from '../claude/cuts';
import { passageOf } from '../claude/record-facts';
import { plainText } from '../conversation/safe-text';
import { findFolded, fold, wholeCharacters } from './fold';
import { readRecord } from './read-records';
import { SELECTION, selectionValues } from './sessions';
import type { IndexStore } from './store';
import type { PastSession, SearchHit, SessionQuery } from './types';

const NEWLINE = 0x0a;
/** How much of a snippet comes before the match, and its whole length. A list cuts off a line's end, not its start. */
const LEAD_LENGTH = 30;
const SNIPPET_LENGTH = 160;

/** The sessions in which a person or the assistant wrote `text`, or whose title holds it, newest first. */
export function search(store: IndexStore, text: string, query: SessionQuery): SearchHit[] {
  const folded = fold(text);
  if (!folded.trim()) return [];
  const needle = Buffer.from(folded);
  const inText = store.all<{ file: number; slice: number }>(
    'SELECT file, max(rowid) AS slice FROM texts NOT INDEXED WHERE instr(text, ?) GROUP BY file',
    needle,
  );
  const slices = new Map(inText.map(({ file, slice }) => [file, slice]));
  const rewound = store.rows<[number, Cut[]]>(
    "SELECT format('[%d,%s]', id, cuts) AS row FROM files WHERE cuts NOT NULL",
  );
  const cuts = new Map(rewound.map(([id, all]) => [id, standingCuts(all)]));
  for (const [id, dropped] of cuts) {
    if (!slices.has(id)) continue;
    const slice = lastSliceWith(store, id, needle, dropped);
    if (slice === undefined) slices.delete(id);
    else slices.set(id, slice);
  }
  const inTitle = store
    .rows<[number, string]>('SELECT json_array(id, given_title) AS row FROM files WHERE given_title NOT NULL')
    .flatMap(([id, title]) => (fold(title).includes(folded) ? [id] : []));

  const rows = store.rows<[id: number, session: PastSession]>(
    `SELECT format('[%d,%s]', id, session) AS row FROM files
     WHERE id IN (SELECT value FROM json_each(?)) AND ${SELECTION}`,
    JSON.stringify([...slices.keys(), ...inTitle]),
    ...selectionValues(store, query),
  );
  return rows.map(([id, session]) => {
    const place = lastPlace(store, slices.get(id), needle, cuts.get(id) ?? []);
    const passage = place && readPassage(session.transcript, place);
    const range = passage && findFolded(passage, folded);
    if (!range) return { ...session, snippet: session.title ?? '', match: null, offset: null };
    const match = passage.slice(range.start, range.end);
    return { ...session, snippet: snippetOf(passage, range), match, offset: place.start };
  });
}

interface Place {
  start: number;
  length: number;
}

function lastSliceWith(store: IndexStore, file: number, needle: Buffer, cuts: Cut[]): number | undefined {
  const slices = store.all<{ slice: number }>(
    'SELECT rowid AS slice FROM texts WHERE file = ? ORDER BY rowid DESC',
    file,
  );
  return slices.find(({ slice }) => lastPlace(store, slice, needle, cuts))?.slice;
}

/** The record of a slice's last match that no rewind has dropped. */
function lastPlace(store: IndexStore, slice: number | undefined, needle: Buffer, cuts: Cut[]): Place | undefined {
  const row = store.get<{ text: Uint8Array; places: string }>('SELECT * FROM texts WHERE rowid = ?', slice ?? null);
  if (!row) return undefined;
  const text = Buffer.from(row.text.buffer, row.text.byteOffset, row.text.length);
  let match = text.lastIndexOf(needle);
  let end = text.length;
  for (const [start, length] of (JSON.parse(row.places) as [number, number][]).reverse()) {
    if (match === -1) break;
    // From here on, `end` is the newline before this passage.
    end = text.subarray(0, end).lastIndexOf(NEWLINE);
    if (match <= end) continue;
    if (!isCut(cuts, start)) return { start, length };
    match = text.subarray(0, end + 1).lastIndexOf(needle);
  }
  return undefined;
}

/** The index has only folded text, so a snippet comes from the transcript. */
function readPassage(transcript: string, place: Place): string | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(transcript, 'r');
    return passageOf(readRecord(descriptor, place) ?? {});
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

function snippetOf(passage: string, { start, end }: { start: number; end: number }): string {
  let from = wholeCharacters(passage, Math.max(0, start - LEAD_LENGTH));
  // It opens with a whole word, in the scripts that have spaces.
  if (from > 0) from += Math.max(0, passage.slice(from - 1, start).search(/\s/));
  const to = wholeCharacters(passage, Math.max(end, from + SNIPPET_LENGTH));
  const middle = plainText(passage.slice(from, to)).replace(/\s+/g, ' ').trim();
  return `${from > 0 ? '…' : ''}${middle}${to < passage.length ? '…' : ''}`;
}
