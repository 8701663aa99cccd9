import path from 'node:path';
import { statOf } from '../base/small-files';
import { projectsDir } from './config-dir';
import { registryDir } from './registry';

/** For a home folder, the config folder in it. */
export function defaultConfigDirIn(folder: string): string | undefined {
  const inner = path.join(folder, '.claude');
  return !statOf(registryDir(folder)) && (statOf(registryDir(inner)) ?? statOf(projectsDir(inner))) ? inner : undefined;
}
