import fs from 'node:fs';
import path from 'node:path';
import { errorCode, errorMessage, HailtreeError } from '../../base/errors';
import { makePrivateFolder, writeFileAtomic } from '../../base/files';
import { readBytes } from '../../base/lines';
import { linkOrCopy } from '../../base/link-or-copy';
import { type Environment, hailtreePaths } from '../../base/paths';
import { filesBelow, namesIn, statOf } from '../../base/small-files';
import { projectsDir, sessionIdOf, TRANSCRIPT_EXTENSION, transcriptName } from '../../claude/config-dir';
import { isSubagentFile } from '../../claude/subagent-files';
import { readConfig } from '../../sessions/config';
import { withOpenFile } from '../index/pass';
import type { HistoryOptions } from '../types';
import { Archive, ARCHIVE_FORMAT } from './layout';

const OPENING_BYTES = 512;
/** Older versions wrote the session's id this near to the start of a subagent's file. */
const SESSION_ID_BYTES = 4096;

/** Without a config.json that can be read, it is off. */
export function isArchiveOn(env: Environment): boolean {
  try {
    return readConfig(env).archive;
  } catch {
    return false;
  }
}

/** If the archive is on, gives it what it lacks. A file that fails does not stop the others; then it fails with `archive-failed`. */
export async function keepTranscripts({ env, configDirs }: HistoryOptions): Promise<void> {
  if (!isArchiveOn(env)) return;
  const archive = new Archive(hailtreePaths(env).home);
  archive.checkFormat();
  const failures: unknown[] = [];
  try {
    makePrivateFolder(archive.folder);
    if (!statOf(archive.formatFile)) writeFileAtomic(archive.formatFile, `${ARCHIVE_FORMAT}\n`);
    const removed = new Set(namesIn(archive.removedFolder));
    for (const configDir of configDirs) {
      const [from, to] = [projectsDir(configDir), projectsDir(archive.partOf(configDir))];
      for (const file of namesIn(from).flatMap((slug) => sessionFilesIn(path.join(from, slug), removed))) {
        // Claude Code may sweep or move it meanwhile.
        await keep(file, to + file.slice(from.length)).catch(
          (error) => errorCode(error) === 'ENOENT' || failures.push(error),
        );
      }
      dropMoved(from, to);
    }
  } catch (error) {
    failures.push(error);
  }
  if (failures.length === 0) return;
  const message = `Not all transcripts are archived (${errorMessage(failures[0])}). Make room for ${archive.folder}, or let it be written to.`;
  throw new HailtreeError('archive-failed', message);
}

/** Transcripts, and all in the folder that is named after one: its subagents' files and large tool results. */
function sessionFilesIn(project: string, removed: Set<string>): string[] {
  const names = new Set(namesIn(project));
  return [...names].flatMap((name) => {
    const file = project + path.sep + name;
    if (!name.endsWith(TRANSCRIPT_EXTENSION))
      return names.has(transcriptName(name)) && !removed.has(name) ? filesBelow(file) : [];
    return removed.size > 0 && removed.has(ownerOf(file)) ? [] : file;
  });
}

/** The session that a transcript in a project's folder belongs to. */
export function ownerOf(transcript: string): string {
  if (!isSubagentFile(transcript)) return sessionIdOf(transcript);
  return /"sessionId": ?"([\w-]+)"/.exec(textAt(transcript, 0, SESSION_ID_BYTES))?.[1] ?? '';
}

async function keep(original: string, kept: string): Promise<void> {
  const [source, target] = [statOf(original), statOf(kept)];
  if (!source?.isFile() || (target?.ino === source.ino && target.dev === source.dev)) return;
  // A session that was swept while it was open starts another file under its name, which must not replace what it had.
  const opening = target && original.endsWith(TRANSCRIPT_EXTENSION) ? textAt(kept, 0, OPENING_BYTES) : '';
  if (target && !textAt(original, 0, OPENING_BYTES).startsWith(opening)) {
    const folder = kept.slice(0, -TRANSCRIPT_EXTENSION.length);
    makePrivateFolder(folder);
    fs.renameSync(kept, path.join(folder, `before-${Math.trunc(target.mtimeMs)}.txt`));
  } else if (target && target.dev !== source.dev && hasOnlyGrown(original, kept, target.size)) {
    const start = target.size;
    const { pipeline } = process.getBuiltinModule('node:stream/promises');
    return pipeline(fs.createReadStream(original, { start }), fs.createWriteStream(kept, { flags: 'r+', start }));
  }
  await linkOrCopy(original, kept);
}

/** A copy then needs only what was appended, however large the session is. */
function hasOnlyGrown(original: string, copy: string, size: number): boolean {
  const start = Math.max(0, size - OPENING_BYTES);
  const [now, end] = [textAt(original, start, OPENING_BYTES + 1), textAt(copy, start, OPENING_BYTES)];
  return now.length > end.length && now.startsWith(end);
}

function textAt(file: string, start: number, bytes: number): string {
  return (
    (statOf(file)?.isFile() &&
      withOpenFile(file, (descriptor) => readBytes(descriptor, start, bytes).toString('latin1'))) ||
    ''
  );
}

/** A session that moves to another folder takes its files along, and so is in the archive twice. */
function dropMoved(from: string, to: string): void {
  const slugs = new Map<string, string[]>();
  for (const slug of namesIn(to)) {
    for (const name of namesIn(path.join(to, slug)))
      if (name.endsWith(TRANSCRIPT_EXTENSION)) slugs.set(name, [...(slugs.get(name) ?? []), slug]);
  }
  for (const [name, places] of slugs) {
    const current = places.length > 1 && places.find((slug) => statOf(path.join(from, slug, name)));
    for (const slug of current ? places : []) {
      const [old, moved] = [path.join(to, slug, name), path.join(to, current || '', name)];
      const isLeft = !statOf(path.join(from, slug, name)) && (statOf(old)?.size ?? 0) <= (statOf(moved)?.size ?? 0);
      if (isLeft) fs.rmSync(old, { force: true });
    }
  }
}
