import { hailtreePaths } from '../base/paths';
import { statOf } from '../base/small-files';
import { claudeConfigDir } from '../claude/config-dir';
import type * as Added from './added-accounts';

/** The config folders that the command reads: the shell's own, and those that were added. */
export function configDirs(): string[] {
  const own = [claudeConfigDir(process.env)];
  if (!statOf(hailtreePaths(process.env).config)) return own;
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- Only then does `list` pay for the file's parser.
  return (require('./added-accounts') as typeof Added).withAdded(own);
}
