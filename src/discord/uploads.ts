// How a post's file gets to Discord. Whatever is not there in one piece, the message itself says.
import { formatBytes } from '../conversation/labels';
import { LIMITS } from '../conversation/limits';
import { truncate } from '../conversation/safe-text';
import { MESSAGE_LIMIT } from './text/split';

export const MAX_FILE_BYTES = LIMITS.discordFileBytes;
/** A request takes 25 MiB. */
const MAX_PARTS = 3;
const PLAIN_TEXT = 'text/plain; charset=utf-8';

export interface PostFile {
  name: string;
  text: string | Buffer;
  /** Plain text by default. */
  contentType?: string;
  /** A sentence that says where to find what Discord does not get. */
  whereElse?: string;
  /** The text is only the end of something longer. */
  lacksStart?: boolean;
}

export interface Upload {
  name: string;
  /** Always bytes: discord.js would open a string as a path or fetch it as a URL. */
  data: Buffer;
  contentType: string;
}

export function fitsOneFile(text: string | Buffer): boolean {
  return Buffer.byteLength(text) <= MAX_FILE_BYTES;
}

export function whereElse(file: PostFile | undefined): string {
  return file?.whereElse ?? 'All of it can be seen in the editor and the shell.';
}

/** A post's text and files as Discord gets them. */
export function withUploads({ content, file }: { content?: string; file?: PostFile }): {
  content: string | undefined;
  uploads: Upload[];
} {
  if (!file) return { content, uploads: [] };
  const bytes = Buffer.from(file.text);
  const parts = partsOf(bytes);
  const uploads = parts.map((data, index) => ({
    name: parts.length === 1 ? file.name : file.name.replace(/(\.\w+)?$/, `-${index + 1}$1`),
    data,
    contentType: file.contentType ?? PLAIN_TEXT,
  }));
  const note = noteOn(file, bytes.length, parts);
  if (!note) return { content, uploads };
  return { content: `${truncate(content ?? '', MESSAGE_LIMIT - note.length - 1)}\n${note}`, uploads };
}

function partsOf(bytes: Buffer): Buffer[] {
  const parts: Buffer[] = [];
  let rest = bytes;
  do {
    let end = MAX_FILE_BYTES;
    // A character of UTF-8 has up to three further bytes, which stay with their first.
    while (end > MAX_FILE_BYTES - 3 && (rest[end] ?? 0) >> 6 === 0b10) end--;
    parts.push(rest.subarray(0, end));
    rest = rest.subarray(end);
  } while (rest.length > 0 && parts.length < MAX_PARTS);
  return parts;
}

function noteOn(file: PostFile, size: number, parts: Buffer[]): string {
  const sent = parts.reduce((sum, { length }) => sum + length, 0);
  const losses = [
    file.lacksStart && 'The oldest part is left out.',
    sent < size && `This is cut: Discord takes only the first ${formatBytes(sent)} of ${formatBytes(size)}.`,
  ].filter(Boolean);
  if (losses.length > 0) return `⚠️ **${losses.join(' ')}** ${whereElse(file)}`;
  return parts.length > 1 ? `-# The whole text is in these ${parts.length} files, one after the other.` : '';
}
