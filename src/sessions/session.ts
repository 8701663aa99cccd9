import type { Environment } from '../base/paths';
import { idOn, THIS_MACHINE } from '../conversation/machines';
import type { Reason, SessionState } from '../conversation/state';

export type SessionOrigin = 'terminal' | 'editor' | 'desktop' | 'background' | 'agent' | 'headless';

/** A row of the Sessions view. Times are ISO 8601, and what is unknown is null. */
export interface Session {
  /** Names it among the sessions of all machines, also after it was resumed in another process. */
  key: string;
  /** Null for this one. The ids, paths and pid of another machine's row are that machine's: see conversation/machines.ts. */
  machine: string | null;
  /** Null for an agent's unread result, whose process has been retired. */
  pid: number | null;
  /** Tells this process from a later one with the same pid. */
  procStart: string | null;
  sessionId: string | null;
  /** The id that it had before it was sent to the background. */
  formerId: string | null;
  title: string | null;
  state: SessionState;
  reason: Reason | null;
  /** Its work is held up until a person acts. It stays so while it is snoozed: see `callsForAttention`. */
  blocked: boolean;
  since: string | null;
  /** With the reason `limit`, when it goes on by itself. */
  limitedUntil: string | null;
  /** One sentence on a session that Hailtree cannot read. It is shown on phones too, so it names no shell flag. */
  hint: string | null;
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
  /** What Claude Code's daemon calls a background session. */
  jobId: string | null;
  unread: boolean;
  /** The user has put it aside until its state next changes. */
  snoozed: boolean;
  /** How many replies wait for the end of its turn. */
  queuedReplies: number;
  configDir: string | null;
  transcript: string | null;
  /** The tool call that is running or waits for an answer, as `Bash: npm test`. */
  openTool: string | null;
  model: string | null;
  contextTokens: number | null;
  subagents: Subagent[];
  /** What it has changed since its base, or null for nothing. This and `overlaps` are known while a client of the runner watches. */
  changes?: ChangeFigures | null;
  overlaps?: Overlap[];
}

export interface ChangeFigures {
  files: number;
  /** Lines. */
  added: number;
  removed: number;
}

/** Another live session or agent that has changed some of the same files. */
export interface Overlap {
  /** An agent's name or a session's id, and what a person calls it. */
  id: string;
  name: string;
  /** The first few, and how many there are. */
  files: string[];
  count: number;
}

/** A session that a process holds. */
export interface LiveSession extends Session {
  pid: number;
}

export interface Subagent {
  id: string;
  type: string | null;
  description: string | null;
  preview: string | null;
  transcript: string;
  /** A teammate stays when it has finished, and waits for its next task. */
  isWaiting?: boolean;
}

export interface SessionOptions {
  /** Gives HAILTREE_HOME and HAILTREE_PROC_ROOT. */
  env: Environment;
  configDirs: string[];
  /** After this long, a finished session and one that only seems to work become idle. */
  quietMs?: number;
}

/** The key of a session of this machine. */
export function localKey(id: string): string {
  return idOn(THIS_MACHINE, id);
}

/** The agent that drives a session. None while a terminal has that agent's conversation. */
export function drivingAgent({ agent, origin }: Session): string | null {
  return origin === 'agent' ? agent : null;
}

/** The row that holds the conversation with this id, also if that has moved to the background since. */
export function rowOfSession<T extends Session>(rows: T[], id: string | null): T | undefined {
  return id === null
    ? undefined
    : (rows.find(({ sessionId }) => sessionId === id) ?? rows.find(({ formerId }) => formerId === id));
}

/** Whether a process of this machine holds it. */
export function isLive(session: Session): session is LiveSession {
  return session.pid !== null && !session.machine;
}
