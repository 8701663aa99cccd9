// The transcripts that Hailtree holds after Claude Code has swept them: the archive's, and the agents' own.
import fs from 'node:fs';
import path from 'node:path';
import { linkOrCopy } from '../../base/link-or-copy';
import { filesBelow, namesIn, statOf } from '../../base/small-files';
import { expectedTranscript, projectsDir, sessionIdOf, TRANSCRIPT_EXTENSION } from '../../claude/config-dir';
import { findTranscriptAmong, type ListedTranscript, listTranscripts } from '../../claude/find-transcript';
import { latestFolder } from '../../claude/latest-folder';
import { hasPrompt } from '../../claude/user-records';
import { holdsAllOf } from './compare';
import { Archive, EARLIER_PART } from './layout';

export interface StoredTranscript extends ListedTranscript {
  /** Empty for an agent's kept conversation, and for one whose config folder is gone. */
  configDir: string;
  /** Claude Code no longer has it. */
  isKept: boolean;
}

/** Claude Code's own files, and the kept ones that have anything more. */
export function storedTranscripts(home: string, configDirs: string[]): StoredTranscript[] {
  const originals = configDirs.flatMap((configDir) => stored(listTranscripts(configDir), configDir, false));
  const kept = [...archived(new Archive(home), configDirs), ...stored(agentsTranscripts(home), '', true)];
  if (kept.length === 0) return originals;
  const byName = new Map<string, StoredTranscript[]>();
  for (const file of [...originals, ...kept]) {
    // A session that has moved to another folder is the same under another slug.
    const name = file.path.slice(file.folder.length);
    const namesakes = byName.get(name) ?? [];
    if (file.isKept && namesakes.some((other) => holdsAllOf(other.path, file.path))) continue;
    byName.set(name, [...namesakes.filter((other) => !other.isKept || !holdsAllOf(file.path, other.path)), file]);
  }
  return [...byName.values()].flat();
}

function archived(archive: Archive, configDirs: string[]): StoredTranscript[] {
  if (!statOf(archive.folder) || archive.isNewer) return [];
  const accounts = new Map(archive.strayParts.map((part) => [part, '']));
  for (const configDir of configDirs) accounts.set(archive.partOf(configDir), configDir);
  return [...accounts].flatMap(([part, configDir]) => stored(listTranscripts(part), configDir, true));
}

function stored(listed: ListedTranscript[], configDir: string, isKept: boolean): StoredTranscript[] {
  return listed.map((file) => Object.assign(file, { configDir, isKept }));
}

/** Every session that has a transcript, live or past. */
export function storedSessions(home: string, configDirs: string[]): { sessionId: string; transcript: string }[] {
  return storedTranscripts(home, configDirs).flatMap(({ sessionId, isSubagent, path: transcript }) =>
    sessionId && !isSubagent ? { sessionId, transcript } : [],
  );
}

export function agentsTranscripts(home: string): (ListedTranscript & { agent: string })[] {
  return namesIn(path.join(home, 'agents')).flatMap((agent) => {
    const folder = path.join(home, 'agents', agent, 'transcripts');
    return namesIn(folder)
      .filter((name) => name.endsWith(TRANSCRIPT_EXTENSION))
      .map((name) => ({
        path: path.join(folder, name),
        folder,
        sessionId: sessionIdOf(name),
        isSubagent: false,
        agent,
      }));
  });
}

/** The kept transcripts of a session, the last written first. As a rule there is one, once Claude Code has swept its own. */
export function findKept(home: string, configDirs: string[], sessionId: string): StoredTranscript[] {
  const writtenAt = (file: StoredTranscript): number => statOf(file.path)?.mtimeMs ?? 0;
  return storedTranscripts(home, configDirs)
    .filter((file) => file.isKept && !file.isSubagent && file.sessionId === sessionId)
    .sort((a, b) => writtenAt(b) - writtenAt(a));
}

/** Gives a swept session back to Claude Code, so that it can be resumed. Returns its transcript there, if it has or gets one. */
export async function bringBack(home: string, configDirs: string[], sessionId: string): Promise<string | undefined> {
  const original = findTranscriptAmong(configDirs, sessionId);
  // A session that was swept while it was open leaves a file with no conversation when it ends.
  if (original && (await hasPrompt(original))) return original;
  for (const kept of findKept(home, configDirs, sessionId)) {
    if (!(await hasPrompt(kept.path))) continue;
    const slug = path.basename(kept.folder).split(EARLIER_PART)[0] ?? '';
    const folder = path.join(path.dirname(kept.folder), slug);
    const transcript =
      original ??
      (kept.configDir
        ? path.join(projectsDir(kept.configDir), slug, path.basename(kept.path))
        : expectedTranscript(configDirs[0] ?? '', (await latestFolder(kept.path)) ?? home, sessionId));
    for (const file of filesBelow(path.join(folder, sessionId)))
      await putBack(file, path.join(path.dirname(transcript), path.relative(folder, file)));
    // The transcript comes last, so that a session is never there without the rest.
    await putBack(kept.path, transcript);
    return transcript;
  }
  return original;
}

async function putBack(kept: string, original: string): Promise<void> {
  // With its old date, Claude Code would sweep it away again.
  fs.utimesSync(kept, new Date(), new Date());
  await linkOrCopy(kept, original);
}
