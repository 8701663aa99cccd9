import { gitList, type GitOptions } from './run';

/** The files below `folder` that git does not ignore, with forward slashes. */
export function unignoredFiles(folder: string, options: GitOptions): Promise<string[]> {
  return gitList(folder, ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], options);
}
