import type { IndexedTitles } from '../claude/sessions-index';
import { shortText } from '../claude/tail-notes';
import type { Holder } from './discovery';
import type { GitFacts } from './git';
import type { Marks } from './marks';
import type { LiveSession, SessionOrigin, Subagent } from './session';
import type { Verdict } from './state';

interface Findings {
  verdict: Verdict;
  subagents: Subagent[];
  git?: GitFacts;
  indexed?: IndexedTitles;
  marks: Marks;
}

/** Puts together what a scan found about one session. */
export function describeSession(holder: Holder, { verdict, subagents, git, indexed, marks }: Findings): LiveSession {
  const { process, entry, transcript } = holder;
  const tail = transcript?.tail;
  const sessionId = transcript?.sessionId ?? entry?.sessionId ?? null;
  const since = verdict.since === undefined ? null : new Date(verdict.since).toISOString();
  const mark = (kind: Record<string, string>): string | undefined => kind[sessionId ?? ''];
  const agent = mark(marks.agents) ?? null;
  const origin = originOf(holder, agent);
  return {
    pid: process.pid,
    procStart: process.procStart,
    sessionId,
    title: titleOf(holder, indexed) ?? null,
    state: verdict.state,
    reason: verdict.reason,
    since,
    source: entry?.status ? 'registry' : 'transcript',
    cwd: holder.cwd ?? null,
    repo: git?.repo ?? null,
    worktree: git?.worktree ?? null,
    branch: (git && git.branch === undefined ? tail?.branch : git?.branch) ?? null,
    preview: verdict.call?.label ?? tail?.text ?? null,
    agent,
    origin,
    unread: verdict.isNews === true && origin !== 'headless' && (since ?? '') > (mark(marks.read) ?? ''),
    snoozed: mark(marks.snoozed) === since,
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
