import path from 'node:path';
import { statOf } from '../base/small-files';
import { registryDir } from './registry';

/** For a home folder, the config folder in it. */
export function defaultConfigDirIn(folder: string): string | undefined {
  const inner = path.join(folder, '.claude');
  return statOf(inner) && !statOf(registryDir(folder)) ? inner : undefined;
}
