// What a person does with the archive.
import fs from 'node:fs';
import path from 'node:path';
import { makePrivateFolder } from '../../base/files';
import { hailtreePaths } from '../../base/paths';
import { filesBelow, statOf } from '../../base/small-files';
import { listTranscripts } from '../../claude/find-transcript';
import { readConfig, writeConfig } from '../../sessions/config';
import { noSession, withId } from '../../sessions/session-id';
import type { ArchiveStatus, HistoryOptions } from '../types';
import { eraseRemoved } from './files';
import { keepTranscripts } from './keep';
import { storedSessions } from './kept';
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
  const files = archive.projectDirs.flatMap(filesBelow).flatMap((file) => statOf(file) ?? []);
  const sizeOf = (some: fs.Stats[]): number => some.reduce((sum, { size }) => sum + size, 0);
  const sessions = idsIn(archive.parts);
  const originals = idsIn(configDirs);
  const shown = new Set(storedSessions(home, configDirs).map(({ sessionId }) => sessionId));
  return {
    on: readConfig(env).archive,
    folder: archive.folder,
    sessions: sessions.size,
    swept: [...sessions].filter((id) => shown.has(id) && !originals.has(id)).length,
    bytes: sizeOf(files),
    ownBytes: sizeOf(files.filter(({ nlink }) => nlink === 1)),
  };
}

/** Deletes the archive's files of a session, if it has any yet, and never keeps it again. Returns its whole id. */
export function removeFromArchive({ env, configDirs }: HistoryOptions, typed: string): string {
  const { home } = hailtreePaths(env);
  const archive = new Archive(home);
  archive.checkFormat();
  const known = [...archive.parts.flatMap(listTranscripts), ...storedSessions(home, configDirs)];
  const sessionId = withId(known, typed)[0]?.sessionId;
  if (!sessionId) throw noSession(typed);
  archive.markRemoved(sessionId);
  eraseRemoved(archive);
  return sessionId;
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

function idsIn(configDirs: string[]): Set<string> {
  const files = configDirs.flatMap(listTranscripts);
  return new Set(files.flatMap(({ sessionId, isSubagent }) => (sessionId && !isSubagent ? sessionId : [])));
}
