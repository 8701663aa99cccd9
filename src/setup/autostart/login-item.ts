import { createHash } from 'node:crypto';
import path from 'node:path';
import { type Environment, hailtreePaths, userHome } from '../../base/paths';

/** Tells Hailtree's login items from files of the same name that it must leave alone. */
export const MARK = 'Written by Hailtree, which removes it again with: hailtree autostart uninstall';

/** What one system needs to start the runner at login. No step starts the runner, or ends one that is running. */
export interface LoginItem {
  kind: 'systemd' | 'launchd' | 'startup-folder';
  file: string;
  content: string;
  /** A link to `file` that turns the item on. */
  link?: string;
  /** What the item runs. */
  launcher: string;
  /** What is worth knowing on this system. */
  note: string;
  /** Refuses if this machine would never run the item. */
  requireSupport?(): Promise<void>;
  afterWriting?(): Promise<void>;
  afterRemoving?(): Promise<void>;
}

/** Each home has a runner, and so an item, of its own. */
export function itemName(env: Environment): string {
  const { home } = hailtreePaths(env);
  if (home === path.join(userHome(env), '.hailtree')) return 'hailtree-runner';
  return `hailtree-runner-${createHash('sha256').update(home).digest('hex').slice(0, 8)}`;
}
