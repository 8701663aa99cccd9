import type { Stats } from 'node:fs';
import { statOf } from '../base/small-files';
import { type ListedTranscript, listTranscripts } from '../claude/find-transcript';

export interface TranscriptFile extends ListedTranscript {
  configDir: string;
  size: number;
  createdMs: number;
  modifiedMs: number;
  stamp: string;
}

export function listTranscriptFiles(configDir: string): TranscriptFile[] {
  return listTranscripts(configDir).flatMap(({ path, folder, sessionId, isSubagent }) => {
    const stats = statOf(path);
    // Opening anything but a plain file could block for ever.
    if (!stats?.isFile()) return [];
    const { size, birthtimeMs: createdMs, mtimeMs: modifiedMs } = stats;
    return { path, configDir, folder, sessionId, isSubagent, size, createdMs, modifiedMs, stamp: stampOf(stats) };
  });
}

/** Changes with every write, also one that keeps the size and puts the modification time back. */
export function stampOf({ ino, size, ctimeMs }: Stats): string {
  // A fraction takes many times longer to print than whole numbers do.
  return `${ino} ${size} ${Math.trunc(ctimeMs / 1e6)} ${Math.trunc((ctimeMs % 1e6) * 1000)}`;
}
