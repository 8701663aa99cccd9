// What the header of an agent's panel shows, as plain data.
import type { Agent, Undo } from '../../api/agents';
import { abbreviateHome } from '../../base/paths';
import { machineOf } from '../../conversation/machines';
import { gitFacts } from '../../sessions/git';
import type { Action, Header } from '../../webview/messages';
import { workOf } from './work';

const STATES: Record<Agent['state'], [Header['state'], string]> = {
  idle: ['idle', 'Idle'],
  working: ['working', 'Working'],
  waiting: ['blocked', 'Needs your answer'],
  held: ['finished', 'Held'],
};

interface Known {
  name: string;
  agent: Agent | undefined;
  /** When the running turn began. */
  since: string | null;
  /** Why the panel is not connected. */
  problem: string | undefined;
  undone: Undo | undefined;
}

export function agentHeader({ name, agent, since, problem, undone }: Known): Header {
  const live = problem ? undefined : agent;
  const [state, stateLabel] = stateOf(live);
  const isBusy = live?.state === 'working' || live?.state === 'waiting';
  const actions: Action[] = problem ? ['reconnect'] : ['model', 'effort', 'permissions'];
  if (live && !isBusy && !live.setup) actions.push('undo');
  if (undone?.copies && !machineOf(name)) actions.push('show-copies');
  return {
    title: name,
    state,
    stateLabel,
    since,
    cwd: agent?.cwd ?? null,
    folder: agent ? (agent.place === 'workspace' ? 'Own workspace' : abbreviateHome(agent.cwd, process.env)) : null,
    branch:
      agent && agent.place !== 'workspace'
        ? machineOf(name)
          ? agent.branch
          : (gitFacts(agent.cwd)?.branch ?? null)
        : null,
    model: agent ? (agent.fullModel ?? agent.model ?? 'default') : null,
    effort: agent && (agent.effort ?? 'default'),
    preset: agent?.permissions ?? null,
    work: workOf(live, live?.place === 'worktree' ? (isBusy ? 'busy' : 'offered') : undefined),
    setup: live?.setup ?? undefined,
    undone: undone && undoneText(undone),
    notice: problem ?? (agent?.setup ? null : (agent?.heldBecause ?? null)),
    actions,
  };
}

function stateOf(agent: Agent | undefined): [Header['state'], string] {
  if (agent?.setup) return agent.setup.error === null ? ['working', 'Setting up'] : ['blocked', 'Set-up failed'];
  return (agent && STATES[agent.state]) ?? ['ended', 'Not connected'];
}

function undoneText({ copies, filesProblem }: Undo): string {
  const kept = copies && `What the files held until now is kept in ${abbreviateHome(copies, process.env)}`;
  return ['Undone.', filesProblem, kept].filter(Boolean).join(' ');
}
