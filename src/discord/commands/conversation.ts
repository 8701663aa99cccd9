import type { ListedRun } from '../../api/agents';
import { listRuns } from '../../client/paging';
import { counted, formatCount, formatUsd, totalTokens } from '../../conversation/labels';
import { localDay } from '../../history/labels';
import { conversationFile } from '../agents/link';
import { listPosts } from '../post';
import { literal } from '../text/markdown';
import { timeAgo } from '../text/time';
import { agentHere, type Command } from './command';

const RECENT_RUNS = 5;

/** The commands for an agent's own channel. */
export const CONVERSATION_COMMANDS = [
  {
    name: 'stop',
    description: "Stop this channel's agent, and withdraw its queued messages",
    isPublic: true,
    async run(bridge, interaction) {
      const runs = await bridge.runner.call('agent/stop', { name: agentHere(bridge, interaction) });
      const withdrawn = runs.filter(({ startedAt }) => !startedAt).length;
      if (runs.length === 0) return 'Nothing was running.';
      return withdrawn > 0 ? `Stopping. Queued messages withdrawn: ${withdrawn}.` : 'Stopping.';
    },
  },
  {
    name: 'clear',
    description: "Start a new conversation with this channel's agent",
    isPublic: true,
    async run(bridge, interaction) {
      await bridge.runner.call('agent/clear', { name: agentHere(bridge, interaction) });
      return 'The next message starts a new conversation. Instructions and memory stay.';
    },
  },
  {
    name: 'compact',
    description: "Summarise this channel's conversation, to free its context",
    isPublic: true,
    async run(bridge, interaction) {
      await bridge.runner.call('agent/compact', { name: agentHere(bridge, interaction) });
      return 'Compacting the conversation.';
    },
  },
  {
    name: 'agent-history',
    description: "Show the latest runs of this channel's agent, with its conversation as a file",
    async run(bridge, interaction) {
      const agent = await bridge.runner.call('agent/get', { name: agentHere(bridge, interaction) });
      const runs = await listRuns(bridge.runner, agent.name, RECENT_RUNS);
      const lines = runs.map(
        ({ createdAt, promptStart, textStart, error, status, continues }) =>
          `${timeAgo(createdAt)} **${continues ? 'After the usage limit' : literal(promptStart, 60) || 'No prompt'}**\n> ${literal(textStart || (error ?? status), 100)}`,
      );
      return {
        content: lines.join('\n') || 'This agent has had no run yet.',
        file: await conversationFile(bridge, agent),
      };
    },
  },
  {
    name: 'usage',
    description: "Show the runs, tokens and cost of this channel's agent, or of all agents",
    async run({ runner, server }, { channelId }) {
      const here = server.agentOf(channelId);
      const names = here ? [here] : (await runner.call('agent/list')).map(({ name }) => name);
      const lines = [];
      for (const agent of names) {
        const runs = (await listRuns(runner, agent)).filter(({ startedAt }) => startedAt);
        const today = runs.filter(({ startedAt }) => localDay(new Date(startedAt ?? 0)) === localDay(new Date()));
        lines.push(`**${agent}**\nToday: ${totals(today)}\nIn all: ${totals(runs)}`);
      }
      return lines.length > 0 ? listPosts(lines) : 'There is no agent yet.';
    },
  },
] satisfies Command[];

/** On a subscription no run has a cost, and none is shown. */
function totals(runs: ListedRun[]): string {
  const sum = (values: number[]): number => values.reduce((all, value) => all + value, 0);
  const costs = runs.flatMap(({ costUsd }) => costUsd ?? []);
  return [
    counted(runs.length, 'run'),
    `${formatCount(sum(runs.map(({ tokens }) => totalTokens(tokens))))} tokens`,
    ...(costs.length > 0 ? [formatUsd(sum(costs))] : []),
  ].join(' · ');
}
