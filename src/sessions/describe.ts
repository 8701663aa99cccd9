import { starterOf } from '../claude/registry';
import type { IndexedTitles } from '../claude/sessions-index';
import { shortText } from '../claude/tail-notes';
import { isBlocked } from '../conversation/state';
import type { Holder } from './holder';
import type { GitFacts } from './git';
import { markId, type Marks } from './marks';
import { byUrgency } from './order';
import { type LiveSession, localKey, type SessionOrigin, type Subagent } from './session';
import { decideState, DEFAULT_QUIET_MS, type Evidence } from './state';
import { hintFor } from './unreadable';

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
  const since = isoTime(verdict.since);
  const key = localKey(sessionId ?? `${process.pid}-${process.procStart}`);
  const mark = (kind: Record<string, string>): string | undefined => kind[markId({ sessionId, key })];
  const agent = mark(marks.agents) ?? null;
  const snoozedAt = mark(marks.snoozed) ?? '';
  const origin = originOf(holder, agent);
  const work = marks.work[sessionId ?? ''];
  return {
    key,
    machine: null,
    pid: process.pid,
    procStart: process.procStart,
    sessionId,
    formerId: holder.formerId ?? null,
    title: titleOf(holder, indexed) ?? null,
    state: verdict.state,
    reason: verdict.reason,
    blocked: isBlocked(verdict.reason) || verdict.isHeldUp === true,
    since,
    limitedUntil: isoTime(verdict.limitedUntil),
    hint: evidence.unreadable && !evidence.isSuspended ? hintFor(evidence.unreadable) : null,
    source: entry?.status ? 'registry' : 'transcript',
    cwd: holder.cwd ?? null,
    repo: git?.repo ?? null,
    worktree: git?.worktree ?? null,
    branch: (git && git.branch === undefined ? tail?.branch : git?.branch) ?? null,
    preview: verdict.call?.label ?? tail?.text ?? null,
    agent,
    origin,
    jobId: entry?.jobId ?? null,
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
    changes: work?.changes ?? null,
    overlaps: work?.overlaps ?? [],
  };
}

function isoTime(time: number | undefined): string | null {
  return time === undefined ? null : new Date(time).toISOString();
}

function titleOf({ process, entry, transcript }: Holder, indexed: IndexedTitles | undefined): string | undefined {
  const { head, tail } = transcript ?? {};
  const custom = shortText(entry?.name ?? process.teammate?.name) ?? tail?.customTitle ?? indexed?.customTitle;
  return custom ?? tail?.generatedTitle ?? indexed?.summary ?? head?.prompt ?? indexed?.firstPrompt ?? head?.command;
}

function originOf({ process, entry, transcript }: Holder, agent: string | null): SessionOrigin {
  const entrypoint = entry?.entrypoint ?? transcript?.tail.entrypoint;
  if (entry?.kind === 'bg') return 'background';
  const isHeadless = process.isHeadless || process.hasTerminal === false;
  const starter = entrypoint ? starterOf(entrypoint) : isHeadless ? 'program' : 'terminal';
  // An agent's conversation can be lent to a terminal.
  return starter !== 'program' ? starter : agent ? 'agent' : 'headless';
}
