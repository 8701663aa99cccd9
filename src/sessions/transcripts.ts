import { closeSync, openSync, type Stats } from 'node:fs';
import path from 'node:path';
import { readingInPlace } from '../base/lines';
import { statOf } from '../base/small-files';
import { expectedTranscript, sessionIdOf } from '../claude/config-dir';
import { findTranscript } from '../claude/find-transcript';
import { type Head, readHead } from '../claude/head';
import type { RegistryEntry } from '../claude/registry';
import { type IndexedTitles, readSessionsIndex, sessionsIndexFile } from '../claude/sessions-index';
import { readTail, type Tail } from '../claude/tail';
import { Memo } from './memo';

/** The two ends of a transcript. What lies between them is never read. */
export interface Transcript {
  file: string;
  sessionId: string;
  stats: Stats;
  head: Head;
  tail: Tail;
}

/** After a longer gap, starting anew from the end is cheaper than catching up. */
const MAX_CATCH_UP_BYTES = 16 * 1024 * 1024;
const SEARCH_AGAIN_MS = 10_000;

/** Reads transcripts, and from one scan to the next only what was appended to them. */
export class TranscriptEnds {
  private readonly known = new Memo<Transcript>();
  private readonly places = new Memo<string>();
  private readonly indexes = new Memo<Map<string, IndexedTitles>>();

  /** Undefined for a file that is gone or cannot be read. */
  async read(file: string, { isSubagent = false } = {}): Promise<Transcript | undefined> {
    const stats = statOf(file);
    if (!stats?.isFile()) return undefined;
    const known = this.known.get(file);
    if (known && stampOf(known.stats) === stampOf(stats)) return known;

    const growth = known?.stats.ino === stats.ino ? stats.size - known.stats.size : 0;
    const earlier = growth > 0 && growth <= MAX_CATCH_UP_BYTES ? known : undefined;
    let descriptor: number | undefined;
    try {
      descriptor = openSync(file, 'r');
      const handle = readingInPlace(descriptor);
      const head = earlier?.head.isFinal ? earlier.head : await readHead(handle, isSubagent ? 0 : stats.size);
      const tail = await readTail(handle, stats.size, { earlier: earlier?.tail, isSubagent });
      return this.known.set(file, { file, sessionId: sessionIdOf(file), stats, head, tail });
    } catch {
      return undefined;
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }

  /** Where a registered session's transcript is, or else where it will appear with the first prompt. */
  locate(configDir: string, { sessionId, cwd, statusUpdatedAt }: RegistryEntry): string | undefined {
    if (!sessionId) return undefined;
    const expected = cwd && expectedTranscript(configDir, cwd, sessionId);
    if (expected && statOf(expected)) return expected;
    // Searching every project is worth repeating only once the session has done something.
    const key = `${configDir} ${sessionId} ${statusUpdatedAt ?? Math.floor(Date.now() / SEARCH_AGAIN_MS)}`;
    return (this.places.get(key) ?? this.places.set(key, findTranscript(configDir, sessionId) ?? '')) || expected;
  }

  /** What `sessions-index.json` says about the session of this transcript. */
  indexedTitles(transcriptFile: string): IndexedTitles | undefined {
    const file = sessionsIndexFile(path.dirname(transcriptFile));
    const stats = statOf(file);
    if (!stats) return undefined;
    const key = `${file} ${stampOf(stats)}`;
    const index = this.indexes.get(key) ?? this.indexes.set(key, readSessionsIndex(file));
    return index.get(sessionIdOf(transcriptFile));
  }

  endScan(): void {
    for (const memo of [this.known, this.places, this.indexes]) memo.endScan();
  }
}

function stampOf({ ino, size, mtimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs}`;
}
