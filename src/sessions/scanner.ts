import path from 'node:path';
import { hailtreePaths } from '../base/paths';
import { projectDirsOf } from '../claude/find-transcript';
import { registryDir } from '../claude/registry';
import { shortText } from '../claude/tail-notes';
import { Discovery, type Holder } from './discovery';
import { type GitFacts, gitFacts } from './git';
import { type Marks, readMarks } from './marks';
import { START_SLACK_MS } from './matching';
import { byUrgency } from './order';
import { processTable } from './processes';
import type { LiveSession, SessionOptions, SessionOrigin } from './session';
import { decideState, DEFAULT_QUIET_MS } from './state';
import { callsThatMayAsk, type RunningSubagent, runningSubagents, subagentsDir } from './subagents';
import { Transcripts } from './transcripts';

export interface Scan {
  /** Most urgent first. */
  sessions: LiveSession[];
  holders: Holder[];
}

/** Looks at the machine's live sessions. It writes nothing, and a later scan reads only what has changed. */
export class Scanner {
  readonly marksFile: string;
  private readonly configDirs: string[];
  private readonly quietMs: number;
  private readonly transcripts = new Transcripts();
  private readonly discovery: Discovery;

  constructor({ env, configDirs, quietMs = DEFAULT_QUIET_MS }: SessionOptions) {
    this.marksFile = hailtreePaths(env).marks;
    this.configDirs = [...new Set(configDirs)];
    this.quietMs = quietMs;
    this.discovery = new Discovery(this.configDirs, processTable(env), this.transcripts);
  }

  /** One scan at a time. */
  async scan(): Promise<Scan> {
    const holders = await this.discovery.find();
    const marks = readMarks(this.marksFile);
    const checkouts = new Map<string, GitFacts | undefined>();
    const sessions: LiveSession[] = [];
    for (const holder of holders) {
      const { cwd } = holder;
      if (cwd && !checkouts.has(cwd)) checkouts.set(cwd, gitFacts(cwd));
      sessions.push(this.describe(holder, await this.subagentsOf(holder), checkouts.get(cwd ?? ''), marks));
    }
    this.transcripts.endScan();
    return { sessions: sessions.sort(byUrgency), holders };
  }

  /** The folders in which a change may alter what this scan found. Not all of them exist. */
  foldersBehind({ holders }: Scan): Set<string> {
    const ofHolders = holders.flatMap(({ file, cwd, entry }) => {
      if (file) return [path.dirname(file), ...(isAtRest(entry?.status) ? [] : [subagentsDir(file)])];
      return cwd ? this.configDirs.flatMap((configDir) => projectDirsOf(configDir, cwd)) : [];
    });
    return new Set([...this.configDirs.map(registryDir), ...ofHolders]);
  }

  private async subagentsOf({ process, entry, transcript }: Holder): Promise<RunningSubagent[]> {
    if (!transcript || isAtRest(entry?.status)) return [];
    const notBefore = Math.max(process.startedAt - START_SLACK_MS, entry?.status ? 0 : Date.now() - this.quietMs);
    return runningSubagents(transcript, notBefore, this.transcripts);
  }

  private describe(holder: Holder, subagents: RunningSubagent[], git: GitFacts | undefined, marks: Marks): LiveSession {
    const { process, entry, transcript } = holder;
    const tail = transcript?.tail;
    const ownCalls = tail?.openCalls ?? [];
    const openCalls = entry?.status === 'waiting' ? callsThatMayAsk(ownCalls, subagents) : ownCalls;
    const evidence = { startedAt: process.startedAt - START_SLACK_MS, entry, tail, openCalls };
    const { state, reason, call, isNews, ...verdict } = decideState(evidence, Date.now(), this.quietMs);
    const since = verdict.since === undefined ? null : new Date(verdict.since).toISOString();
    const sessionId = transcript?.sessionId ?? entry?.sessionId ?? null;
    const mark = (kind: Record<string, string>): string | undefined => kind[sessionId ?? ''];
    const agent = mark(marks.agents) ?? null;
    const origin = originOf(holder, agent);
    return {
      pid: process.pid,
      procStart: process.procStart,
      sessionId,
      title: this.titleOf(holder) ?? null,
      state,
      reason,
      since,
      source: entry?.status ? 'registry' : 'transcript',
      cwd: holder.cwd ?? null,
      repo: git?.repo ?? null,
      worktree: git?.worktree ?? null,
      branch: (git && git.branch === undefined ? tail?.branch : git?.branch) ?? null,
      preview: call?.label ?? tail?.text ?? null,
      agent,
      origin,
      unread: isNews === true && origin !== 'headless' && (since ?? '') > (mark(marks.read) ?? ''),
      snoozed: mark(marks.snoozed) === since,
      configDir: holder.configDir ?? null,
      transcript: transcript?.file ?? null,
      openTool: call?.label ?? null,
      model: tail?.model ?? null,
      contextTokens: tail?.contextTokens ?? null,
      subagents: subagents.map(({ subagent }) => subagent),
    };
  }

  private titleOf({ entry, transcript, file }: Holder): string | undefined {
    const { head, tail } = transcript ?? {};
    const indexed = file ? this.transcripts.indexedTitles(file) : undefined;
    const custom = shortText(entry?.name) ?? tail?.customTitle ?? indexed?.customTitle;
    return custom ?? tail?.generatedTitle ?? indexed?.summary ?? head?.prompt ?? indexed?.firstPrompt ?? head?.command;
  }
}

/** The registry says `busy` for as long as a subagent runs, also one in the background. */
function isAtRest(status: string | undefined): boolean {
  return status === 'idle' || status === 'shell';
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
