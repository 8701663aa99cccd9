import fs from 'node:fs';
import { readBytes } from '../base/lines';
import { Digest, type Facts } from './digest';
import { readSlice } from './read-slice';
import { packResponses, responseKey } from './responses';
import type { Store } from './store';
import { assignSummaries } from './summaries';
import { listTranscriptFiles, type TranscriptFile } from './transcript-files';
import type { Progress } from './types';

/** Work is committed this often, so that another process gets its turn and an interrupted build is not lost. */
const BATCH_MS = 250;
const UPDATED =
  'size, changed_ms, offset, fingerprint, facts, session_id, cwd, branch, modified_ms, given_title, opening, cost_usd';
const FINGERPRINT_BYTES = 512;

interface Seen {
  inode: number;
  size: number;
  changedMs: number | null;
}

interface Stored extends Seen {
  offset: number;
  fingerprint: number;
  facts: string;
}

/** Brings the index up to date with the transcripts. With nothing new it only looks at their sizes and times. */
export function refresh(store: Store, onProgress?: (progress: Progress) => void): void {
  const rows = store.all<Seen & { path: string }>(
    'SELECT path, inode, size, changed_ms AS changedMs FROM files WHERE config_dir IN scope',
  );
  const unmatched = new Map(rows.map((row) => [row.path, row]));
  const queue: { file: TranscriptFile; unread: number }[] = [];
  for (const file of store.configDirs.flatMap(listTranscriptFiles)) {
    const seen = unmatched.get(file.path);
    unmatched.delete(file.path);
    if (!isCurrent(seen, file))
      queue.push({ file, unread: file.size - (seen && seen.size < file.size ? seen.size : 0) });
  }
  if (queue.length === 0 && unmatched.size === 0) return;

  const update = new Update(store);
  update.batch(() => [...unmatched.keys(), ...abandonedFiles(store)].forEach((file) => update.forget(file)));

  const total = queue.reduce((sum, { unread }) => sum + unread, 0);
  let left = total;
  while (queue.length > 0) {
    onProgress?.({ done: total - left, total });
    update.batch(() => {
      const deadline = Date.now() + BATCH_MS;
      for (let next = queue.at(-1); next && Date.now() < deadline; next = queue.at(-1)) {
        const unread = Math.min(next.unread, update.advance(next.file) ?? -1);
        left -= next.unread - Math.max(unread, 0);
        next.unread = unread;
        if (unread === -1) queue.pop();
      }
    });
  }
  if (update.hasForgotten) store.clearLog();
}

function isCurrent(seen: Seen | undefined, file: TranscriptFile): boolean {
  return seen?.changedMs === file.changedMs && seen.size === file.size && seen.inode === file.inode;
}

/** Deleted transcripts of config folders that this reader does not ask about, and perhaps nobody will again. */
function abandonedFiles(store: Store): string[] {
  const others = store.all<{ path: string }>('SELECT path FROM files WHERE config_dir NOT IN scope');
  return others.map(({ path }) => path).filter((file) => !fs.existsSync(file));
}

/** The writes of one refresh. */
class Update {
  hasForgotten = false;
  private readonly touchedFolders = new Set<string>();

  constructor(private readonly store: Store) {}

  batch(work: () => void): void {
    this.store.write(() => {
      work();
      for (const folder of this.touchedFolders) assignSummaries(this.store, folder);
      if (this.touchedFolders.size > 0) this.store.run('DELETE FROM tallied');
      this.touchedFolders.clear();
    });
  }

  forget(file: string): void {
    const row = this.store.get<{ folder: string }>('DELETE FROM files WHERE path = ? RETURNING folder', file);
    if (!row) return;
    this.touchedFolders.add(row.folder);
    this.store.run('UPDATE files SET summary = NULL WHERE folder = ? AND summary NOT NULL', row.folder);
    this.hasForgotten = true;
  }

  /** Reads a file's next slice. Returns how many bytes are left, or undefined when it is done with the file. */
  advance(listed: TranscriptFile): number | undefined {
    // Another process may have read it while this one waited for its turn.
    const stored = this.store.get<Stored>(
      'SELECT inode, size, changed_ms AS changedMs, offset, fingerprint, facts FROM files WHERE path = ?',
      listed.path,
    );
    if (isCurrent(stored, listed)) return undefined;
    const slice = readNextSlice(listed, stored);
    if (slice === 'current') return undefined;
    if (stored && !slice?.continues) this.forget(listed.path);
    if (!slice) return undefined;
    this.save(slice);
    return slice.hasMore ? slice.file.size - slice.offset : undefined;
  }

  private save({ file, digest, offset, hasMore, fingerprint }: Slice): void {
    const { store } = this;
    const { facts, passages, responses, uuids, summaries } = digest;
    const row = store.get<{ id: number }>(
      `INSERT INTO files (path, config_dir, folder, created_ms, inode, size, changed_ms, offset, fingerprint, facts,
         session_id, cwd, branch, modified_ms, given_title, opening, cost_usd)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
       ON CONFLICT (path) DO UPDATE SET ${UPDATED.split(', ')
         .map((c) => `${c} = excluded.${c}`)
         .join()}
       RETURNING id`,
      ...[file.path, file.configDir, file.folder, file.createdMs, file.inode],
      ...(hasMore ? [offset, null] : [file.size, file.changedMs]),
      ...[offset, fingerprint, JSON.stringify(facts)],
      ...[facts.sessionId, facts.cwd, facts.branch, facts.modifiedMs].map((value) => value ?? null),
      facts.customTitle ?? facts.generatedTitle ?? null,
      facts.firstPrompt ?? facts.firstCommand ?? null,
      facts.costUsd ?? null,
    );
    const id = row?.id ?? null;
    if (passages.length > 0) {
      const places = JSON.stringify(passages.map(({ start, length }) => [start, length]));
      const text = Buffer.from(passages.map((passage) => passage.text).join('\n'));
      store.run('INSERT INTO texts VALUES (?, ?, ?)', id, places, text);
    }
    if (responses.length > 0) store.run('INSERT INTO responses VALUES (?, ?)', id, packResponses(responses));
    if (uuids.length > 0) store.run('INSERT INTO uuids VALUES (?, ?)', id, uuids.join(' '));
    for (const { leaf, text } of summaries) store.run('INSERT INTO summaries VALUES (?, ?, ?)', id, leaf, text);
    this.touchedFolders.add(file.folder);
  }
}

interface Slice {
  file: TranscriptFile;
  digest: Digest;
  /** It follows what is stored, rather than starting the file over. */
  continues: boolean;
  offset: number;
  hasMore: boolean;
  fingerprint: number;
}

/** Undefined for a file that cannot be read, which must not keep the others out of the index. */
function readNextSlice(listed: TranscriptFile, stored: Stored | undefined): Slice | 'current' | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(listed.path, 'r');
    // The listing may be seconds old by now, and a stored row newer than it.
    const { size, ino: inode, ctimeMs: changedMs } = fs.fstatSync(descriptor);
    const file = { ...listed, size, inode, changedMs };
    if (isCurrent(stored, file)) return 'current';

    const continues =
      stored?.inode === inode && stored.size < size && stored.fingerprint === fingerprintOf(descriptor, stored.offset);
    const facts = continues
      ? (JSON.parse(stored.facts) as Facts)
      : { sessionId: file.sessionId ?? undefined, models: [] };
    const digest = new Digest(file, facts);
    const { offset, hasMore } = readSlice(descriptor, { start: continues ? stored.offset : 0, end: size }, digest);
    return { file, digest, continues, offset, hasMore, fingerprint: fingerprintOf(descriptor, offset) };
  } catch (error) {
    if (error instanceof Error && 'syscall' in error) return undefined;
    throw error;
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

/** Both ends of what has been read. It tells a file that grew from one that was rewritten and is now longer. */
function fingerprintOf(descriptor: number, offset: number): number {
  const length = Math.min(offset, FINGERPRINT_BYTES);
  const ends = [0, offset - length].map((position) => readBytes(descriptor, position, length).toString('latin1'));
  return responseKey(ends.join(''));
}
