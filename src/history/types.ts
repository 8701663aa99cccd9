import type { Environment } from '../base/paths';
import type { Tokens } from '../conversation/events';

export interface HistoryOptions {
  /** Gives HAILTREE_HOME. */
  env: Environment;
  configDirs: string[];
}

/** A transcript that holds a conversation. Times are ISO 8601, and what is unknown is null. */
export interface PastSession {
  /** The file's name. */
  sessionId: string;
  title: string | null;
  cwd: string | null;
  branch: string | null;
  /** The time of the last conversational record. */
  modified: string;
  configDir: string;
  transcript: string;
}

export interface CountedSession extends PastSession {
  /** With its subagents', and without what a fork copied from another session. */
  tokens: Tokens;
  /** The last total that Claude Code wrote down. A fork's includes what was spent before the fork. */
  costUsd: number | null;
}

export interface SearchHit extends PastSession {
  /** One line around the session's last match. */
  snippet: string;
  /** The matching text as it was written. Null when only the title matches. */
  match: string | null;
  /** Where the record with the match starts in the transcript, in bytes. */
  offset: number | null;
}

export interface SessionQuery {
  /** The newest this many. All of them if it is 0 or left out. */
  limit?: number;
  /** Only sessions in one of these folders, or below it. */
  within?: string[];
  /** Only sessions with exactly this `cwd`. */
  cwd?: string | null;
}

export interface Project {
  cwd: string | null;
  sessions: number;
}

export type UsageGrouping = 'day' | 'project' | 'model';

export interface Usage {
  totals: Tokens;
  groups: { key: string; tokens: Tokens }[];
}

/** How far the index has got through the bytes that it has not seen yet. */
export interface Progress {
  done: number;
  total: number;
}
