import type { Stats } from 'node:fs';
import { statOf } from '../../base/small-files';
import { type StoredTranscript, storedTranscripts } from '../archive/kept';
import type { Scope } from '../types';

export interface TranscriptFile extends StoredTranscript {
  size: number;
  createdMs: number;
  modifiedMs: number;
  stamp: string;
}

export function listTranscriptFiles({ home, configDirs }: Scope): TranscriptFile[] {
  return storedTranscripts(home, configDirs).flatMap(({ path, configDir, folder, sessionId, isSubagent, isKept }) => {
    const stats = statOf(path);
    // Opening anything but a plain file could block for ever.
    if (!stats?.isFile()) return [];
    const { size, birthtimeMs: createdMs, mtimeMs: modifiedMs } = stats;
    return {
      path,
      configDir,
      folder,
      sessionId,
      isSubagent,
      isKept,
      size,
      createdMs,
      modifiedMs,
      stamp: stampOf(stats),
    };
  });
}

/** Changes with every write, also one that keeps the size and puts the modification time back. */
export function stampOf({ ino, size, ctimeMs }: Stats): string {
  // A fraction takes many times longer to print than whole numbers do.
  return `${ino} ${size} ${Math.trunc(ctimeMs / 1e6)} ${Math.trunc((ctimeMs % 1e6) * 1000)}`;
}
