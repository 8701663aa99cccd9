import { HailtreeError } from '../base/errors';
import { resolvePath } from '../base/paths';
import { chosenMachine } from './machine';

/** An empty variable in a script must not stand for the current folder. */
export function folderOf(typed: string): string {
  if (!typed.trim()) throw new HailtreeError('usage', 'The folder is empty. Give a path, or . for this folder.');
  const machine = chosenMachine();
  if (!machine) return resolvePath(typed, process.env);
  if (!/^\.\.?([\\/]|$)/.test(typed)) return typed;
  throw new HailtreeError(
    'usage',
    `Name a folder on ${machine}: by its whole path, or by its path in the home folder there.`,
  );
}
