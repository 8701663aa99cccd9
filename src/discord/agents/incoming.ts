import { type APIAttachment, type APIMessage, MessageFlags } from 'discord.js';
import type { Message, Run } from '../../api/agents';
import { HailtreeError } from '../../base/errors';
import { decodeText } from '../../base/text';
import { exceededLimit, LIMITS } from '../../conversation/limits';
import { truncate } from '../../conversation/safe-text';
import { download } from './download';

const KEY_PREFIX = 'discord:';
/** Starts the key of a reply to an alert that went to a new agent. It was written in another channel. */
export const REPLY_KEY = 'reply:';
export const TASK_KEY = 'task:';
export const CATCH_UP_KEY = 'catch-up:';
/** Discord turns a paste that is too long for a message into a file with this name. */
const LONG_PASTE = /^message\.(txt|md)$/;
const QUOTE_LENGTH = 1000;

/** The id of the Discord message that began a run, if one did. */
export function sourceOf({ key }: Run): string | undefined {
  return new RegExp(`^${KEY_PREFIX}(\\d+)$`).exec(key ?? '')?.[1];
}

/** A Discord message as a message for an agent. Its key keeps a second delivery from running it again. */
export async function agentMessage(
  agent: string,
  message: APIMessage,
  botId: string,
  isOwners: boolean,
): Promise<Message> {
  const { text, files } = await readMessage(message, botId);
  const repliedTo = message.referenced_message?.content.replace(/\n-# .*$/, '');
  const context = repliedTo ? `In reply to:\n${quote(truncate(repliedTo, QUOTE_LENGTH))}` : '';
  // What is forwarded was written by somebody else.
  const ownCommands = isOwners && (!message.message_snapshots?.length || message.content.startsWith('/'));
  // A command counts only at the start.
  const parts = ownCommands && text.startsWith('/') ? [text, context] : [context, text];
  const attachments = [];
  for (const file of files)
    attachments.push({ name: file.filename, base64: (await download(file)).toString('base64') });
  return { agent, prompt: parts.filter(Boolean).join('\n\n'), attachments, ownCommands, key: KEY_PREFIX + message.id };
}

/** What a person wrote, pasted or forwarded, and the files that came with it. It refuses what cannot be passed on. */
export async function readMessage(
  message: APIMessage,
  botId: string,
): Promise<{ text: string; files: APIAttachment[] }> {
  const forwarded = message.message_snapshots?.[0]?.message;
  const parts = forwarded ? [message, forwarded] : [message];
  if (parts.some(({ flags = 0 }) => flags & MessageFlags.IsVoiceMessage)) {
    throw unsupported('Claude Code cannot listen to voice messages. Dictate with your keyboard instead.');
  }
  const all = parts.flatMap(({ attachments }) => attachments);
  const pastes = all.filter(({ filename, size }) => LONG_PASTE.test(filename) && size <= LIMITS.promptBytes);
  const files = all.filter((file) => !pastes.includes(file));
  const tooLarge = exceededLimit(
    0,
    files.map(({ filename, size }) => ({ name: filename, bytes: size })),
  );
  if (tooLarge) throw new HailtreeError('too-large', tooLarge);

  const texts = [message.content.replace(new RegExp(`^\\s*<@!?${botId}>\\s*`), '')];
  if (forwarded) {
    const embedded = forwarded.embeds.flatMap(({ title, description }) => [title, description]);
    const body = [forwarded.content, ...embedded].filter(Boolean).join('\n');
    if (body) texts.push(`Forwarded message:\n${quote(body)}`);
  }
  for (const paste of pastes) texts.push(decodeText(await download(paste), paste.filename));
  const text = texts.filter((each) => each.trim()).join('\n\n');
  if (text || files.length > 0) return { text, files };

  if (parts.some(({ sticker_items }) => sticker_items?.length))
    throw unsupported('Stickers cannot be passed on. Send text or a file.');
  throw unsupported('There is nothing in this message that can be passed on. Send text or a file.');
}

function quote(text: string): string {
  return text.replace(/^/gm, '> ');
}

function unsupported(why: string): HailtreeError {
  return new HailtreeError('discord-unsupported', why);
}
