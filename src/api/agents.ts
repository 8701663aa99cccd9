import type { Settlement } from '../conversation/asks';
import type { ConversationEvent, RunSummary } from '../conversation/events';

export type Preset = 'ask' | 'edit' | 'read-only' | 'personal';

/** What can be changed after an agent was created. */
export interface AgentOptions {
  permissions: Preset;
  model: string | null;
  dailyBudgetUsd: number | null;
  bare: boolean;
}

export interface Agent extends AgentOptions {
  name: string;
  workspace: string;
  cwd: string;
  sessionId: string | null;
  place: 'workspace' | 'folder' | 'worktree';
  branch: string | null;
  configDir: string;
  /** The files that are the user's to edit. An edit takes effect with the next message. */
  instructionsFile: string;
  settingsFile: string;
  /** The current session's transcript, once it exists. */
  transcript: string | null;
  createdAt: string;
  /** `waiting`: on an ask. `held`: its messages wait, for the reason in `heldBecause`. */
  state: 'idle' | 'working' | 'waiting' | 'held';
  heldBecause: string | null;
  queued: number;
  lastRunAt: string | null;
  /** Null on a subscription. */
  spentTodayUsd: number | null;
}

export interface NewAgent extends Partial<AgentOptions> {
  name: string;
  instructions?: string;
  /** An absolute path. It fails with `folder-not-trusted` unless the user agreed to it before, or `trust` is set. */
  folder?: string;
  worktree?: boolean;
  trust?: boolean;
  /**
   * Continues a past session, in `folder` or else in that session's own (`folder-gone` if it no longer exists). One
   * that is live, or another agent's, fails with `session-live` unless forked.
   */
  fromSession?: string;
  fork?: boolean;
}

export type RunOrigin = 'editor' | 'cli' | 'discord' | 'background';

export interface Run extends RunSummary {
  agent: string;
  sessionId: string | null;
  origin: RunOrigin;
  prompt: string;
  /** The answer. */
  text: string;
  /** A stable name for `error`. */
  errorCode: string | null;
  /** The saved files. */
  attachments: string[];
  /** The sender's key for the message. */
  key: string | null;
  asks: ({ id: string; tool: string } & Settlement)[];
  createdAt: string;
  startedAt: string | null;
  endedAt: string | null;
}

/** A file on this machine, or its bytes. */
export type Attachment = { path: string; name?: string } | { name: string; base64: string };

export interface Message {
  agent: string;
  prompt: string;
  attachments?: Attachment[];
  /** A message that repeats an earlier one's key is not run again: the earlier run is returned. */
  key?: string;
  allowedTools?: string[];
  disallowedTools?: string[];
  maxBudgetUsd?: number;
}

/** Where a watcher starts. Transcript, `events` and the notifications that follow neither overlap nor leave a gap. */
export interface AgentSnapshot {
  agent: Agent;
  /** The earlier conversation is this file up to the byte offset `end`. */
  transcript: { path: string; end: number } | null;
  /** What has happened since then, open asks included. */
  events: ConversationEvent[];
  running: Run | null;
  queue: Run[];
}

/** What deleting an agent takes and leaves, as lines to show. */
export interface Deletion {
  removed: string[];
  kept: string[];
}

/** What a terminal needs to resume an agent's conversation. */
export interface Loan {
  sessionId: string;
  cwd: string;
  configDir: string;
  /** Whether the agent finds its login with CLAUDE_CONFIG_DIR set. A runner of version 0.1.0 does not say. */
  configDirNamed?: boolean;
}

export interface AgentMethods {
  'agent/create': (agent: NewAgent) => Agent;
  'agent/list': () => Agent[];
  'agent/get': (params: { name: string }) => Agent;
  'agent/update': (params: { name: string } & Partial<AgentOptions>) => Agent;
  /** A new agent with the same place, instructions and settings, that goes on from a copy of the conversation. */
  'agent/fork': (params: { name: string; newName: string }) => Agent;
  /**
   * With `dryRun` it only says what would happen. `confirmed` is the `keptDigest` of the list that the user agreed to:
   * if that no longer holds, it fails with `deletion-changed`.
   */
  'agent/delete': (params: { name: string; keepMemory?: boolean; dryRun?: boolean; confirmed?: string }) => Deletion;
  /** The next message starts a new session. */
  'agent/clear': (params: { name: string }) => Agent;
  /** Queues a run that compacts the conversation. `key` is as in a message. */
  'agent/compact': (params: { name: string; key?: string }) => Run;
  /** Ends the running turn and withdraws the queue. Returns the runs that it ended. */
  'agent/stop': (params: { name: string }) => Run[];
  /** The slash commands that the agent's CLI last reported, without the slash. */
  'agent/commands': (params: { name: string }) => { name: string; description: string }[];
  /** What would keep the agent's next run from starting. It starts the CLI, but makes no call to the model. */
  'agent/check': (params: { name: string }) => { problem: string | null };
  /** The kinds of stream event that this version does not know, and how many it skipped since the runner started. */
  'agent/diagnostics': () => { unknownEvents: Record<string, number> };
  /** Sends this client the agent's `agent/events`. */
  'agent/watch': (params: { name: string }) => AgentSnapshot;
  'agent/unwatch': (params: { name: string }) => void;
  /** Lets go of the conversation so that a terminal can resume it. Messages wait until the terminal is done with it. */
  'agent/lend': (params: { name: string }) => Loan;
  /**
   * Returns once the message is on disk. What keeps the agent from starting holds the message until that is mended,
   * unless a client with the surface `cli` both watches the agent and has sent the run (or asks after it on a new
   * connection): that one passes the held ones, and runs or fails at once.
   */
  'run/send': (message: Message) => Run;
  'run/get': (params: { runId: string }) => Run;
  /** Oldest first. With `limit`, the newest that many. */
  'run/list': (params: { agent: string; limit?: number }) => Run[];
  /** Withdraws a queued run, or ends a running one and leaves the queue alone. */
  'run/stop': (params: { runId: string }) => Run;
  /** The folders that the user has agreed to run agents in. */
  'folder/trusted': () => string[];
  /** Adds one, by its absolute path, and returns the list. */
  'folder/trust': (params: { folder: string }) => string[];
  /** Takes one off the list, and returns the list. Agents that work there already go on. */
  'folder/distrust': (params: { folder: string }) => string[];
}

export interface AgentEvents {
  'agent/changed': Agent;
  'agent/deleted': { name: string };
  /** To watchers only. A run begins with its `prompt` (unless nobody prompted it) and ends with `run-end`. */
  'agent/events': { agent: string; runId: string | null; events: ConversationEvent[] };
  /** The conversation was cleared or continued elsewhere: watchers take a new snapshot. */
  'agent/reset': { name: string };
  /** A run was queued, started or ended. */
  'run/changed': Run;
}
