import path from 'node:path';
import type { SentFile } from '../../api/agents';
import { errorCode } from '../../base/errors';
import { abbreviateHome } from '../../base/paths';
import { isPrivateName } from '../../claude/private-name';
import { formatBytes } from '../../conversation/labels';
import { revealOnOneLine } from '../../conversation/safe-text';
import type { Bridge } from '../bridge';
import type { Post } from '../post';
import { inlineCode } from '../text/markdown';
import { MAX_FILE_BYTES } from '../uploads';

const NAME_LENGTH = 255;
const PATH_LENGTH = 1200;
/** What Discord shows or plays in the channel. Anything else is a download. */
const CONTENT_TYPES: Record<string, string> = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.webp': 'image/webp',
  '.avif': 'image/avif',
  '.mp4': 'video/mp4',
  '.mov': 'video/quicktime',
  '.webm': 'video/webm',
  '.mp3': 'audio/mpeg',
  '.ogg': 'audio/ogg',
  '.wav': 'audio/wav',
  '.pdf': 'application/pdf',
  '.txt': 'text/plain',
  '.log': 'text/plain',
  '.md': 'text/markdown',
  '.csv': 'text/csv',
  '.json': 'application/json',
};

/** A file that an agent has sent as an attachment, or else why it is not there and where it is. */
export async function sentFilePost(bridge: Bridge, agent: string, sent: SentFile): Promise<Post> {
  const name = revealOnOneLine(path.basename(sent.path));
  const place = revealOnOneLine(abbreviateHome(sent.path, bridge.config.value.context.env));
  const whereElse = `The file is on the machine, at ${inlineCode(place, PATH_LENGTH)}.`;
  // Discord simplifies an attachment's name, so the message has it too.
  const label = `📎 ${inlineCode(name, NAME_LENGTH)} (${formatBytes(sent.bytes)})`;
  const without = (why: string): Post => ({ content: `${label} ${why} ${whereElse}` });

  if (isPrivateName(path.basename(sent.path))) return without('is not sent to Discord, since it may hold secrets.');
  if (sent.bytes > MAX_FILE_BYTES)
    return without(`is too large for Discord, where the limit is ${formatBytes(MAX_FILE_BYTES)}.`);
  const bytes = await copyOf(bridge, agent, sent.id);
  if (!bytes) return without('cannot be attached, since its copy is no longer kept.');
  const contentType = CONTENT_TYPES[path.extname(name).toLowerCase()] ?? 'application/octet-stream';
  return { content: label, file: { name, text: bytes, contentType, whereElse } };
}

async function copyOf({ runner }: Bridge, name: string, id: string): Promise<Buffer | undefined> {
  try {
    const { base64 } = await runner.call('agent/sent-file', { name, id, maxBytes: MAX_FILE_BYTES });
    return base64 === null ? undefined : Buffer.from(base64, 'base64');
  } catch (error) {
    if (errorCode(error) !== 'file-not-found') throw error;
    return undefined;
  }
}
