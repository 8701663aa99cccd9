// Any number of processes may fill the archive at once, so no step here replaces a file by one that has less.
import fs from 'node:fs';
import path from 'node:path';
import { errorCode, errorMessage, HailtreeError } from '../../base/errors';
import { linkOrCopy } from '../../base/link-or-copy';
import { type Environment, hailtreePaths } from '../../base/paths';
import { namesIn, statOf } from '../../base/small-files';
import { projectsDir, TRANSCRIPT_EXTENSION } from '../../claude/config-dir';
import { isSessionFile } from '../../claude/find-transcript';
import { readConfig } from '../../sessions/config';
import type { HistoryOptions } from '../types';
import { holdsAllOf, opensAlike } from './compare';
import { eraseRemoved, sessionFilesIn } from './files';
import { Archive, EARLIER_PART } from './layout';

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
    archive.create(configDirs);
    const removed = new Set(archive.removed);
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
    // One may have been removed meanwhile.
    eraseRemoved(archive);
  } catch (error) {
    failures.push(error);
  }
  if (failures.length === 0) return;
  const message = `Not all transcripts are archived (${errorMessage(failures[0])}). Make room for ${archive.folder}, or let it be written to.`;
  throw new HailtreeError('archive-failed', message);
}

async function keep(original: string, kept: string): Promise<void> {
  const [source, target] = [statOf(original), statOf(kept)];
  if (!source?.isFile() || (target?.ino === source.ino && target.dev === source.dev)) return;
  if (target && isSessionFile(kept) && !opensAlike(original, kept)) {
    // A session that was swept while it was open starts another file under its name.
    fs.renameSync(kept, path.join(fs.mkdtempSync(path.dirname(kept) + EARLIER_PART), path.basename(kept)));
  } else if (target && target.dev !== source.dev && target.size < source.size && holdsAllOf(original, kept)) {
    // A copy needs only what was appended, however large the session is.
    const start = target.size;
    const { pipeline } = process.getBuiltinModule('node:stream/promises');
    return pipeline(fs.createReadStream(original, { start }), fs.createWriteStream(kept, { flags: 'r+', start }));
  }
  await linkOrCopy(original, kept);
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
      const isLeft = slug !== current && !statOf(path.join(from, slug, name));
      if (isLeft && holdsAllOf(moved, old)) fs.rmSync(old, { force: true });
    }
  }
}
