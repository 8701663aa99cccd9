import fs from 'node:fs';
import path from 'node:path';
import { errorCode } from './errors';

const MAX_RENAMES = 20;

export function makePrivateFolder(folder: string): void {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
}

interface AtomicOptions {
  /** Waits for the disk, for what has to outlast a power cut. */
  flush?: boolean;
  /** Asked at the last moment. */
  onlyIf?: () => boolean;
}

/** Replaces a file in one step, so that neither a reader nor a crash meets half of it. Returns whether it did. */
export function writeFileAtomic(
  file: string,
  content: string | Uint8Array,
  mode = 0o600,
  { flush = false, onlyIf = () => true }: AtomicOptions = {},
): boolean {
  const draft = path.join(path.dirname(file), `.${path.basename(file)}.${process.pid}.tmp`);
  try {
    fs.writeFileSync(draft, content, { mode, flush });
    fs.chmodSync(draft, mode);
    if (!onlyIf()) return false;
    replaceFile(draft, file);
    return true;
  } finally {
    if (fs.existsSync(draft)) fs.rmSync(draft, { force: true });
  }
}

/** Renames `draft` over `file`. Windows refuses that for as long as a reader or a virus scanner has either open. */
export function replaceFile(draft: string, file: string, platform = process.platform): void {
  for (let attempt = 1; ; attempt++) {
    try {
      return fs.renameSync(draft, file);
    } catch (error) {
      const isInUse = platform === 'win32' && ['EPERM', 'EACCES', 'EBUSY'].includes(errorCode(error) ?? '');
      if (!isInUse || attempt === MAX_RENAMES) throw error;
      pause(attempt * 5);
    }
  }
}

/** Blocks the thread, for the short waits of code that cannot await. */
export function pause(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}
