import { ButtonStyle } from 'discord.js';
import { errorCode, errorMessage, isHailtreeError } from '../../base/errors';
import { deliveryText } from '../../client/reply-labels';
import { machineOf } from '../../conversation/machines';
import { rowOfSession } from '../../sessions/session';
import { REPLY_KEY } from '../agents/incoming';
import { linkAgent, nameFor } from '../agents/link';
import { type Bridge, requireShown } from '../bridge';
import { button, type Post, preview, row } from '../post';
import type { Draft } from '../records';
import { agentIn, withdrawButton } from './buttons';

/** What a button under a draft does with it. */
const WAYS = {
  send: 'Try again',
  queue: 'Queue it',
  now: 'Send now',
  adopt: 'End it and carry on as an agent',
  resume: 'Resume as an agent',
};
export type Way = keyof typeof WAYS;

/** The ways that are left after each refusal. After any other, trying again could send it twice, or would be in vain. */
const WAYS_OUT: Record<string, Way[]> = {
  'session-busy': ['queue', 'now'],
  'session-waiting': ['send'],
  'terminal-unreachable': ['adopt'],
  'session-not-found': ['resume'],
  'terminal-not-in-front': ['queue', 'send'],
  'terminal-not-at-prompt': ['send'],
  'terminal-draft': ['send'],
  'reply-dropped': ['send'],
  'queue-full': ['send'],
  'disk-full': ['send'],
  'machine-unreachable': ['send'],
};

export interface Outcome {
  post: Post;
  /** `typed` says no more than that it has arrived. */
  via?: 'typed' | 'inbox' | 'queued';
}

export function isWay(word: string | undefined): word is Way {
  return word !== undefined && Object.hasOwn(WAYS, word);
}

/** Sends a reply and says what came of it. One that is refused is kept under `id`, with buttons for the ways that are left. */
export async function sendReply(bridge: Bridge, id: string, draft: Draft, way: Way = 'send'): Promise<Outcome> {
  const { records } = bridge;
  try {
    return await attempt(bridge, id, draft, way);
  } catch (error) {
    await records.keep('draft', id, draft);
    if (!isHailtreeError(error)) throw error;
    const ways = way === 'adopt' || way === 'resume' ? [way] : (WAYS_OUT[errorCode(error) ?? ''] ?? []);
    const buttons = [
      ...ways.map((each) => button(WAYS[each], ButtonStyle.Primary, 'reply', each, id)),
      button('Edit', ButtonStyle.Secondary, 'reply', 'write', draft.to, id),
      button('Discard', ButtonStyle.Secondary, 'reply', 'discard', id),
    ];
    const said =
      error.code === 'session-busy'
        ? 'The session is working. Queue your reply for the end of its turn, or send it into the turn now.'
        : errorMessage(error);
    return { post: { content: `⚠️ ${preview(said).text}`, rows: [row(...buttons)] } };
  }
}

async function attempt(bridge: Bridge, id: string, { to, text, ownCommands }: Draft, way: Way): Promise<Outcome> {
  const { runner, server } = bridge;
  const message = { prompt: text, key: REPLY_KEY + id };
  const agent = agentIn(to);
  if (agent) {
    await runner.call('run/send', { agent, ownCommands, ...message });
    const channelId = server.channelOf(agent);
    return { post: { content: `**${agent}** has your message.${channelId ? ` It answers in <#${channelId}>.` : ''}` } };
  }

  requireShown(bridge, 'transcript');
  if (way === 'adopt' || way === 'resume') {
    server.requireGuild();
    const name = nameFor(await folderOf(bridge, to), to);
    const created =
      way === 'adopt'
        ? (await runner.call('terminal/continue', { sessionId: to, name, ...message })).agent
        : await runner.call('agent/create', { name, fromSession: to });
    if (way === 'resume') await runner.call('run/send', { agent: created.name, ...message });
    const channelId = await linkAgent(bridge, created.name, { since: created.createdAt });
    return { post: { content: `The session has ended, and its conversation goes on in <#${channelId}>.` } };
  }
  const delivery = await runner.call('terminal/reply', { sessionId: to, text, when: way === 'send' ? undefined : way });
  const rows = delivery.id ? [row(withdrawButton(delivery.id))] : undefined;
  return { post: { content: deliveryText(delivery), rows }, via: delivery.via };
}

/** Of a live session, or of one that has ended since it was shown. */
export async function folderOf({ runner, sessions }: Bridge, sessionId: string): Promise<string | null> {
  if (machineOf(sessionId)) return rowOfSession(sessions.value ?? [], sessionId)?.cwd ?? null;
  return (await runner.call('session/seen')).find((seen) => seen.sessionId === sessionId)?.cwd ?? null;
}
