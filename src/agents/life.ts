// Every state that an agent can be in, and every move between them. The agent has one, and so has its process, since a
// process outlasts a turn and can begin one of its own at any time.
//
// A message's way:  idle → starting → working → idle
//                            ↓  ↑        ↓
//                         held → due   ending
import type { Setup } from '../api/agents';
import { HailtreeError } from '../base/errors';
import { formatTime } from '../claude/turn-failures';
import type { Machine, Transitions } from './machine';
import type { CliProcess } from './process/cli-process';
import type { AgentRecord } from './records';
import type { Waiting } from './runs/queue';
import type { Outcome, Turn } from './runs/turn';

export type AgentState =
  /** Its first message, if it has one, starts when the fleet has room. */
  | { name: 'idle' }
  /** A process is made ready for a message, which is still queued. `reason` held it last time, and may again. */
  | { name: 'starting'; message: Waiting; reason: string | null; isSlow: boolean }
  /** The message could not start, and is tried again after `waitMs`. */
  | { name: 'held'; message: Waiting; reason: string; waitMs: number }
  /** That wait is over. Only starting the message shows whether the reason has gone. */
  | { name: 'due'; message: Waiting; reason: string }
  | { name: 'working'; turn: Turn }
  /** Hailtree has chosen how the turn ends, and the CLI is still to end it, or to go. */
  | { name: 'ending'; turn: Turn; outcome: Outcome }
  /** The account's usage limit is reached. */
  | { name: 'limited'; until: number }
  /** Its worktree's set-up runs, or has failed. */
  | { name: 'unready'; setup: Setup }
  /** The conversation is being cleared, undone or made ready for a terminal, or the work is being merged. */
  | { name: 'changing' }
  /** A terminal may still take up the conversation. */
  | { name: 'lent'; until: number }
  /** Another Claude Code has the conversation, whether it was lent or not. */
  | { name: 'away'; pid: number }
  /** As `ending`, for an agent that takes no more messages. */
  | { name: 'closing'; turn: Turn; outcome: Outcome }
  | { name: 'closed' };

/** With no turn under way, at any time: a turn that nobody prompted, a clear or a loan, and the runner's end. */
const UNBIDDEN = ['working', 'changing', 'closed'] as const;
/** Where an agent goes when it has nothing under way: see `restingState`. */
const RESTING = ['idle', 'limited', 'unready'] as const;

export const AGENT_TRANSITIONS: Transitions<AgentState> = {
  idle: ['starting', ...RESTING, ...UNBIDDEN],
  starting: ['starting', 'held', 'due', 'away', ...RESTING, ...UNBIDDEN],
  held: ['due', ...RESTING, ...UNBIDDEN],
  due: ['starting', 'due', ...RESTING, ...UNBIDDEN],
  working: ['ending', 'closing', ...RESTING],
  ending: ['closing', ...RESTING],
  limited: ['away', ...RESTING, ...UNBIDDEN],
  unready: ['starting', ...RESTING, ...UNBIDDEN],
  changing: ['lent', 'closed', ...RESTING],
  lent: ['lent', 'away', 'changing', 'closed', ...RESTING],
  away: ['away', ...RESTING, ...UNBIDDEN],
  closing: ['closed'],
  closed: [],
};

export type ProcessState =
  | { name: 'none' }
  /** It has not accepted its settings yet. A managed policy can call for another in its place. */
  | { name: 'starting'; cli: CliProcess }
  /** It takes messages, until it has been idle for long. */
  | { name: 'ready'; cli: CliProcess }
  /** It takes no more messages, and stays only for its background tasks. */
  | { name: 'spent'; cli: CliProcess }
  /** Nothing that it says counts. No other starts before it has gone, or two would write to one session. */
  | { name: 'leaving'; cli: CliProcess; gone: Promise<void> };

export const PROCESS_TRANSITIONS: Transitions<ProcessState> = {
  none: ['starting'],
  starting: ['starting', 'ready', 'leaving'],
  ready: ['ready', 'spent', 'leaving'],
  spent: ['spent', 'leaving'],
  leaving: ['none'],
};

export type Life = Machine<AgentState>;

export function restingState({ heldUntil, setup }: AgentRecord, now: Date): AgentState {
  if (setup) return { name: 'unready', setup };
  const until = Date.parse(heldUntil ?? '');
  return until > now.getTime() ? { name: 'limited', until } : { name: 'idle' };
}

export function checkOpen(life: Life, agentName: string): void {
  if (life.is('closing', 'closed'))
    throw new HailtreeError('agent-closing', `${agentName} is being stopped or deleted.`);
}

export function turnOf(state: AgentState): Turn | undefined {
  return 'turn' in state ? state.turn : undefined;
}

/** Why the agent's messages wait. It is kept nowhere but in the state, so it cannot outlast its cause. */
export function heldBecause(state: AgentState, agentName: string): string | null {
  switch (state.name) {
    case 'starting':
      return state.isSlow
        ? 'Claude Code is taking long to start. A hook or an MCP server may hang. Stop ends the wait.'
        : state.reason;
    case 'held':
    case 'due':
      return state.reason;
    case 'limited':
      return `The usage limit is reached. Messages wait until it resets ${formatTime(state.until)}.`;
    case 'unready':
      return state.setup.error ?? 'Its worktree is being set up.';
    case 'lent':
      return 'The conversation is being opened in a terminal.';
    case 'away':
      return openElsewhere(agentName, state.pid);
    case 'idle':
    case 'working':
    case 'ending':
    case 'changing':
    case 'closing':
    case 'closed':
      return null;
  }
}

export function openElsewhere(agentName: string, pid: number): string {
  return `The conversation of ${agentName} is open in another Claude Code (process ${pid}). Exit that one to go on, or fork the agent.`;
}
