import fs from 'node:fs';
import path from 'node:path';
import type { Disposable } from '../base/disposable';
import { statOf } from '../base/small-files';

/** Watches a changing set of folders, including ones that do not exist yet. */
export class FolderWatcher implements Disposable {
  /** False while some folder cannot be watched, as when the system has run out of watches. */
  isComplete = true;
  private readonly watchers = new Map<string, fs.FSWatcher>();

  constructor(private readonly onChange: () => void) {}

  /** Watches these folders, and these single files, from now on. True if that is more than before. */
  update(folders: Iterable<string>, files: string[]): boolean {
    const targets = [
      ...Array.from(folders, (folder) => targetOf(folder)),
      ...files.map((file) => targetOf(path.dirname(file), path.basename(file))),
    ];
    const wanted = new Map(targets.flatMap((target) => (target ? [[target.key, target]] : [])));
    for (const key of this.watchers.keys()) if (!wanted.has(key)) this.close(key);

    const added = [...wanted.values()].filter(({ key }) => !this.watchers.has(key)).map((target) => this.open(target));
    this.isComplete = !added.includes(false);
    return added.includes(true);
  }

  dispose(): void {
    for (const key of this.watchers.keys()) this.close(key);
  }

  private open({ key, folder, name }: Target): boolean {
    try {
      // Watching a Windows short name, such as RUNNER~1, can abort the process.
      const watcher = fs.watch(process.platform === 'win32' ? fs.realpathSync.native(folder) : folder, (_, changed) => {
        // The folder itself has gone. A new one may get its inode, and with it its key.
        if (changed === path.basename(folder)) this.close(key);
        if (!name || !changed || changed === name) this.onChange();
      });
      this.watchers.set(
        key,
        watcher.on('error', () => this.close(key)),
      );
      return true;
    } catch {
      return false;
    }
  }

  private close(key: string): void {
    this.watchers.get(key)?.close();
    this.watchers.delete(key);
  }
}

interface Target {
  key: string;
  folder: string;
  /** The one name in the folder that matters. */
  name?: string;
}

/** For a missing folder, the nearest one above it is watched until the next step down appears. */
function targetOf(folder: string, name?: string): Target | undefined {
  const stats = statOf(folder);
  if (stats) return { key: `${stats.ino} ${folder} ${name ?? ''}`, folder, name };
  const parent = path.dirname(folder);
  return parent === folder ? undefined : targetOf(parent, path.basename(folder));
}
