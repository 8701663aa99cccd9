import type { Environment } from '../base/paths';
import { gitList } from './run';

/** The files below `folder` that git does not ignore, with forward slashes. */
export function unignoredFiles(folder: string, env: Environment): Promise<string[]> {
  return gitList(folder, ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { env });
}
