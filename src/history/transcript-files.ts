import fs from 'node:fs';
import path from 'node:path';
import { statOf } from '../base/small-files';
import { listProjectDirs } from '../claude/find-transcript';

export interface TranscriptFile {
  path: string;
  configDir: string;
  /** The project's folder under `projects/`. */
  folder: string;
  /** The session that the path names. An older subagent file names none: its records do. */
  sessionId: string | null;
  isSubagent: boolean;
  size: number;
  createdMs: number;
  modifiedMs: number;
  stamp: string;
}

const EXTENSION = '.jsonl';

/** Every transcript of a config folder, subagents' included. `sessions-index.json` is often stale, so it is not asked. */
export function listTranscriptFiles(configDir: string): TranscriptFile[] {
  const files: TranscriptFile[] = [];

  function add(file: string, folder: string, sessionId: string | null, isSubagent: boolean): void {
    const stats = statOf(file);
    // Opening anything but a plain file could block for ever.
    if (!stats?.isFile()) return;
    const { size, birthtimeMs: createdMs, mtimeMs: modifiedMs } = stats;
    files.push({
      path: file,
      configDir,
      folder,
      sessionId,
      isSubagent,
      size,
      createdMs,
      modifiedMs,
      stamp: stampOf(stats),
    });
  }

  function addSubagents(parent: string, folder: string, sessionId: string): void {
    for (const entry of entriesOf(parent)) {
      const file = path.join(parent, entry.name);
      if (entry.isDirectory()) addSubagents(file, folder, sessionId);
      else if (entry.name.endsWith(EXTENSION)) add(file, folder, sessionId, true);
    }
  }

  for (const folder of listProjectDirs(configDir)) {
    for (const { name } of entriesOf(folder)) {
      // path.join would take as long as the stat.
      const file = folder + path.sep + name;
      if (!name.endsWith(EXTENSION)) addSubagents(path.join(file, 'subagents'), folder, name);
      else if (name.startsWith('agent-')) add(file, folder, null, true);
      else add(file, folder, name.slice(0, -EXTENSION.length), false);
    }
  }
  return files;
}

/** Changes with every write, also one that keeps the size and puts the modification time back. */
export function stampOf({ ino, size, ctimeMs }: fs.Stats): string {
  // A fraction takes many times longer to print than whole numbers do.
  return `${ino} ${size} ${Math.trunc(ctimeMs / 1e6)} ${Math.trunc((ctimeMs % 1e6) * 1000)}`;
}

function entriesOf(folder: string): fs.Dirent[] {
  try {
    // Most sessions have no subagents, and an exception for each of them is slow.
    return fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : [];
  } catch {
    return [];
  }
}
