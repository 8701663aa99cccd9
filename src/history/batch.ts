import { packResponses } from './responses';
import { type Bookmark, readSlice, type Slice } from './slice';
import type { IndexStore } from './store';
import { assignSummaries } from './summaries';
import type { TranscriptFile } from './transcript-files';

/** Work is committed this often, so that other readers see it and an interrupted build is not lost. */
const BATCH_MS = 40;

/** Slices that have been read and wait to be stored. Reading takes no lock, so writers do not hold each other up. */
export class Batch {
  hasForgotten = false;
  private slices: { file: TranscriptFile; from: Bookmark | undefined; slice: Slice }[] = [];
  private gone: string[] = [];
  private startedAt = Date.now();

  constructor(private readonly store: IndexStore) {}

  get isFull(): boolean {
    return Date.now() - this.startedAt > BATCH_MS;
  }

  /**
   * Reads a file's next slice and returns how many bytes are left, or undefined if the index has all of the file.
   * The slice after it can only be read after a commit.
   */
  read(file: TranscriptFile): number | undefined {
    const from = this.bookmarkOf(file);
    const slice = from?.stamp === file.stamp ? 'current' : readSlice(file, from);
    if (slice === 'current') return undefined;
    if (slice === 'unreadable') {
      if (from) this.forget(file.path);
      return 0;
    }
    this.slices.push({ file, from, slice });
    return slice.bookmark.stamp === null ? Math.max(1, file.size - slice.bookmark.offset) : 0;
  }

  forget(path: string): void {
    this.gone.push(path);
  }

  commit(): void {
    if (this.slices.length + this.gone.length > 0) this.store.write(() => this.write());
    this.slices = [];
    this.gone = [];
    this.startedAt = Date.now();
  }

  private write(): void {
    const folders = new Set(this.gone.flatMap((path) => this.remove(path) ?? []));
    for (const { file, from, slice } of this.slices) {
      const stored = this.bookmarkOf(file);
      // Another writer was quicker, and sees the file through.
      if (stored?.stamp !== from?.stamp || stored?.offset !== from?.offset) continue;
      if (stored && !slice.continues) this.remove(file.path);
      this.save(file, slice);
      folders.add(file.folder);
    }
    for (const folder of folders) assignSummaries(this.store, folder);
    if (folders.size > 0) this.store.run('DELETE FROM tallied');
  }

  private bookmarkOf(file: TranscriptFile): Bookmark | undefined {
    return this.store.get<Bookmark>(
      'SELECT stamp, size, offset, fingerprint, facts FROM files WHERE path = ?',
      file.path,
    );
  }

  /** Returns the folder of a file that was there. */
  private remove(path: string): string | undefined {
    const row = this.store.get<{ folder: string }>('SELECT folder FROM files WHERE path = ?', path);
    if (!row) return undefined;
    this.store.run('DELETE FROM files WHERE path = ?', path);
    this.hasForgotten = true;
    return row.folder;
  }

  private save(file: TranscriptFile, { digest, bookmark }: Slice): void {
    const { store } = this;
    const { stamp, size, offset, fingerprint, facts } = bookmark;
    store.run(
      `INSERT INTO files (path, config_dir, folder, created_ms, stamp, size, offset, fingerprint, facts)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
       ON CONFLICT (path) DO UPDATE SET size = excluded.size, stamp = excluded.stamp,
         offset = excluded.offset, fingerprint = excluded.fingerprint, facts = excluded.facts`,
      file.path,
      file.configDir,
      file.folder,
      file.createdMs,
      stamp,
      size,
      offset,
      fingerprint,
      facts,
    );
    const id = store.get<{ id: number }>('SELECT id FROM files WHERE path = ?', file.path)?.id ?? null;
    const { passages, places, responses, leaves, summaries } = digest;
    if (passages.length > 0) {
      store.run('INSERT INTO texts VALUES (?, ?, ?)', id, JSON.stringify(places), Buffer.from(passages.join('\n')));
    }
    if (responses.length > 0) store.run('INSERT INTO responses VALUES (?, ?)', id, packResponses(responses));
    if (leaves.length > 0) store.run('INSERT INTO leaves VALUES (?, ?)', id, leaves.join(' '));
    for (const { leaf, text } of summaries) store.run('INSERT INTO summaries VALUES (?, ?, ?)', id, leaf, text);
  }
}
