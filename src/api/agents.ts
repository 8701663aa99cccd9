import * as z from 'zod/mini';
import { runSummarySchema, settlementSchema } from '../conversation/event-schema';
import type { ConversationEvent } from '../conversation/events';
import { entryId, handle, listOf, place } from '../conversation/handles';
import { count, flag, method, optionalText, text, textOrNull, time, timeOrNull } from './define';
import { workFields } from './sessions';

/** What can be changed after an agent was created. The compiler leads to all else that a new one needs. */
const options = z.object({
  permissions: z.enum(['ask', 'edit', 'read-only', 'personal']),
  model: z.nullable(text),
  effort: z.nullable(z.enum(['low', 'medium', 'high', 'xhigh', 'max'])),
  dailyBudgetUsd: z.nullable(z.number()),
  bare: z.boolean(),
});

const named = { name: handle };
const changes = { ...named, ...z.partial(options).shape };

const newAgent = {
  ...changes,
  instructions: optionalText,
  /** An absolute path. It fails with `folder-not-trusted` unless the user agreed to it before, or `trust` is set. */
  folder: z.optional(place),
  worktree: flag,
  /** What a worktree starts from, if not the folder's own commit. A local branch is also what it is merged into. */
  base: optionalText,
  /** A shell command that makes a worktree ready. It is remembered for the repository, and the empty one forgets that. */
  setup: optionalText,
  trust: flag,
  /**
   * Continues a past session, in `folder` or else in that session's own (`folder-gone` if it no longer exists). One
   * that is live, or another agent's, fails with `session-live` unless forked.
   */
  fromSession: z.optional(handle),
  fork: flag,
};

/** A file, or its bytes. The runner reads a file of this machine for an agent on another. */
const attachment = z.union([z.object({ path: place, name: optionalText }), z.object({ name: text, base64: text })]);

const message = {
  agent: handle,
  prompt: text,
  attachments: z.optional(z.array(attachment)),
  /** A message that repeats an earlier one's key is not run again: the earlier run is returned. */
  key: optionalText,
  allowedTools: z.optional(z.array(text)),
  disallowedTools: z.optional(z.array(text)),
  maxBudgetUsd: z.optional(z.number()),
  /** Joins the running turn at its next step, under that turn's rules. It can have no rules, budget or plan of its own. */
  now: flag,
  /** Starts in plan mode: the agent changes nothing until its plan is approved. */
  plan: flag,
  /** For a surface whose texts are only words: one that starts with a skill or command of the agent's own runs that. */
  ownCommands: flag,
};

const task = {
  prompt: text,
  /** An absolute path in a repository. `trust` and `setup` are as for a new agent. */
  folder: place,
  trust: flag,
  setup: optionalText,
  /** By default it is made from the prompt. */
  name: optionalText,
  /** A task that repeats an earlier one's key is not started again: the earlier agent is returned. */
  key: optionalText,
};

export type AgentOptions = z.infer<typeof options>;
export type Preset = AgentOptions['permissions'];
export type Effort = NonNullable<AgentOptions['effort']>;
export type Task = z.infer<z.ZodMiniObject<typeof task>>;
export type NewAgent = z.infer<z.ZodMiniObject<typeof newAgent>>;
export type Attachment = z.infer<typeof attachment>;
export type Message = z.infer<z.ZodMiniObject<typeof message>>;

const setupSchema = z.object({
  command: text,
  /** Why it failed. Null while it runs. */
  error: textOrNull,
  failedAt: z.optional(time),
});

export const agentSchema = z.object({
  name: handle,
  ...options.shape,
  workspace: place,
  cwd: place,
  sessionId: z.nullable(handle),
  place: z.enum(['workspace', 'folder', 'worktree']),
  branch: textOrNull,
  /** For a worktree: the commit that it started from, and the branch that it is merged into. An older runner does not say. */
  base: z.nullish(text),
  target: z.nullish(text),
  /** As in a session's row, which an idle agent does not have. */
  ...workFields,
  /** Its worktree's set-up, until that has succeeded. Meanwhile it is `held`. */
  setup: z.nullish(setupSchema),
  configDir: place,
  /** The full name that `model` stands for, once a turn has told it. An older runner does not say. */
  fullModel: z.nullish(text),
  /** The files that are the user's to edit. An edit takes effect with the next message. */
  instructionsFile: place,
  settingsFile: place,
  /** The current session's transcript, once it exists. */
  transcript: z.nullable(place),
  createdAt: time,
  /** `waiting`: on an ask. `held`: it cannot go on, for the reason in `heldBecause`. */
  state: z.enum(['idle', 'working', 'waiting', 'held']),
  heldBecause: textOrNull,
  /** When the usage limit that holds it resets. */
  limitedUntil: z.nullish(time),
  /** Since when a schedule's run has waited for something that only a person can mend. */
  stalledSince: z.nullish(time),
  queued: count,
  lastRunAt: timeOrNull,
  /** Null on a subscription. */
  spentTodayUsd: z.nullable(count),
});

const sentFile = {
  /** That of the tool call which sent it. */
  id: entryId,
  /** Absolute, with links resolved. */
  path: place,
  bytes: count,
};

const runFacts = {
  ...runSummarySchema.shape,
  agent: handle,
  sessionId: z.nullable(handle),
  origin: z.catch(z.enum(['editor', 'cli', 'discord', 'background', 'schedule']), 'cli'),
  /** A stable name for `error`. */
  errorCode: textOrNull,
  /** The saved files. */
  attachments: z.array(place),
  /** The sender's key for the message. */
  key: textOrNull,
  /** It was sent with `now` or steered, and so joins a running turn if it can. An older runner says none of these four. */
  now: flag,
  plan: flag,
  /** An undo has taken its turn out of the conversation. */
  undone: flag,
  /**
   * The run whose turn it has joined. The turn's events, its one `run-end`, its asks, tokens and cost go by that run.
   * This one has its own `prompt` among those events, and ends with the same text and status.
   */
  joined: z.nullish(handle),
  /** The paths of the files that the agent has sent in it. An older runner says none of the next four. */
  files: z.optional(z.array(place)),
  sent: z.optional(z.array(z.object(sentFile))),
  /** For a schedule's run: the time that it stands for, and whether it started over a minute after that. */
  schedule: z.nullish(z.object({ id: handle, dueAt: time, isLate: z.boolean() })),
  /** The run whose `continuedBy` it is. */
  continues: z.nullish(handle),
  asks: z.array(z.object({ id: handle, tool: text, ...settlementSchema.shape })),
  createdAt: time,
  startedAt: timeOrNull,
  endedAt: timeOrNull,
};

/** `text` is the answer. */
export const runSchema = z.object({ ...runFacts, prompt: text, text });

/** A run without its texts, each of which can be megabytes long. It has their starts, as one safe line each. */
const listedRun = z.object({ ...runFacts, promptStart: text, textStart: text });

export type Agent = z.infer<typeof agentSchema>;
export type Setup = z.infer<typeof setupSchema>;
export type Run = z.infer<typeof runSchema>;
export type RunOrigin = Run['origin'];
export type SentFile = z.infer<z.ZodMiniObject<typeof sentFile>>;
export type ListedRun = z.infer<typeof listedRun>;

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
const deletion = z.object({ removed: z.array(text), kept: z.array(text) });

/** What an undo takes back, or would. */
const undo = z.object({
  /** The first message that goes. Given as `from`, it makes sure that the same is undone. */
  from: entryId,
  /** How many messages go, that one included. */
  messages: count,
  /** The first turn's words and attachments, to send again. */
  prompt: text,
  attachments: z.array(place),
  /** The files that are put back or removed: relative to the agent's folder, or else absolute. */
  files: z.array(text),
  /** Those of them that were changed after the agent's last turn, as by hand. */
  editedSince: z.array(text),
  /** The folder with a copy of each file as it was before the undo. Null for a dry run, and if there is none to copy. */
  copies: z.nullable(place),
  /** Why the files cannot be put back, so that only the conversation is. */
  filesProblem: textOrNull,
  /** Stands for this list. */
  digest: text,
});

export type Deletion = z.infer<typeof deletion>;
export type Undo = z.infer<typeof undo>;

/** What a terminal needs to resume an agent's conversation. */
export interface Loan {
  sessionId: string;
  cwd: string;
  configDir: string;
  /** Whether the agent finds its login with CLAUDE_CONFIG_DIR set. A runner of version 0.1.0 does not say. */
  configDirNamed?: boolean;
}

export const AGENT_METHODS = {
  'agent/create': method('use-agents', newAgent).answers(agentSchema),
  'agent/list': method('use-agents').answers(listOf(agentSchema)),
  'agent/get': method('use-agents', named).answers(agentSchema),
  'agent/update': method('use-agents', changes).answers(agentSchema),
  /** A new agent with the same place, instructions and settings, that goes on from a copy of the conversation. */
  'agent/fork': method('use-agents', { ...named, newName: text }).answers(agentSchema),
  'agent/delete': method('use-agents', {
    ...named,
    keepMemory: flag,
    /** Only says what would happen. */
    dryRun: flag,
    /** The `keptDigest` of the list that the user agreed to. If that no longer holds, it fails with `deletion-changed`. */
    confirmed: optionalText,
  }).answers(deletion),
  /** Takes back the last turn, with its edits. It fails with `agent-busy` or `nothing-to-undo`. `agent/reset` follows. */
  'agent/undo': method('use-agents', {
    ...named,
    /** The id of a `prompt` event: takes back all since that message instead. One that joined a turn stands for the turn. */
    from: z.optional(entryId),
    dryRun: flag,
    /** The `digest` of the list that the user agreed to. If that no longer holds, it fails with `undo-changed`. */
    confirmed: optionalText,
  }).answers(undo),
  /** The next message starts a new session. */
  'agent/clear': method('use-agents', named).answers(agentSchema),
  /** Queues a run that compacts the conversation. `key` is as in a message. */
  'agent/compact': method('use-agents', { ...named, key: optionalText }).answers(runSchema),
  /** Ends the running turn and withdraws the queue. Returns the runs that it ended. */
  'agent/stop': method('use-agents', named).answers(z.array(runSchema)),
  /** The slash commands that the agent's CLI last reported, without the slash. */
  'agent/commands': method('use-agents', named).answers(z.array(z.object({ name: text, description: text }))),
  /** What would keep the agent's next run from starting. It starts the CLI, but makes no call to the model. */
  'agent/check': method('use-agents', {
    ...named,
    /** Also starts its MCP servers, and gives a sentence for each that fails. */
    servers: flag,
  }).returns<{ problem: string | null; servers?: string[] }>(),
  /** A file as it was when the agent sent it. `base64` is null if that is over 25 MB or `maxBytes`, or 30 days old. */
  'agent/sent-file': method('use-agents', { ...named, id: entryId, maxBytes: z.optional(z.number()) }).answers(
    z.object({ ...sentFile, base64: textOrNull }),
  ),
  /** The kinds of stream event that this version does not know, and how many it skipped since the runner started. */
  'agent/diagnostics': method('use-agents').returns<{ unknownEvents: Record<string, number> }>(),
  /** Lets go of the conversation so that a terminal can resume it. Messages wait until the terminal is done with it. */
  'agent/lend': method('lend-agents', named).returns<Loan>(),
  /**
   * Returns once the message is on disk. What keeps the agent from starting holds the message until that is mended,
   * unless a client with the surface `cli` both watches the agent and has sent the run (or asks after it on a new
   * connection): that one passes the held ones, and runs or fails at once.
   */
  'run/send': method('use-agents', message).answers(runSchema),
  'run/get': method('use-agents', { runId: handle }).answers(runSchema),
  /** The newest runs, or those before the run with the id `before`, oldest first. There are fewer only at the start. */
  'run/summaries': method('use-agents', {
    agent: handle,
    limit: z.int().check(z.positive(), z.lte(500)),
    before: z.optional(handle),
  }).answers(z.array(listedRun)),
  /** Makes a queued message one that was sent with `now`. It stays `queued`, and can be withdrawn, until it is taken up. */
  'run/steer': method('use-agents', { runId: handle }).answers(runSchema),
  /** Withdraws a queued run, or ends a running one and leaves the queue alone. */
  'run/stop': method('use-agents', {
    runId: handle,
    /** A run that has started meanwhile goes on, and is returned as it is. */
    onlyIfQueued: flag,
  }).answers(runSchema),
  /** The folders that the user has agreed to run agents in. */
  'folder/trusted': method('use-agents').answers(z.array(place)),
  /** Adds one, by its absolute path, and returns the list. */
  'folder/trust': method('trust-folders', { folder: place }).answers(z.array(place)),
  /** Takes one off the list, and returns the list. Agents that work there already go on. */
  'folder/distrust': method('use-agents', { folder: place }).answers(z.array(place)),
};

export const TASK_METHODS = {
  /** Makes a worktree agent with the preset `edit` and queues the prompt, or does neither. It does not wait for the set-up. */
  'task/start': method('use-agents', task).answers(agentSchema),
};

export const SETUP_METHODS = {
  /** The command for new worktrees of the folder's repository: empty if the user wants none, and null if they never said. */
  'setup/remembered': method('use-agents', { folder: place }).answers(z.object({ command: textOrNull })),
  /** The end of what the agent's last set-up has printed. The `setup/output` that follows goes on from there. */
  'setup/log': method('use-agents', named).answers(z.object({ output: text })),
  /** Runs the set-up again, and returns as it starts. `command` replaces it, also for the repository. */
  'setup/retry': method('use-agents', { ...named, command: optionalText }).answers(agentSchema),
  /** Lets the agent go on without it. */
  'setup/skip': method('use-agents', named).answers(agentSchema),
};

export interface AgentEvents {
  /** More of what a set-up prints, without colours. It is untrusted text. `isFirst` begins a new attempt. */
  'setup/output': { agent: string; text: string; isFirst: boolean };
  'agent/changed': Agent;
  'agent/deleted': { name: string };
  /** After `agent/watch`, as `conversation/events`. */
  'agent/events': { agent: string; runId: string | null; events: ConversationEvent[] };
  /** The conversation was cleared or continued elsewhere. `wasOpened` says that another Claude Code has had it. */
  'agent/reset': { name: string; wasOpened?: boolean };
  /** A run was queued, started or ended. */
  'run/changed': Run;
}
