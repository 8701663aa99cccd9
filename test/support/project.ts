import fs from 'node:fs';
import path from 'node:path';
import { PROJECT } from '../../scripts/lib/programs.js';

export { findProgram, PROJECT } from '../../scripts/lib/programs.js';

export const DIST = path.join(PROJECT, 'dist');
export const CLI = path.join(DIST, 'cli.js');

/** The pinned Claude Code. HAILTREE_TEST_CLAUDE names another version to run the tests against. */
export const CLAUDE =
  process.env.HAILTREE_TEST_CLAUDE ??
  path.join(PROJECT, 'node_modules', '@anthropic-ai', 'claude-code', 'bin', 'claude.exe');

/** A folder of public test data that lies beside the project and is no part of it, if it is there. */
export function sharedFolder(name: string) {
  const folder = path.resolve(PROJECT, '..', 'shared', name);
  return fs.existsSync(folder) ? folder : undefined;
}
