import type { APIMessage } from 'discord.js';
import { HailtreeError } from '../../base/errors';
import { readMessage, REPLY_KEY } from '../agents/incoming';
import { linkAgent, nameFor } from '../agents/link';
import { type Bridge, mayShow } from '../bridge';

/** Types a reply to an alert into that alert's terminal session. The runner refuses what the CLI would run. */
export async function replyToAlert(bridge: Bridge, message: APIMessage): Promise<void> {
  const { records, runner, poster } = bridge;
  const { sessionId, text } = await readReply(bridge, message);
  // Nothing can tell afterwards whether a paste was made, so the message counts as read before it is typed.
  const cursor = records.get('cursor', message.channel_id) ?? '0';
  if (BigInt(message.id) > BigInt(cursor)) await records.save(['cursor', message.channel_id, message.id]);
  await runner.call('terminal/reply', { sessionId, text });
  await poster.react({ channelId: message.channel_id, messageId: message.id }, '✅').catch(() => undefined);
}

/** For a session that cannot be typed into: ends it, and gives the reply to an agent with its conversation. */
export async function carryOnAsAgent(bridge: Bridge, message: APIMessage): Promise<string> {
  const { runner, server, sessions } = bridge;
  const { sessionId, text } = await readReply(bridge, message);
  server.requireGuild();
  const cwd = sessions.value?.find((session) => session.sessionId === sessionId)?.cwd ?? null;
  const request = { sessionId, name: nameFor(cwd, sessionId), prompt: text, key: REPLY_KEY + message.id };
  const { agent } = await runner.call('terminal/continue', request);
  const channelId = await linkAgent(bridge, agent.name, agent.createdAt);
  return `The session has ended, and its conversation goes on in <#${channelId}>.`;
}

async function readReply(bridge: Bridge, message: APIMessage): Promise<{ sessionId: string; text: string }> {
  const { records, client } = bridge;
  const repliedTo = message.message_reference?.message_id;
  const [, alert] = records.all('alert').find(([, { messageId }]) => messageId === repliedTo) ?? [];
  if (!alert) throw refusal("To answer a session that is still running, use Discord's Reply on its alert.");
  if (alert.agent)
    throw refusal(`That is the agent ${alert.agent}. Give it a channel with /link-agent, and write there.`);
  requireSharing(bridge);
  const { text, files } = await readMessage(message, client.user.id);
  if (files.length > 0) throw refusal('A terminal session takes only text. Send it again without the file.');
  return { sessionId: alert.session, text };
}

export function requireSharing(bridge: Bridge): void {
  if (mayShow(bridge, 'transcript')) return;
  throw new HailtreeError(
    'discord-not-shared',
    'Terminal sessions are not shared with Discord. Turn on `hailtree.discord.shareSessions`, or add `--share-sessions` to `hailtree serve`.',
  );
}

function refusal(why: string): HailtreeError {
  return new HailtreeError('discord-no-reply', why);
}
