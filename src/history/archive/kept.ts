// The transcripts that Hailtree holds after Claude Code has swept them: the archive's, and the agents' own.
import fs from 'node:fs';
import path from 'node:path';
import { linkOrCopy } from '../../base/link-or-copy';
import { filesBelow, namesIn, statOf } from '../../base/small-files';
import { expectedTranscript, projectsDir, sessionIdOf, TRANSCRIPT_EXTENSION } from '../../claude/config-dir';
import { findTranscript, type ListedTranscript, listTranscripts } from '../../claude/find-transcript';
import { latestFolder } from '../../claude/latest-folder';
import { Archive } from './layout';

export interface StoredTranscript extends ListedTranscript {
  /** Empty for an agent's kept conversation. */
  configDir: string;
  /** Claude Code no longer has it. */
  isKept: boolean;
}

/** Every transcript once: Claude Code's own file, or else the one that is kept. */
export function storedTranscripts(home: string, configDirs: string[]): StoredTranscript[] {
  const from = (listed: ListedTranscript[], configDir: string, isKept: boolean): StoredTranscript[] =>
    listed.map((file) => Object.assign(file, { configDir, isKept }));
  const originals = configDirs.flatMap((configDir) => from(listTranscripts(configDir), configDir, false));
  const archive = new Archive(home);
  const archived = statOf(archive.folder) && !archive.isNewer ? configDirs : [];
  const kept = [
    ...archived.flatMap((configDir) => from(listTranscripts(archive.partOf(configDir)), configDir, true)),
    ...from(agentsTranscripts(home), '', true),
  ];
  if (kept.length === 0) return originals;
  // A session that has moved to another folder is the same under another slug.
  const nameOf = (file: ListedTranscript): string => file.path.slice(file.folder.length);
  const names = new Set(originals.map(nameOf));
  return [...originals, ...kept.filter((file) => !names.has(nameOf(file)) && names.add(nameOf(file)))];
}

/** Every session that has a transcript, live or past. */
export function storedSessions(
  home: string,
  configDirs: string[],
): { sessionId: string; transcript: string; configDir: string }[] {
  return storedTranscripts(home, configDirs).flatMap(({ sessionId, isSubagent, path: transcript, configDir }) =>
    sessionId && !isSubagent ? { sessionId, transcript, configDir: configDir || (configDirs[0] ?? '') } : [],
  );
}

function agentsTranscripts(home: string): ListedTranscript[] {
  return namesIn(path.join(home, 'agents')).flatMap((agent) => {
    const folder = path.join(home, 'agents', agent, 'transcripts');
    return namesIn(folder)
      .filter((name) => name.endsWith(TRANSCRIPT_EXTENSION))
      .map((name) => ({ path: path.join(folder, name), folder, sessionId: sessionIdOf(name), isSubagent: false }));
  });
}

/** The kept transcript of a session that Claude Code no longer has. */
export function findKept(home: string, configDirs: string[], sessionId: string): StoredTranscript | undefined {
  return storedTranscripts(home, configDirs).find(
    (file) => file.isKept && !file.isSubagent && file.sessionId === sessionId,
  );
}

/** Gives a swept session back to Claude Code, so that it can be resumed. Returns its transcript there, if it has or gets one. */
export async function bringBack(home: string, configDirs: string[], sessionId: string): Promise<string | undefined> {
  for (const configDir of configDirs) {
    const transcript = findTranscript(configDir, sessionId);
    if (transcript) return transcript;
  }
  const kept = findKept(home, configDirs, sessionId);
  if (!kept) return undefined;
  const configDir = kept.configDir || (configDirs[0] ?? '');
  const transcript = kept.configDir
    ? path.join(projectsDir(configDir), path.basename(kept.folder), path.basename(kept.path))
    : expectedTranscript(configDir, (await latestFolder(kept.path)) ?? home, sessionId);
  // The transcript comes last, so that a session is never there without the rest.
  for (const file of [...filesBelow(path.join(kept.folder, sessionId)), kept.path]) {
    // With its old date, Claude Code would sweep it away again.
    fs.utimesSync(file, new Date(), new Date());
    await linkOrCopy(file, path.join(path.dirname(transcript), path.relative(kept.folder, file)));
  }
  return transcript;
}
