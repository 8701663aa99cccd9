import fs from 'node:fs';
import path from 'node:path';
import { MAX_SLUG_LENGTH, projectDir, projectsDir, projectSlug } from './config-dir';

/**
 * A session's transcript, if it has one yet. A resumed session stays under the slug of the folder where it began, so
 * `cwd` only says where to look first.
 */
export function findTranscript(configDir: string, sessionId: string, cwd?: string): string | undefined {
  const name = `${sessionId}.jsonl`;
  if (name !== path.basename(name)) return undefined;
  const expected = cwd && path.join(projectDir(configDir, cwd), name);
  if (expected && fs.existsSync(expected)) return expected;
  return listProjectDirs(configDir)
    .map((folder) => path.join(folder, name))
    .find((file) => fs.existsSync(file));
}

/** The folders that may hold transcripts of `cwd`. CLIs differ in how they end a slug that is too long. */
export function projectDirsOf(configDir: string, cwd: string): string[] {
  const slug = projectSlug(cwd);
  if (slug.length <= MAX_SLUG_LENGTH) return [projectDir(configDir, cwd)];
  const start = slug.slice(0, MAX_SLUG_LENGTH);
  return listProjectDirs(configDir).filter((folder) => path.basename(folder).startsWith(start));
}

export function listProjectDirs(configDir: string): string[] {
  const root = projectsDir(configDir);
  try {
    return fs.readdirSync(root).map((slug) => path.join(root, slug));
  } catch {
    return [];
  }
}
