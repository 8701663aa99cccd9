import type { Environment } from '../base/paths';
import type { Reason, SessionState } from '../conversation/state';

export type SessionOrigin = 'terminal' | 'editor' | 'agent' | 'headless';

/** A session that a process holds. Times are ISO 8601, and what is unknown is null. */
export interface LiveSession {
  pid: number;
  /** Tells this process from a later one with the same pid. */
  procStart: string | null;
  sessionId: string | null;
  title: string | null;
  state: SessionState;
  reason: Reason | null;
  since: string | null;
  /** `transcript` means that the state was inferred. */
  source: 'registry' | 'transcript';
  cwd: string | null;
  /** The top folder of the main checkout. */
  repo: string | null;
  /** The top folder of a linked worktree. */
  worktree: string | null;
  branch: string | null;
  /** The start of the open tool call, or else of the last assistant text. */
  preview: string | null;
  agent: string | null;
  origin: SessionOrigin;
  unread: boolean;
  /** The user has put it aside until its state next changes. */
  snoozed: boolean;
  configDir: string | null;
  transcript: string | null;
  /** The tool call that is running or waits for an answer, as `Bash: npm test`. */
  openTool: string | null;
  model: string | null;
  contextTokens: number | null;
  subagents: Subagent[];
}

export interface Subagent {
  id: string;
  type: string | null;
  description: string | null;
  preview: string | null;
  transcript: string;
}

export interface SessionOptions {
  /** Gives HAILTREE_HOME and HAILTREE_PROC_ROOT. */
  env: Environment;
  configDirs: string[];
  /** After this long, a finished session and one that only seems to work become idle. */
  quietMs?: number;
}
