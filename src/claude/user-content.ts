import type { JsonObject } from '../base/json';

const MB = 1024 * 1024;
/** The API takes 5 MB an image and 32 MB a request, counted in base64, and the conversation needs room too. */
const MAX_IMAGE_BYTES = (5 * MB * 3) / 4;
const MAX_BLOCK_BYTES = 15 * MB;

const FILES_HEADING = 'Attached files:';
const FILES_NOTE = new RegExp(`(?:^|\\n\\n)${FILES_HEADING}((?:\\n- .*[\\\\/]\\.inbox[\\\\/].+)+)$`);

/** A message's content. Every file is named; images and PDFs that the API takes are also sent as blocks. */
export async function userContent(
  prompt: string,
  files: string[],
  read: (file: string) => Promise<Buffer>,
): Promise<string | JsonObject[]> {
  if (files.length === 0) return prompt;
  const blocks: JsonObject[] = [];
  let room = MAX_BLOCK_BYTES;
  for (const file of files) {
    const bytes = await read(file);
    const mediaType = mediaTypeOf(bytes);
    const type = mediaType === 'application/pdf' ? 'document' : 'image';
    if (!mediaType || bytes.length > (type === 'image' ? Math.min(room, MAX_IMAGE_BYTES) : room)) continue;
    room -= bytes.length;
    blocks.push({ type, source: { type: 'base64', media_type: mediaType, data: bytes.toString('base64') } });
  }
  const note = [FILES_HEADING, ...files.map((file) => `- ${file}`)].join('\n');
  return [...blocks, { type: 'text', text: prompt.trim() ? `${prompt}\n\n${note}` : note }];
}

/** Takes a prompt from a transcript apart again: what the person wrote, and the files that came with it. */
export function splitAttachments(stored: string): { text: string; attachments: string[] } {
  const match = FILES_NOTE.exec(stored);
  return { text: stored.slice(0, match?.index), attachments: match?.[1]?.split('\n- ').slice(1) ?? [] };
}

/** Goes by content, since the API refuses the whole request over one file that is not what its name says. */
function mediaTypeOf(bytes: Buffer): string | undefined {
  const start = bytes.toString('latin1', 0, 12);
  if (start.startsWith('\x89PNG\r\n\x1a\n')) return 'image/png';
  if (start.startsWith('\xff\xd8\xff')) return 'image/jpeg';
  if (/^GIF8[79]a/.test(start)) return 'image/gif';
  if (/^RIFF.{4}WEBP/s.test(start)) return 'image/webp';
  return start.startsWith('%PDF-') ? 'application/pdf' : undefined;
}
