// The archive is data, not cache. Each account's part is laid out as a Claude config folder is, so the same readers serve:
//
//   archive/format                                       the format's number
//   archive/<account>/projects/<slug>/<session>.jsonl    with <session>/ beside it, as Claude Code has them
//   archive/removed/<session>                            an empty file: this session is never kept again
import path from 'node:path';
import { HailtreeError } from '../../base/errors';
import { namesIn, readSmallFile, realPath } from '../../base/small-files';
import { projectsDir } from '../../claude/config-dir';

export const ARCHIVE_FORMAT = 1;

export class Archive {
  readonly folder: string;
  readonly formatFile: string;
  readonly removedFolder: string;

  constructor(home: string) {
    this.folder = path.join(home, 'archive');
    this.formatFile = path.join(this.folder, 'format');
    this.removedFolder = path.join(this.folder, 'removed');
  }

  /** One that a later version has written is neither read nor changed. */
  get isNewer(): boolean {
    return Number(readSmallFile(this.formatFile)) > ARCHIVE_FORMAT;
  }

  checkFormat(): void {
    if (this.isNewer)
      throw new HailtreeError(
        'archive-newer',
        `A later version of Hailtree has written ${this.folder}. Update Hailtree.`,
      );
  }

  /** Stands in for a config folder. */
  partOf(configDir: string): string {
    const real = realPath(configDir);
    const hash = process.getBuiltinModule('node:crypto').createHash('sha256').update(real).digest('hex').slice(0, 8);
    return path.join(this.folder, `${path.basename(real).replace(/\W/g, '')}-${hash}`);
  }

  /** Those of all accounts, also of ones that are shown no more. */
  get parts(): string[] {
    return namesIn(this.folder).flatMap((name) => (name.includes('-') ? path.join(this.folder, name) : []));
  }

  get projectDirs(): string[] {
    return this.parts.map(projectsDir).flatMap((root) => namesIn(root).map((slug) => path.join(root, slug)));
  }
}
