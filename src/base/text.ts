import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { HailtreeError } from './errors';

/** UTF-8, unless a byte order mark names another. */
export function encodingOf(bytes: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' {
  return getBOMEncoding(bytes) ?? 'utf-8';
}

/** Decodes what a person saved as `name`. Fails with `not-utf-8`. */
export function decodeText(bytes: Uint8Array, name: string, { keepMark = false } = {}): string {
  try {
    const text = new TextDecoder(encodingOf(bytes), { fatal: true, ignoreBOM: keepMark }).decode(bytes);
    // UTF-16 without its mark passes for UTF-8 with a zero after each letter.
    if (!text.includes('\0')) return text;
  } catch {
    // Refused below.
  }
  throw new HailtreeError('not-utf-8', `${name} is not text in UTF-8. Save it as UTF-8 and try again.`);
}
