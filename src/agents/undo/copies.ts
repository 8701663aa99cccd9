import fs from 'node:fs';
import path from 'node:path';
import { makePrivateFolder } from '../../base/files';
import { isInside } from '../../base/paths';
import { statOf } from '../../base/small-files';

/** What one undo replaces. All of it is kept, since a hand edit between two of the agent's own cannot be told from them. */
export class Copies {
  /** Each file's copy, or null for one that did not exist. */
  private readonly kept = new Map<string, string | null>();
  private readonly place: string;

  constructor(
    root: string,
    private readonly cwd: string,
    now: Date,
  ) {
    this.place = path.join(root, now.toISOString().replace(/[:.]/g, '-'));
  }

  /** Null while it holds nothing. */
  get folder(): string | null {
    return [...this.kept.values()].some(Boolean) ? this.place : null;
  }

  async keep(files: string[]): Promise<void> {
    for (const file of files) {
      const copy = statOf(file)?.isFile() ? this.placeOf(file) : null;
      if (copy) {
        makePrivateFolder(path.dirname(copy));
        await fs.promises.cp(file, copy, { dereference: true, preserveTimestamps: true });
      }
      this.kept.set(file, copy);
    }
  }

  /** Makes these files as they were when they were kept, after which their copies are of no use. */
  async putBack(files: string[]): Promise<void> {
    for (const file of files.filter((each) => this.kept.has(each))) {
      const copy = this.kept.get(file);
      if (copy) await fs.promises.copyFile(copy, file);
      const spare = copy ?? file;
      if (fs.lstatSync(spare, { throwIfNoEntry: false })?.isFile()) await fs.promises.rm(spare);
      this.kept.delete(file);
    }
    if (!this.folder) await fs.promises.rm(this.place, { recursive: true, force: true });
  }

  private placeOf(file: string): string {
    const outside = path.join('.elsewhere', file.replace(/^([A-Za-z]):/, '$1'));
    return path.join(this.place, isInside(file, this.cwd) ? path.relative(this.cwd, file) : outside);
  }
}
