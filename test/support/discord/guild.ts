import { createHmac } from 'node:crypto';
import { BOT_PERMISSION_BITS } from '../../../src/discord-app/application';
import { checkComponents, checkEmbeds, fail, FLAG, INTENT, must, sized } from './rules';

const now = () => new Date().toISOString();

/** One server with its channels, messages and attachments. Every change goes to `dispatch` as a gateway event. */
export function createGuild({ origin, token, limits, portal, dispatch }) {
  let lastId = 0n;
  const newId = () => {
    // real snowflakes: discord.js derives timestamps and rate-limit buckets from them
    const fromClock = BigInt(Date.now() - 1420070400000) << 22n;
    return String((lastId = fromClock > lastId ? fromClock : lastId + 1n));
  };
  const ids = Object.fromEntries(['guild', 'bot', 'botRole', 'owner', 'stranger', 'general'].map((k) => [k, newId()]));
  ids.application = ids.bot;
  const channels = new Map(),
    stored = new Map(),
    blobs = new Map(),
    nonces = new Map(),
    pings = [];

  const user = (id) => ({
    id,
    username: ['bot', 'owner', 'stranger'].find((k) => ids[k] === id) ?? `user${id.slice(-4)}`,
    discriminator: '0',
    global_name: null,
    avatar: null,
    bot: id === ids.bot,
  });
  const member = (id) => ({ user: user(id), roles: id === ids.bot ? [ids.botRole] : [], joined_at: now(), flags: 0 });
  const role = (id, name, permissions, position) => ({
    id,
    name,
    permissions,
    position,
    flags: 0,
    color: 0,
    colors: { primary_color: 0 },
  });
  const botRole = role(ids.botRole, 'bot', String(BOT_PERMISSION_BITS), 1);
  const guild = () => ({
    id: ids.guild,
    name: 'Test guild',
    owner_id: ids.owner,
    unavailable: false,
    joined_at: now(),
    member_count: 3,
    roles: [role(ids.guild, '@everyone', '0', 0), botRole],
    members: [member(ids.bot)],
    emojis: [],
    stickers: [],
    features: [],
    premium_tier: 0,
    channels: [...channels.values()].filter((c) => !c.thread_metadata),
    threads: [...channels.values()].filter((c) => c.thread_metadata?.archived === false),
  });
  const channelOf = (id) => channels.get(id) ?? fail(404, 10003, 'Unknown Channel');
  const messageOf = (channelId, id) => {
    channelOf(channelId);
    const m = stored.get(id);
    return m?.channel_id === channelId && !(m.flags & FLAG.ephemeral) ? m : fail(404, 10008, 'Unknown Message');
  };
  const inChannel = (channelId) => [...stored.values()].filter((m) => m.channel_id === channelId);
  const slug = (name) =>
    name
      .toLowerCase()
      .trim()
      .replace(/\s+/g, '-')
      .replace(/[!-,./:-@[-^`{-~]/g, ''); // approximation

  function addChannel({
    id = newId(),
    type = 0,
    name,
    topic = null,
    parent_id = null,
    permission_overwrites,
    ...rest
  }) {
    sized(name, 'name', 1, 100);
    sized(topic, 'topic', 0, 1024);
    const all = [...channels.values()].filter((c) => !c.thread_metadata);
    if (!rest.thread_metadata) {
      if (all.length >= 500) fail(400, 30013, 'Too many channels');
      must(!parent_id || channels.get(parent_id)?.type === 4, 'parent_id', 'not a category');
      must(!parent_id || all.filter((c) => c.parent_id === parent_id).length < 50, 'parent_id', 'category is full');
    }
    const c = {
      position: all.length,
      ...rest,
      id,
      type,
      guild_id: ids.guild,
      name: type === 0 ? slug(name) : name,
      topic,
      parent_id,
      permission_overwrites: permission_overwrites ?? [],
    };
    channels.set(id, c);
    dispatch(c.thread_metadata ? 'THREAD_CREATE' : 'CHANNEL_CREATE', { ...c, newly_created: true });
    return c;
  }
  function deleteChannel(id) {
    const c = channelOf(id);
    for (const child of channels.values()) {
      if (child.parent_id !== id) continue;
      if (child.thread_metadata) deleteChannel(child.id);
      else child.parent_id = null;
    }
    channels.delete(id);
    inChannel(id).forEach((m) => stored.delete(m.id));
    dispatch(c.thread_metadata ? 'THREAD_DELETE' : 'CHANNEL_DELETE', c);
    return c;
  }

  const sign = (path, ex) =>
    createHmac('sha256', token)
      .update(path + ex)
      .digest('hex');
  function signed(path) {
    const hex = (ms) => Math.floor(ms / 1000).toString(16),
      ex = hex(Date.now() + limits.cdnMs);
    return `${origin}${path}?ex=${ex}&is=${hex(Date.now())}&hm=${sign(path, ex)}`;
  }
  function addAttachment(channelId, { name, data, contentType, ...extra }) {
    const id = newId(),
      bytes = Buffer.from(data);
    const path = `/attachments/${channelId}/${id}/${encodeURIComponent(name).replace(/^\.+$/, '_')}`;
    blobs.set(path, { bytes, contentType });
    return {
      id,
      filename: name,
      size: bytes.length,
      content_type: contentType,
      url: signed(path),
      proxy_url: signed(path),
      ...extra,
    };
  }
  const freshUrls = (m) => ({
    ...m,
    attachments: m.attachments.map((a) => ({ ...a, url: signed(new URL(a.url).pathname) })),
  });
  const blankMessage = (channelId, authorId) => ({
    id: newId(),
    type: 0,
    channel_id: channelId,
    guild_id: ids.guild,
    author: user(authorId),
    content: '',
    timestamp: now(),
    edited_timestamp: null,
    flags: 0,
    tts: false,
    pinned: false,
    mention_everyone: false,
    mentions: [],
    mention_roles: [],
    attachments: [],
    embeds: [],
    components: [],
  });
  function publish(event, m) {
    stored.set(m.id, m);
    if (m.flags & FLAG.ephemeral) return m;
    dispatch(event, { ...m, member: { ...member(m.author.id), user: undefined } }, INTENT.messages);
    return m;
  }
  function deleteMessage(m) {
    stored.delete(m.id);
    dispatch('MESSAGE_DELETE', { id: m.id, channel_id: m.channel_id, guild_id: ids.guild }, INTENT.messages);
  }

  /** Validates a create or edit body and returns the resulting message. Live mentions are appended to `pings`. */
  function applyBody(base, { body, files }, defaultParse = ['users', 'roles', 'everyone']) {
    const m = { ...base };
    if (body.content !== undefined) {
      sized(body.content, 'content', 0, 2000);
      m.content = (body.content ?? '').trim();
    }
    if (body.embeds !== undefined) checkEmbeds((m.embeds = (body.embeds ?? []).map((e) => ({ type: 'rich', ...e }))));
    if (body.components !== undefined) checkComponents((m.components = body.components ?? []));
    // An edit can change only whether embeds are shown.
    const settable = stored.has(m.id) ? FLAG.suppressEmbeds : ~0;
    if (body.flags != null) m.flags = (m.flags & ~settable) | (body.flags & settable);
    m.flags &= ~FLAG.loading;
    if (files.some((f) => f.data.length > limits.fileBytes)) fail(413, 40005, 'Request entity too large');
    const kept = body.attachments
      ? m.attachments.filter((a) => body.attachments.some((k) => k.id === a.id))
      : m.attachments;
    m.attachments = [...kept, ...files.map((f) => addAttachment(m.channel_id, f))];
    if (m.attachments.length > 10) fail(400, 30015, 'Too many attachments');
    if (!m.content && !m.embeds.length && !m.components.length && !m.attachments.length)
      fail(400, 50006, 'Cannot send an empty message');
    if (m.flags & FLAG.suppressEmbeds) m.embeds = []; // the flag hides the bot's own embeds as well
    const allowed = body.allowed_mentions ?? { parse: defaultParse };
    for (const [text, isRole, id] of (body.content ?? '').matchAll(/@everyone|@here|<@!?(&)?(\d+)>/g)) {
      const kind = !id ? 'everyone' : isRole ? 'roles' : 'users';
      if (allowed.parse?.includes(kind) || allowed[kind]?.includes(id)) pings.push({ messageId: m.id, text });
    }
    return m;
  }
  const editMessage = (m, req, parse) =>
    publish('MESSAGE_UPDATE', { ...applyBody(m, req, parse), edited_timestamp: now() });
  const replyFields = (to) => ({
    type: 19,
    referenced_message: to,
    message_reference: { type: 0, message_id: to.id, channel_id: to.channel_id, guild_id: ids.guild },
  });

  function createMessage(req, channelId) {
    const { nonce, enforce_nonce, message_reference: ref } = req.body;
    if (channelOf(channelId).type === 4) fail(400, 50008, 'Not a text channel');
    sized(String(nonce ?? ''), 'nonce', 0, 25);
    const earlier = enforce_nonce && nonces.get(nonce);
    if (earlier && Date.now() - earlier.at < limits.nonceMs) return earlier.message;
    const target = ref && stored.get(ref.message_id);
    must(!ref || target || ref.fail_if_not_exists === false, 'message_reference', 'unknown message');
    const message = applyBody({ ...blankMessage(channelId, ids.bot), nonce, ...(target && replyFields(target)) }, req);
    if (nonce != null) nonces.set(nonce, { at: Date.now(), message });
    return publish('MESSAGE_CREATE', message);
  }
  function listMessages({ query }, channelId) {
    channelOf(channelId);
    const limit = Number(query.get('limit') ?? 50),
      after = query.get('after'),
      before = query.get('before');
    must(limit >= 1 && limit <= 100, 'limit', 'must be 1..100');
    const hits = inChannel(channelId).filter(
      (m) =>
        !(m.flags & FLAG.ephemeral) &&
        (!after || BigInt(m.id) > BigInt(after)) &&
        (!before || BigInt(m.id) < BigInt(before)),
    );
    return (after ? hits.slice(0, limit) : hits.slice(-limit))
      .reverse() // always newest first
      .map((m) => ({ ...freshUrls(portal.messageContentIntent ? m : withoutContent(m)), guild_id: undefined }));
  }
  function react(on, channelId, messageId, name) {
    const m = messageOf(channelId, messageId),
      others = (m.reactions ?? []).filter((r) => r.emoji.name !== name);
    if (on && others.length >= 20) fail(400, 30010, 'Too many reactions');
    const emoji = { id: null, name };
    m.reactions = on ? [...others, { emoji, count: 1, me: true, count_details: { normal: 1, burst: 0 } }] : others;
    dispatch(
      `MESSAGE_REACTION_${on ? 'ADD' : 'REMOVE'}`,
      {
        user_id: ids.bot,
        channel_id: channelId,
        message_id: messageId,
        guild_id: ids.guild,
        emoji,
        type: 0,
        burst: false,
      },
      INTENT.reactions,
    );
  }

  function download(url, res) {
    const blob = blobs.get(url.pathname),
      ex = url.searchParams.get('ex');
    if (!blob || url.searchParams.get('hm') !== sign(url.pathname, ex) || parseInt(ex, 16) * 1000 < Date.now())
      return res.writeHead(404).end();
    return res
      .writeHead(200, {
        'content-type': blob.contentType ?? 'application/octet-stream',
        'content-length': blob.bytes.length,
      })
      .end(blob.bytes);
  }
  const withoutContent = (m) =>
    m.author.id === ids.bot || m.content.includes(`<@${ids.bot}>`)
      ? m
      : { ...m, content: '', embeds: [], attachments: [], components: [], message_snapshots: undefined };

  return {
    ...{ ids, newId, user, member, botRole, guild, pings },
    ...{ channels, channelOf, addChannel, deleteChannel },
    ...{ stored, inChannel, messageOf, blankMessage, replyFields, applyBody, publish, withoutContent },
    ...{ createMessage, editMessage, deleteMessage, listMessages, react, addAttachment, freshUrls, download },
  };
}
