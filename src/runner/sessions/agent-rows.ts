// An agent's row says what the runner knows of its last run. A scan cannot see most failures, nor a retired process.
import type { Agent, ListedRun } from '../../api/agents';
import { oneLine } from '../../conversation/safe-text';
import { gitFacts } from '../../sessions/git';
import { markId, type Marks } from '../../sessions/marks';
import { localKey, type Session } from '../../sessions/session';
import { DEFAULT_QUIET_MS } from '../../sessions/state';

export interface AgentNews {
  agent: Agent;
  /** The last run that left something to read. */
  result?: ListedRun;
  /** The last run that paused its schedule. No later result takes its place before it has been read. */
  alarm?: ListedRun;
  /** A run without an answer has ended since, as when it was stopped. */
  isOutdated?: boolean;
}

export function hasResult({ error, status, textStart }: ListedRun): boolean {
  return Boolean(error || (status === 'completed' && textStart));
}

export function withAgents(live: Session[], agents: AgentNews[], marks: Marks, quietMs = DEFAULT_QUIET_MS): Session[] {
  const rows = new Map(live.map((session) => [session.key, session]));
  for (const news of agents) {
    const key = agentKey(news.agent);
    const row = agentRow(rows.get(key), news, marks, quietMs);
    if (row) rows.set(key, row);
  }
  return [...rows.values()];
}

function agentKey({ sessionId, name, createdAt }: Agent): string {
  return localKey(sessionId ?? `${name}-${Date.parse(createdAt)}`);
}

function agentRow(
  live: Session | undefined,
  { agent, result, alarm, isOutdated }: AgentNews,
  marks: Marks,
  quietMs: number,
): Session | undefined {
  // A terminal has the conversation, or the process is at work or shows an ask.
  if (live && (live.origin !== 'agent' || live.state === 'working' || agent.state === 'waiting')) return live;
  if (agent.state === 'working' || agent.state === 'waiting') {
    // The CLI says that it has finished a moment before its run has ended.
    const isAhead = live?.reason === 'finished' || live?.reason === 'error' || live?.unread;
    return live && isAhead ? { ...live, state: 'working', reason: null, blocked: false, unread: false } : live;
  }
  const id = markId({ sessionId: agent.sessionId, key: agentKey(agent) });
  const unseenAlarm =
    alarm && alarm.sessionId === agent.sessionId && (marks.read[id] ?? '') < (alarm.startedAt ?? '')
      ? alarm
      : undefined;
  if (!unseenAlarm && result?.continuedBy && agent.limitedUntil && agent.queued > 0) {
    const waiting = {
      state: 'idle',
      reason: 'limit',
      blocked: false,
      unread: false,
      snoozed: false,
      hint: null,
    } as const;
    const { limitedUntil } = agent;
    return { ...(live ?? retiredRow(agent)), ...waiting, since: result.endedAt, limitedUntil, preview: result.error };
  }
  const run = standstill(agent) ?? unseenAlarm ?? result;
  if (!run?.endedAt || run.sessionId !== agent.sessionId) return live;

  // `hailtree list` dates the same wait by the transcript, so any mark from the run's time is one for its result.
  const unread = (marks.read[id] ?? '') < (run.startedAt ?? '');
  // Reading of a standstill does not end it.
  if (!unread && run === result && (!live || isOutdated)) return live;
  const isQuiet = !run.error && Date.now() - Date.parse(run.endedAt) >= quietMs;
  return {
    ...(live ?? retiredRow(agent)),
    state: isQuiet ? 'idle' : 'needs-input',
    reason: isQuiet ? null : run.error ? 'error' : 'finished',
    blocked: Boolean(run.error),
    since: run.endedAt,
    limitedUntil: null,
    hint: null,
    preview: run.error ? oneLine(run.error) : run.textStart,
    unread,
    snoozed: marks.snoozed[id] === run.endedAt,
  };
}

/** A failed set-up, or a schedule's run that cannot start, holds the agent up as a failed run does. */
function standstill({
  setup,
  stalledSince,
  heldBecause,
  sessionId,
}: Agent): Pick<ListedRun, 'sessionId' | 'startedAt' | 'endedAt' | 'error' | 'textStart'> | undefined {
  const since = setup?.failedAt ?? stalledSince;
  return since
    ? { sessionId, startedAt: since, endedAt: since, error: setup?.error ?? heldBecause, textStart: '' }
    : undefined;
}

type OfResult = 'state' | 'reason' | 'blocked' | 'since' | 'limitedUntil' | 'hint' | 'preview' | 'unread' | 'snoozed';

function retiredRow(agent: Agent): Omit<Session, OfResult> {
  const git = gitFacts(agent.cwd);
  return {
    key: agentKey(agent),
    machine: null,
    pid: null,
    procStart: null,
    sessionId: agent.sessionId,
    formerId: null,
    title: null,
    source: 'registry',
    cwd: agent.cwd,
    repo: git?.repo ?? null,
    worktree: git?.worktree ?? null,
    branch: git?.branch ?? null,
    agent: agent.name,
    origin: 'agent',
    jobId: null,
    queuedReplies: 0,
    configDir: agent.configDir,
    transcript: agent.transcript,
    openTool: null,
    model: agent.model,
    contextTokens: null,
    subagents: [],
  };
}
