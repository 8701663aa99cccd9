import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import { errorCode } from './errors';

const MAX_RENAMES = 20;

export type TextEncoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** Tells the encodings that editors save: by the byte order mark, or by where the first character has its zero. */
export function detectEncoding(bytes: Uint8Array): TextEncoding {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return 'utf-16be';
  return 'utf-8';
}

/** Decodes a file that a person saved. The result has no byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  const encoding = detectEncoding(bytes);
  // What is not UTF-8 comes from an older Windows editor, as a rule.
  return new TextDecoder(encoding === 'utf-8' && !isUtf8(bytes) ? 'windows-1252' : encoding).decode(bytes);
}

export function makePrivateFolder(folder: string): void {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
}

/** Replaces a file in one step, so that neither a reader nor a crash meets half of it. */
export function writeFileAtomic(file: string, content: string | Uint8Array, mode = 0o600): void {
  const draft = path.join(path.dirname(file), `.${path.basename(file)}.${process.pid}.tmp`);
  try {
    fs.writeFileSync(draft, content, { mode });
    fs.chmodSync(draft, mode);
    replaceFile(draft, file);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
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
