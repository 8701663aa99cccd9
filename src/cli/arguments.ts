import { HailtreeError } from '../base/errors';
import { resolvePath } from '../base/paths';

/** An empty variable in a script must not stand for the current folder. */
export function folderOf(typed: string): string {
  if (!typed.trim()) throw new HailtreeError('usage', 'The folder is empty. Give a path, or . for this folder.');
  return resolvePath(typed, process.env);
}
