import { createHash } from 'node:crypto';
import os from 'node:os';
import {
  type APIMessage,
  DiscordAPIError,
  Events,
  GatewayDispatchEvents,
  type GatewayMessageCreateDispatchData,
  MessageFlags,
  type RequestData,
  RESTJSONErrorCodes as Code,
  Routes,
} from 'discord.js';
import { Emitter } from '../base/emitter';
import { HailtreeError } from '../base/errors';
import { hailtreePaths } from '../base/paths';
import { truncate } from '../conversation/safe-text';
import { badToken } from '../discord-app/application';
import type { Login } from './bot';
import type { Post } from './post';
import type { Posted } from './records';
import { MESSAGE_LIMIT } from './text/split';
import { whereElse, withUploads } from './uploads';

export const PAGE_SIZE = 100;
/** When a request with a larger file than this times out, the file is taken for the cause. */
const SLOW_FILE_BYTES = 512 * 1024;

/** Every nonce of this installation starts alike, so a message of the bot with another start was sent elsewhere. */
const NONCE_PREFIX = hash(`${os.hostname()} ${hailtreePaths(process.env).home}`, 6);

/** The bot's messages in channels. It uses REST directly, which works the same for messages from before a restart. */
export class Poster {
  private readonly channelLost = new Emitter<string>();
  private readonly accessChanged = new Emitter();
  readonly onDidLoseChannel = this.channelLost.event;
  /** What a missing permission held back is worth another try. */
  readonly onDidChangeAccess = this.accessChanged.event;

  /** Channels that refused the bot. Nothing is sent to them, since Discord bans an address for many refusals. */
  private readonly closed = new Map<string, HailtreeError>();

  constructor(private readonly login: Login) {
    const { client, health } = login;
    for (const event of [
      Events.ChannelUpdate,
      Events.GuildRoleUpdate,
      Events.GuildMemberUpdate,
      Events.ShardReady,
    ] as const) {
      client.on(event, () => this.reopen());
    }
    client.ws.on(GatewayDispatchEvents.MessageCreate, ({ author, nonce }: GatewayMessageCreateDispatchData) => {
      if (author.id === client.user.id && nonce && !String(nonce).startsWith(NONCE_PREFIX)) health.noteSharedToken();
    });
  }

  /** For a few minutes, a repeat with the same `key` gives the first message back, so a retry does not post twice. */
  send(channelId: string, key: string, post: Post): Promise<APIMessage> {
    const once = {
      nonce: NONCE_PREFIX + hash(`${channelId} ${key}`, 19),
      enforce_nonce: true,
      message_reference: post.replyTo && { message_id: post.replyTo, fail_if_not_exists: false },
    };
    return this.write(channelId, post, (each) => {
      const silence = post.isSilent ? MessageFlags.SuppressNotifications : 0;
      return this.rest.post(Routes.channelMessages(channelId), requestOf(each, once, silence));
    });
  }

  /** Undefined if the message was deleted. */
  edit({ channelId, messageId }: Posted, post: Post): Promise<APIMessage | undefined> {
    const route = Routes.channelMessage(channelId, messageId);
    return unlessDeleted(
      this.write(channelId, post, (each) => this.rest.patch(route, requestOf(each, { attachments: [] }))),
    );
  }

  /** Takes a message's buttons away, and adds a last line that says how it ended. With `ifOpen`, only if it has some. */
  async conclude(
    posted: Posted,
    line: string,
    { ifOpen = false, rows }: { ifOpen?: boolean; rows?: Post['rows'] } = {},
  ): Promise<void> {
    const message = await this.fetch(posted);
    if (!message || message.content.endsWith(line) || (ifOpen && !message.components?.length)) return;
    const content = `${truncate(message.content, MESSAGE_LIMIT - line.length - 1)}\n${line}`;
    const route = Routes.channelMessage(posted.channelId, posted.messageId);
    await unlessDeleted(
      this.write(posted.channelId, { content, rows }, (post) => this.rest.patch(route, requestOf(post))),
    );
  }

  async remove({ channelId, messageId }: Posted): Promise<void> {
    await unlessDeleted(this.request(channelId, () => this.rest.delete(Routes.channelMessage(channelId, messageId))));
  }

  fetch({ channelId, messageId }: Posted): Promise<APIMessage | undefined> {
    return unlessDeleted(this.request(channelId, () => this.rest.get(Routes.channelMessage(channelId, messageId))));
  }

  /** The page of messages that follows the id `after`. */
  fetchAfter(channelId: string, after: string): Promise<APIMessage[]> {
    const query = new URLSearchParams({ after, limit: String(PAGE_SIZE) });
    return this.request(channelId, () => this.rest.get(Routes.channelMessages(channelId), { query }));
  }

  /** A refused reaction holds nothing up. */
  async react({ channelId, messageId }: Posted, emoji: string, isOn = true): Promise<void> {
    const route = Routes.channelMessageOwnReaction(channelId, messageId, encodeURIComponent(emoji));
    await (isOn ? this.rest.put(route) : this.rest.delete(route)).catch((error: unknown) => {
      if (!(error instanceof DiscordAPIError)) throw error;
    });
  }

  showTyping(channelId: string): void {
    this.request(channelId, () => this.rest.post(Routes.channelTyping(channelId))).catch(() => undefined);
  }

  /** Tries the closed channels again. */
  reopen(): void {
    if (this.closed.size === 0) return;
    this.closed.clear();
    this.login.health.setProblem('discord-no-access');
    this.accessChanged.fire();
  }

  private get rest(): Login['client']['rest'] {
    return this.login.client.rest;
  }

  /** A message that Discord will never take, as under an AutoMod rule, must not hold up those after it. */
  private async write(channelId: string, post: Post, send: (post: Post) => Promise<unknown>): Promise<APIMessage> {
    try {
      return await this.request(channelId, () => send(post));
    } catch (error) {
      const refusal = refusalOf(error, post);
      if (!refusal) throw error;
      this.login.log.warn(refusal);
      const content = `⚠️ ${refusal} ${whereElse(post.file)}`;
      return this.request(channelId, () => send({ content }));
    }
  }

  private async request<T>(channelId: string, send: () => Promise<unknown>): Promise<T> {
    const refusal = this.closed.get(channelId);
    if (refusal) throw refusal;
    try {
      return (await send()) as T;
    } catch (error) {
      if (!(error instanceof DiscordAPIError)) throw error;
      if (error.status === 401) await this.login.health.giveUp(badToken());
      if (error.code === Code.MissingAccess || error.code === Code.MissingPermissions) throw this.close(channelId);
      if (error.code !== Code.UnknownChannel) throw error;
      this.channelLost.fire(channelId);
      throw new HailtreeError('discord-channel-gone', 'The channel was deleted.');
    }
  }

  private close(channelId: string): HailtreeError {
    const channel = this.login.client.channels.cache.get(channelId);
    const refusal = new HailtreeError(
      'discord-no-access',
      `The bot lacks a permission in ${channel && 'name' in channel ? `#${channel.name}` : 'one of its channels'}. In the channel's settings, let it view the channel, read its history, send messages, embed links and attach files. What it held back then follows.`,
    );
    this.closed.set(channelId, refusal);
    this.login.health.setProblem('discord-no-access', refusal.message);
    return refusal;
  }
}

/** Why a post will not arrive however often it is tried, if that is so. */
function refusalOf(error: unknown, { file }: Post): string | undefined {
  if (error instanceof DiscordAPIError)
    return error.code === Code.UnknownMessage ? undefined : `Discord refused this message (code ${error.code}).`;
  const isTooSlow = error instanceof Error && error.name === 'AbortError';
  return isTooSlow && Buffer.byteLength(file?.text ?? '') > SLOW_FILE_BYTES
    ? 'The upload of a file to Discord took too long.'
    : undefined;
}

/** Discord parses an edit anew, so every request repeats what may be mentioned and that links get no preview. */
function requestOf(post: Post, fields: object = {}, flags = 0): RequestData {
  const { embed, rows = [], file, ping } = post;
  const { content = '', uploads } = withUploads(post);
  return {
    body: {
      content,
      embeds: embed ? [embed] : [],
      components: rows,
      allowed_mentions: { parse: [], users: ping ? [ping] : [] },
      // The flag would hide the bot's own embed too. A message that has one has no text.
      flags: flags | (embed ? 0 : MessageFlags.SuppressEmbeds),
      ...fields,
      ...(file && { attachments: uploads.map(({ name }, id) => ({ id, filename: name })) }),
    },
    files: file && uploads,
  };
}

async function unlessDeleted<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof DiscordAPIError && error.code === Code.UnknownMessage) return undefined;
    throw error;
  }
}

function hash(text: string, length: number): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, length);
}
