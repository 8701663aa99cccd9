import type { Agent, AgentOptions, Deletion, Effort, Preset, Run } from '../api/agents';
import { abbreviateHome, type Environment } from '../base/paths';
import { formatAge, formatUsd } from '../conversation/labels';

/** What each preset lets an agent do, the default first. */
export const PRESET_DESCRIPTIONS: Record<Preset, string> = {
  ask: 'Asks before it edits a file or runs a command that changes something',
  edit: 'Edits files in its folder freely, and asks before other commands',
  'read-only': 'Reads and searches its folder, and never asks',
  personal: 'Has your own settings, allow rules, MCP servers and memory',
};

/** How hard the model thinks, from least to most. */
export const EFFORTS: Effort[] = ['low', 'medium', 'high', 'xhigh', 'max'];

/** `idle`, `working, 2 queued` */
export function agentStatus(agent: Agent, state: string = agent.state): string {
  return agent.queued > 0 ? `${state}, ${agent.queued} queued` : state;
}

/** Whether a run that Stop has ended is a message from the editor that never started. */
export function wasTakenBack({ origin, startedAt, continues }: Run): boolean {
  return origin === 'editor' && !startedAt && !continues;
}

/** `3h ago` */
export function timeAgo(time: string): string {
  return `${formatAge(Date.now() - Date.parse(time))} ago`;
}

type Fact = [label: string, value: string | null];

const OPTION_FACTS: Record<keyof AgentOptions, (options: AgentOptions) => Fact> = {
  permissions: ({ permissions }) => ['Permissions', permissions],
  model: ({ model }) => ['Model', model ?? 'default'],
  effort: ({ effort }) => ['Effort', effort ?? null],
  bare: ({ bare }) => ['Bare', bare ? 'yes' : null],
  dailyBudgetUsd: ({ dailyBudgetUsd }) => ['Daily budget', dailyBudgetUsd === null ? null : formatUsd(dailyBudgetUsd)],
};

/** All that there is to say of an agent, as labels and values. The values are untrusted text. */
export function agentFacts(agent: Agent, env: Environment, state?: string): [string, string][] {
  const { spentTodayUsd, lastRunAt } = agent;
  const facts: Fact[] = [
    ['State', agentStatus(agent, state)],
    ['Held', agent.heldBecause],
    ['Folder', agent.place === 'workspace' ? null : abbreviateHome(agent.cwd, env)],
    ['Branch', agent.branch],
    ['Workspace', abbreviateHome(agent.workspace, env)],
    ...Object.values(OPTION_FACTS).map((factOf) => factOf(agent)),
    ['Spent today', spentTodayUsd ? formatUsd(spentTodayUsd) : null],
    ['Last run', lastRunAt && timeAgo(lastRunAt)],
    ['Session', agent.sessionId],
  ];
  return facts.filter((fact): fact is [string, string] => fact[1] !== null);
}

/** An amount above zero as people type it: `5`, `0.50`, `$2`. A comma is refused, since `1,500` has two readings. */
export function parseUsd(text: string): number | undefined {
  const amount = Number(/^\s*\$?(\d+\.?\d*|\.\d+)\s*$/.exec(text)?.[1]);
  return amount > 0 && Number.isFinite(amount) ? amount : undefined;
}

/** What a deletion takes and leaves, as plain lines. `isPlan` says that it is still to come. */
export function deletionText({ removed, kept }: Deletion, isPlan = false, bullet = '  '): string {
  const section = (heading: string, lines: string[]): string[] =>
    lines.length > 0 ? [heading, ...lines.map((line) => bullet + line)] : [];
  return [
    ...section(isPlan ? 'This removes:' : 'Removed:', removed),
    ...section(isPlan ? 'It keeps:' : 'Kept:', kept),
  ].join('\n');
}
