import * as vscode from 'vscode';
import type { Agent } from '../../api/agents';
import type { Machine } from '../../api/machines';
import { machineOf } from '../../conversation/machines';
import { REASONS } from '../../conversation/state';
import { drivingAgent, type Session } from '../../sessions/session';

export type AgentState = Agent['state'] | 'error' | 'unread' | 'setting up' | 'set-up failed' | 'unreachable';

/** An idle agent is shown with what its row in the Sessions view has for the user. */
export function shownState({ name, state, setup }: Agent, sessions: Session[], machines: Machine[]): AgentState {
  if (machineOf(name) && !machines.some((each) => each.name === machineOf(name) && each.reachable))
    return 'unreachable';
  if (setup) return setup.error ? 'set-up failed' : 'setting up';
  const session = state === 'idle' ? sessions.find((each) => drivingAgent(each) === name) : undefined;
  return session?.reason === 'error' ? 'error' : session?.unread ? 'unread' : state;
}

const ICONS: Record<AgentState, [id: string, colour?: string]> = {
  waiting: ['bell-dot', 'charts.red'],
  error: [REASONS.error.icon, 'charts.red'],
  working: ['play-circle', 'charts.green'],
  'set-up failed': [REASONS.error.icon, 'charts.red'],
  'setting up': ['tools', 'charts.green'],
  held: ['debug-pause', 'charts.blue'],
  unread: [REASONS.finished.icon, 'charts.blue'],
  unreachable: [REASONS.unreachable.icon, 'disabledForeground'],
  idle: ['hubot'],
};

/** A state as an icon whose shape tells it too, in the colours of the Sessions view. */
export function agentIcon(state: AgentState): vscode.ThemeIcon {
  const [id, colour] = ICONS[state];
  return new vscode.ThemeIcon(id, colour ? new vscode.ThemeColor(colour) : undefined);
}
