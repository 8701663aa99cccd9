// What a person does with the archive.
import fs from 'node:fs';
import path from 'node:path';
import { HailtreeError } from '../../base/errors';
import { makePrivateFolder } from '../../base/files';
import { hailtreePaths } from '../../base/paths';
import { filesBelow, namesIn, statOf } from '../../base/small-files';
import { TRANSCRIPT_EXTENSION } from '../../claude/config-dir';
import { listTranscripts } from '../../claude/find-transcript';
import { oneLine } from '../../conversation/safe-text';
import { readConfig, writeConfig } from '../../sessions/config';
import { withId } from '../../sessions/session-id';
import type { ArchiveStatus, HistoryOptions } from '../types';
import { keepTranscripts, ownerOf } from './keep';
import { storedTranscripts } from './kept';
import { Archive } from './layout';

/** Turning it off keeps what is in it. */
export async function switchArchive(options: HistoryOptions, on: boolean): Promise<ArchiveStatus> {
  if (on) new Archive(hailtreePaths(options.env).home).checkFormat();
  writeConfig(options.env, 'archive', on);
  takeOffer(options);
  return archiveStatus(options);
}

/** Brings it up to date first. */
export async function archiveStatus(options: HistoryOptions): Promise<ArchiveStatus> {
  const { env, configDirs } = options;
  const { home } = hailtreePaths(env);
  const archive = new Archive(home);
  archive.checkFormat();
  await keepTranscripts(options);
  const files = archive.parts.flatMap(filesBelow).flatMap((file) => statOf(file) ?? []);
  const sizeOf = (some: fs.Stats[]): number => some.reduce((sum, { size }) => sum + size, 0);
  const swept = storedTranscripts(home, configDirs).filter((file) => file.isKept && file.configDir && !file.isSubagent);
  return {
    on: readConfig(env).archive,
    folder: archive.folder,
    sessions: sessionsIn(archive).length,
    swept: swept.length,
    bytes: sizeOf(files),
    ownBytes: sizeOf(files.filter(({ nlink }) => nlink === 1)),
  };
}

/** Deletes the archive's files of a session, and never keeps it again. Returns its whole id. */
export function removeFromArchive({ env }: HistoryOptions, typed: string): string {
  const archive = new Archive(hailtreePaths(env).home);
  archive.checkFormat();
  const sessionId = withId(sessionsIn(archive), typed)[0]?.sessionId;
  if (!sessionId) {
    const message = `The archive has no session "${oneLine(typed, 60)}". An agent's own conversations go when it is deleted.`;
    throw new HailtreeError('session-not-found', message);
  }
  makePrivateFolder(archive.removedFolder);
  fs.writeFileSync(path.join(archive.removedFolder, sessionId), '');
  for (const file of archivedFilesOf(archive, sessionId)) fs.rmSync(file, { recursive: true, force: true });
  return sessionId;
}

/** Its transcripts and its folders. */
export function archivedFilesOf(archive: Archive, sessionId: string): string[] {
  return archive.projectDirs.flatMap((project) =>
    namesIn(project)
      .map((name) => path.join(project, name))
      .filter(
        (file) =>
          (file.endsWith(TRANSCRIPT_EXTENSION) ? ownerOf(file) : path.basename(file).split('.')[0]) === sessionId,
      ),
  );
}

/** True only the first time, on whichever surface, and never once the archive has been switched. */
export function takeOffer({ env }: HistoryOptions): boolean {
  const { home } = hailtreePaths(env);
  try {
    makePrivateFolder(home);
    fs.writeFileSync(path.join(home, 'archive-offered'), '', { flag: 'wx' });
    return !readConfig(env).archive;
  } catch {
    return false;
  }
}

function sessionsIn(archive: Archive): { sessionId: string | null }[] {
  return archive.parts.flatMap(listTranscripts).filter(({ isSubagent }) => !isSubagent);
}
