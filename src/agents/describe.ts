// What clients see of an agent.
import type { Agent, AgentSnapshot } from '../api/agents';
import { workspaceFiles } from '../claude/agent-settings';
import { totalTokens } from '../conversation/labels';
import { promptOf, runEnd } from '../conversation/run-events';
import type { AgentContext } from './context';
import { heldBecause, turnOf } from './life';
import type { AgentParts } from './parts';
import { publicRun } from './records';
import type { Driver } from './runs/driver';

export function describeAgent(
  { agent, life, queue, obstacle, transcripts }: AgentParts,
  { asks, turn }: Driver,
  { store }: AgentContext,
): Omit<Agent, 'lastRunAt'> {
  const { worktree, configDirNamed, heldUntil, reported, ...stored } = agent;
  const { instructions, settings } = workspaceFiles(stored.workspace);
  const reason = heldBecause(life.state, stored.name);
  const isStalled = obstacle.isMet && reason && life.is('held', 'due', 'starting');
  const stalled = isStalled ? queue.runs().find(({ origin }) => origin === 'schedule') : undefined;
  const isWorking = turn || queue.length > 0;
  return {
    ...stored,
    place: worktree ? 'worktree' : stored.cwd === stored.workspace ? 'workspace' : 'folder',
    branch: worktree?.branch ?? null,
    base: worktree?.base ?? null,
    target: worktree?.target ?? null,
    fullModel: reported.model ?? null,
    instructionsFile: instructions,
    settingsFile: settings,
    transcript: transcripts.current() ?? null,
    state: asks.count > 0 ? 'waiting' : reason ? 'held' : isWorking ? 'working' : 'idle',
    heldBecause: reason,
    limitedUntil: life.is('limited') ? heldUntil : null,
    stalledSince: stalled?.createdAt ?? null,
    queued: queue.length,
    spentTodayUsd: reported.subscription ? null : store.spentToday(stored.name),
  };
}

/** A failure is not in the transcript, nor is a message that never got there. `withFailure` is for a reader of that alone. */
export function snapshotOf(
  { agent, life, audience, queue }: AgentParts,
  described: Agent,
  withFailure: boolean,
  { store }: AgentContext,
): AgentSnapshot {
  const { transcript, events } = audience.feed.snapshot();
  const last = withFailure && events.length === 0 ? store.lastStartedRun(agent.name) : undefined;
  if (last?.error && last.sessionId === agent.sessionId)
    events.push(...(totalTokens(last.tokens) === 0 ? promptOf(last) : []), runEnd(publicRun(last)));
  const { window } = agent.reported;
  const running = turnOf(life.state)?.opener;
  return {
    agent: described,
    transcript,
    events: window ? [{ type: 'context', window }, ...events] : events,
    running: running ? publicRun(running) : null,
    queue: queue.runs().map(publicRun),
  };
}
