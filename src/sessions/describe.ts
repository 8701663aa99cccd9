import type { IndexedTitles } from '../claude/sessions-index';
import { shortText } from '../claude/tail-notes';
import { isBlocked } from '../conversation/state';
import type { Holder } from './discovery';
import type { GitFacts } from './git';
import type { Marks } from './marks';
import { byUrgency } from './order';
import { type LiveSession, localKey, type SessionOrigin, type Subagent } from './session';
import { decideState, DEFAULT_QUIET_MS, type Evidence } from './state';

/** What a scan found about one session. */
export interface Findings {
  holder: Holder;
  evidence: Evidence;
  subagents: Subagent[];
  git?: GitFacts;
  indexed?: IndexedTitles;
}

/** The rows for what a scan found, most urgent first. */
export function describeSessions(found: Findings[], marks: Marks, quietMs = DEFAULT_QUIET_MS): LiveSession[] {
  const keys = new Set<string>();
  const sessions = found
    .toSorted((a, b) => a.holder.process.startedAt - b.holder.process.startedAt)
    .map((findings) => describeSession(findings, marks, quietMs));
  for (const session of sessions) {
    // Nothing keeps two processes from holding one session. The first keeps the key.
    if (keys.has(session.key)) session.key += `/${session.pid}`;
    keys.add(session.key);
  }
  return sessions.sort(byUrgency);
}

function describeSession(findings: Findings, marks: Marks, quietMs: number): LiveSession {
  const { holder, evidence, subagents, git, indexed } = findings;
  const { process, entry, transcript } = holder;
  const tail = transcript?.tail;
  const sessionId = transcript?.sessionId ?? entry?.sessionId ?? null;
  const verdict = decideState({ ...evidence, held: marks.held[sessionId ?? ''] }, Date.now(), quietMs);
  const since = verdict.since === undefined ? null : new Date(verdict.since).toISOString();
  const mark = (kind: Record<string, string>): string | undefined => kind[sessionId ?? ''];
  const agent = mark(marks.agents) ?? null;
  const snoozedAt = mark(marks.snoozed) ?? '';
  const origin = originOf(holder, agent);
  return {
    key: localKey(sessionId ?? `${process.pid}-${process.procStart}`),
    pid: process.pid,
    procStart: process.procStart,
    sessionId,
    title: titleOf(holder, indexed) ?? null,
    state: verdict.state,
    reason: verdict.reason,
    blocked: isBlocked(verdict.reason),
    since,
    limitedUntil: null,
    hint: null,
    source: entry?.status ? 'registry' : 'transcript',
    cwd: holder.cwd ?? null,
    repo: git?.repo ?? null,
    worktree: git?.worktree ?? null,
    branch: (git && git.branch === undefined ? tail?.branch : git?.branch) ?? null,
    preview: verdict.call?.label ?? tail?.text ?? null,
    agent,
    origin,
    jobId: null,
    unread: verdict.isNews === true && origin !== 'headless' && (since ?? '') > (mark(marks.read) ?? ''),
    // An agent's wait is marked by its run's end, which comes a moment after the transcript's last record.
    snoozed: since !== null && (origin === 'agent' ? snoozedAt >= since : snoozedAt === since),
    queuedReplies: marks.replies[sessionId ?? ''] ?? 0,
    configDir: holder.configDir ?? null,
    transcript: transcript?.file ?? null,
    openTool: verdict.call?.label ?? null,
    model: tail?.model ?? null,
    contextTokens: tail?.contextTokens ?? null,
    subagents,
  };
}

function titleOf({ entry, transcript }: Holder, indexed: IndexedTitles | undefined): string | undefined {
  const { head, tail } = transcript ?? {};
  const custom = shortText(entry?.name) ?? tail?.customTitle ?? indexed?.customTitle;
  return custom ?? tail?.generatedTitle ?? indexed?.summary ?? head?.prompt ?? indexed?.firstPrompt ?? head?.command;
}

function originOf({ process, entry, transcript }: Holder, agent: string | null): SessionOrigin {
  const entrypoint = entry?.entrypoint ?? transcript?.tail.entrypoint;
  if (entrypoint === 'claude-vscode') return 'editor';
  const isHeadless = entrypoint
    ? /^(sdk|mcp)|github-action/.test(entrypoint)
    : process.isHeadless || process.hasTerminal === false;
  // An agent's conversation can be lent to a terminal.
  return !isHeadless ? 'terminal' : agent ? 'agent' : 'headless';
}
