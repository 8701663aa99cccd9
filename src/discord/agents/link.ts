import type { Agent } from '../../api/agents';
import { errorMessage } from '../../base/errors';
import { abbreviateHome } from '../../base/paths';
import { listRuns, pagesBackward } from '../../client/paging';
import { bareId, machineOf } from '../../conversation/machines';
import { folderName } from '../../sessions/labels';
import { type Bridge, mayShow } from '../bridge';
import type { Post } from '../post';
import { inlineCode } from '../text/markdown';

/** How much of a conversation goes into its file. */
const HISTORY_RUNS = 200;
const HISTORY_PAGES = 20;

/**
 * Gives an agent a channel, unless it has one, and returns its id. A new channel starts with the conversation so far, and
 * shows the runs that end from `since` on.
 */
export async function linkAgent(
  bridge: Bridge,
  name: string,
  { since, isNewConversation = false }: { since?: string; isNewConversation?: boolean } = {},
): Promise<string> {
  const agent = await bridge.runner.call('agent/get', { name });
  const machine = bridge.machines.value.find((each) => each.name === machineOf(name));
  const now = new Date(Date.now() + (machine?.aheadMs ?? 0)).toISOString();
  return bridge.server.link(agent, since ?? now, (channelId) =>
    greet(bridge, agent, channelId, isNewConversation).catch((error: unknown) => {
      bridge.log.warn(`Greeting in a new channel failed: ${errorMessage(error)}`);
    }),
  );
}

/** A name for an agent that continues a session. It has nothing of the session's text. */
export function nameFor(cwd: string | null, sessionId: string): string {
  const words = folderName(cwd ?? '')
    .normalize('NFKD')
    .toLowerCase()
    .replace(/\p{M}/gu, '')
    .match(/[a-z0-9]+/g) ?? ['session'];
  return `${words.join('-').slice(0, 24).replace(/-$/, '')}-${bareId(sessionId).slice(0, 4)}`;
}

export function whereItWorks({ config }: Bridge, { place, cwd }: Agent): string {
  return place === 'workspace' ? 'its own workspace' : inlineCode(abbreviateHome(cwd, config.value.context.env), 200);
}

/**
 * The conversation as Markdown, if there is one. A transcript may hold what was said in a terminal, so unless terminal
 * sessions are shared it is put together from the agent's own runs.
 */
export async function conversationFile(bridge: Bridge, agent: Agent): Promise<Post['file']> {
  const shared =
    mayShow(bridge, 'transcript') && agent.transcript && (await fromTranscript(bridge, agent).catch(() => undefined));
  const { turns, lacksStart } = shared || (await fromRuns(bridge, agent));
  const text = turns.map(([who, said]) => `## ${who}\n\n${said}`).join('\n\n');
  return text
    ? { name: `${bareId(agent.name)}.md`, text: `${text}\n`, lacksStart, whereElse: inHistoryOf(agent.name) }
    : undefined;
}

/** Says where an agent's texts are to be had whole. */
export function inHistoryOf(agent: string): string {
  return `All of it is on ${machineOf(agent) ?? 'the machine'}: in the editor, or with \`hailtree agent history ${bareId(agent)}\`.`;
}

interface History {
  turns: [who: string, said: string][];
  lacksStart: boolean;
}

async function fromTranscript({ runner }: Bridge, { name }: Agent): Promise<History> {
  const turns: History['turns'] = [];
  let lacksStart = false;
  for await (const page of pagesBackward(runner, { agent: name }, HISTORY_PAGES)) {
    for (const event of page.events.reverse()) {
      if ((event.type === 'prompt' || event.type === 'text') && !event.parent) {
        turns.push([event.type === 'prompt' ? 'You' : name, event.text]);
      }
    }
    lacksStart = page.earlier !== null;
  }
  return { turns: turns.reverse(), lacksStart };
}

async function fromRuns({ runner }: Bridge, { name }: Agent): Promise<History> {
  const turns: History['turns'] = [];
  const runs = await listRuns(runner, name, HISTORY_RUNS + 1);
  for (const { runId, endedAt } of runs.slice(-HISTORY_RUNS)) {
    if (!endedAt) continue;
    const { prompt, text, error, origin, continues } = await runner.call('run/get', { runId });
    if (prompt && !continues) turns.push([origin === 'schedule' ? 'A schedule' : 'You', prompt]);
    turns.push([name, text || (error ?? '')]);
  }
  return { turns, lacksStart: runs.length > HISTORY_RUNS };
}

async function greet(bridge: Bridge, agent: Agent, channelId: string, isNewConversation: boolean): Promise<void> {
  const file = isNewConversation ? undefined : await conversationFile(bridge, agent);
  const content = [
    `**${agent.name}** works in ${whereItWorks(bridge, agent)} with the permissions \`${agent.permissions}\`. Write here to talk to it.`,
    file && 'The conversation so far is in the file.',
    `-# /stop · /undo · ${agent.place === 'worktree' ? '/diff · /merge · ' : ''}/model · /schedule · /clear · /compact · /usage · /agent-history`,
  ];
  await bridge.poster.send(channelId, 'greeting', {
    content: content.filter(Boolean).join('\n'),
    file,
    isSilent: true,
  });
}
