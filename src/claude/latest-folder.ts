import { open } from 'node:fs/promises';
import path from 'node:path';
import { asString, type JsonObject, parseObject } from '../base/json';
import { readLinesBackward } from '../base/lines';
import { isProjectDirOf } from './find-transcript';

/**
 * The folder in which a session goes on, which may be gone. `/cd` and worktrees move a session, and its transcript
 * with it, so the file's place tells them from the shell's `cd`, which changes the records' `cwd` as well.
 */
export async function latestFolder(transcript: string): Promise<string | undefined> {
  const file = await open(transcript);
  try {
    let movedTo: string | undefined;
    let first: string | undefined;
    for await (const { bytes } of readLinesBackward(file, { end: (await file.stat()).size })) {
      const record = parseObject(bytes.toString());
      if (!record || record.isSidechain === true) continue;
      const folder = movedToOf(record) ?? asString(record.cwd);
      if (!folder) continue;
      if (isProjectDirOf(path.dirname(transcript), folder)) return folder;
      movedTo ??= movedToOf(record);
      first = folder;
    }
    // The file is a copy, or its project's folder was renamed.
    return movedTo ?? first;
  } finally {
    await file.close();
  }
}

/** The CLI writes this down at a move, and again now and then. */
export function movedToOf(record: JsonObject): string | undefined {
  return (record.type === 'relocated' && asString(record.relocatedCwd)) || undefined;
}
