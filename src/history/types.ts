import type { Environment } from '../base/paths';
import type { Tokens } from '../conversation/events';

export interface HistoryOptions {
  /** Gives HAILTREE_HOME. */
  env: Environment;
  configDirs: string[];
}

/** Whose transcripts a reader asks about. */
export interface Scope {
  /** Hailtree's, which holds the kept ones. */
  home: string;
  configDirs: string[];
}

/** A transcript that holds a conversation. Times are ISO 8601, and what is unknown is null. */
export interface PastSession {
  /** The file's name. */
  sessionId: string;
  title: string | null;
  cwd: string | null;
  /** `cwd`, or for a linked worktree the same folder in the repository's main checkout. */
  project: string | null;
  branch: string | null;
  /** The time of the last conversational record. */
  modified: string;
  configDir: string;
  transcript: string;
  /** Claude Code has deleted it, and only Hailtree has it. */
  kept: boolean;
  /** The last total that Claude Code wrote down. A fork's includes what was spent before the fork. */
  costUsd: number | null;
}

export interface CountedSession extends PastSession {
  /** With its subagents', and without what a fork copied from another session. */
  tokens: Tokens;
}

export interface SearchHit extends PastSession {
  /** One line around the session's last match. */
  snippet: string;
  /** The matching text as it was written. Null when only the title matches. */
  match: string | null;
  /** Where the record with the match starts in the transcript, in bytes. */
  offset: number | null;
  /** The file that `offset` is in: the session's transcript, or that of one of its subagents. */
  foundIn: string | null;
}

/** What was said, a command that was run, or the path of a file that was changed. */
export type TermKind = 'text' | 'command' | 'edit';

export interface Term {
  kind: TermKind;
  text: string;
}

export interface SessionQuery {
  /** The newest this many. All of them if it is 0 or left out. */
  limit?: number;
  /** Only sessions in one of these folders, or below it. */
  within?: string[];
  /** The same, and those in worktrees of what is there. */
  belongingTo?: string[];
  /** Only sessions with exactly this `project`. */
  project?: string | null;
  /** Only sessions that were active at this time or later. */
  since?: number;
}

export interface Project {
  folder: string | null;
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
  /** The newest sessions that it has so far. */
  newest: PastSession[];
}

export interface ArchiveStatus {
  on: boolean;
  folder: string;
  sessions: number;
  /** Those of the shown accounts that Claude Code no longer has. */
  swept: number;
  bytes: number;
  /** What it adds to the disk. The rest is shared with Claude Code's files. */
  ownBytes: number;
}
