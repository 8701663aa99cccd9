import fs from 'node:fs';
import { readBytes } from '../base/lines';
import { Digest, type Facts } from './digest';
import { hash } from './hash';
import { digestLines } from './read-records';
import { stampOf, type TranscriptFile } from './transcript-files';

const FINGERPRINT_BYTES = 512;

/** Where the reading of a file stopped. */
export interface Bookmark {
  /** Null until the file has been read to its end. */
  stamp: string | null;
  /** The size that the file has to exceed to have grown. A torn last line puts it beyond `offset`. */
  size: number;
  offset: number;
  fingerprint: number;
  facts: string;
}

/** What one step through a transcript found. */
export interface Slice {
  digest: Digest;
  bookmark: Bookmark;
  /** It follows the earlier bookmark, rather than starting the file over. */
  continues: boolean;
}

/** Reads on from a bookmark if the file has only grown since, and otherwise from its start. */
export function readSlice(file: TranscriptFile, from: Bookmark | undefined): Slice | 'current' | 'unreadable' {
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(file.path, 'r');
    // The listing may be seconds old by now, and another process's bookmark newer than it.
    const stats = fs.fstatSync(descriptor);
    const { size } = stats;
    if (from?.stamp === stampOf(stats)) return 'current';

    const continues = !!from && from.size < size && from.fingerprint === fingerprintOf(descriptor, stats, from.offset);
    const digest = new Digest(file, continues ? (JSON.parse(from.facts) as Facts) : undefined);
    const { offset, hasMore } = digestLines(descriptor, { start: continues ? from.offset : 0, end: size }, digest);
    const seen = hasMore ? { stamp: null, size: offset } : { stamp: stampOf(stats), size };
    const fingerprint = fingerprintOf(descriptor, stats, offset);
    return { digest, continues, bookmark: { ...seen, offset, fingerprint, facts: JSON.stringify(digest.finish()) } };
  } catch (error) {
    if (error instanceof Error && 'syscall' in error) return 'unreadable';
    throw error;
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

/** The file's identity and both ends of what has been read: they tell a file that grew from a longer replacement. */
function fingerprintOf(descriptor: number, { ino }: fs.Stats, offset: number): number {
  const length = Math.min(offset, FINGERPRINT_BYTES);
  const ends = [0, offset - length].map((start) => readBytes(descriptor, start, length).toString('latin1'));
  return hash([ino, ...ends].join());
}
