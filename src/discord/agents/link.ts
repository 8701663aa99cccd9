import type { Agent, Run } from '../../api/agents';
import { errorMessage } from '../../base/errors';
import { abbreviateHome } from '../../base/paths';
import { readPageBefore } from '../../claude/transcript-events';
import { folderName } from '../../sessions/labels';
import { type Bridge, mayShow } from '../bridge';
import type { Post } from '../post';
import { inlineCode } from '../text/markdown';

/** How much of a conversation goes into its file. */
const HISTORY_RUNS = 200;
const HISTORY_RECORDS = 2000;

/** Gives an agent a channel, unless it has one. A new channel starts with the conversation so far. Returns its id. */
export async function linkAgent(bridge: Bridge, name: string): Promise<string> {
  const agent = await bridge.runner.call('agent/get', { name });
  const { channelId, isNew } = await bridge.server.link(agent);
  if (isNew) {
    await greet(bridge, agent, channelId).catch((error: unknown) => {
      bridge.log.warn(`Greeting in a new channel failed: ${errorMessage(error)}`);
    });
  }
  return channelId;
}

/** A name for an agent that continues a session. It has nothing of the session's text. */
export function nameFor(cwd: string | null, sessionId: string): string {
  const words = folderName(cwd ?? '')
    .normalize('NFKD')
    .toLowerCase()
    .replace(/\p{M}/gu, '')
    .match(/[a-z0-9]+/g) ?? ['session'];
  return `${words.join('-').slice(0, 24).replace(/-$/, '')}-${sessionId.slice(0, 4)}`;
}

export function whereItWorks({ config }: Bridge, { place, cwd }: Agent): string {
  return place === 'workspace' ? 'its own workspace' : inlineCode(abbreviateHome(cwd, config.value.context.env), 200);
}

/**
 * The conversation as Markdown, if there is one. A transcript may hold what was said in a terminal, so unless terminal
 * sessions are shared it is put together from the agent's own runs.
 */
export async function conversationFile(bridge: Bridge, agent: Agent): Promise<Post['file']> {
  const fromRuns = ({ prompt, text, error }: Run): string[] => [
    prompt && `## You\n\n${prompt}`,
    `## ${agent.name}\n\n${text || (error ?? '')}`,
  ];
  const transcript = mayShow(bridge, 'transcript') && agent.transcript;
  const page = transcript
    ? await readPageBefore(transcript, Infinity, HISTORY_RECORDS).catch(() => undefined)
    : undefined;
  const sections = page
    ? page.events.map((event) => {
        if ((event.type !== 'prompt' && event.type !== 'text') || event.parent) return '';
        return `## ${event.type === 'prompt' ? 'You' : agent.name}\n\n${event.text}`;
      })
    : (await bridge.runner.call('run/list', { agent: agent.name, limit: HISTORY_RUNS }))
        .filter((run) => run.endedAt)
        .flatMap(fromRuns);
  const text = sections.filter(Boolean).join('\n\n');
  return text ? { name: `${agent.name}.md`, text: `${text}\n` } : undefined;
}

async function greet(bridge: Bridge, agent: Agent, channelId: string): Promise<void> {
  const file = await conversationFile(bridge, agent);
  const content = [
    `**${agent.name}** works in ${whereItWorks(bridge, agent)} with the permissions \`${agent.permissions}\`. Write here to talk to it.`,
    file && 'The conversation so far is in the file.',
    '-# /stop · /clear · /compact · /usage · /agent-history',
  ];
  await bridge.poster.send(channelId, 'greeting', {
    content: content.filter(Boolean).join('\n'),
    file,
    isSilent: true,
  });
}
