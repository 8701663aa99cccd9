import { randomUUID } from 'node:crypto';
import path from 'node:path';
import type { AgentOptions, Run, RunOrigin, Setup } from '../api/agents';
import type { Paths } from '../base/paths';
import { NO_TOKENS } from '../claude/spend-meter';
import type { Worktree } from '../git/worktree';

const LATE_MS = 60_000;

const DEFAULT_OPTIONS: AgentOptions = {
  permissions: 'ask',
  model: null,
  effort: null,
  dailyBudgetUsd: null,
  bare: false,
};

/** The options among the fields of `source`, with defaults for those that it lacks. */
export function optionsOf(source: Partial<AgentOptions>): AgentOptions {
  const names = Object.keys(DEFAULT_OPTIONS) as (keyof AgentOptions)[];
  return Object.fromEntries(names.map((name) => [name, source[name] ?? DEFAULT_OPTIONS[name]])) as AgentOptions;
}

/** An agent as it is stored. */
export interface AgentRecord extends AgentOptions {
  name: string;
  workspace: string;
  cwd: string;
  worktree: Worktree | null;
  /** Its worktree's set-up, until that has succeeded. */
  setup: Setup | null;
  configDir: string;
  /** Whether CLAUDE_CONFIG_DIR named it: see `withConfigDir`. */
  configDirNamed: boolean;
  sessionId: string | null;
  /** When the usage limit resets. */
  heldUntil: string | null;
  /** What the agent's CLI last said of itself. */
  reported: {
    subscription?: boolean;
    window?: number;
    commands?: { name: string; description: string }[];
    /** The full name of the agent's model. It is missing from a choice until the first turn after it. */
    model?: string;
    /** The model that its settings give a new session. */
    defaultModel?: string;
  };
  createdAt: string;
}

/** A run as it is stored. `costUsd` is there on a subscription too, since budgets go by it. */
export interface RunRecord extends Omit<
  Required<Run>,
  'now' | 'plan' | 'files' | 'schedule' | 'continuedBy' | 'continues'
> {
  subscription: boolean;
  options: RunOptions;
}

export interface RunOptions {
  verbatim?: boolean;
  /** In spite of `verbatim`, it may name a skill or command of the agent's own. */
  ownCommands?: boolean;
  allowedTools?: string[];
  disallowedTools?: string[];
  maxBudgetUsd?: number;
  now?: boolean;
  plan?: boolean;
  /** When a process was first sent it while it was still queued, and so might have taken it up. */
  offeredAt?: string;
  schedule?: { id: string; dueAt: string };
  /** The ids of the runs after and before it, where a usage limit has cut the work in two. */
  continuedBy?: string;
  continues?: string;
}

/** Whether the run needs a process that is started for it alone. */
export function hasOwnRules({ allowedTools, disallowedTools, maxBudgetUsd }: RunOptions): boolean {
  return Boolean(allowedTools?.length || disallowedTools?.length || maxBudgetUsd);
}

export function newRun(agent: string, origin: RunOrigin, fields: Partial<RunRecord> = {}): RunRecord {
  return {
    runId: randomUUID(),
    agent,
    sessionId: null,
    origin,
    prompt: '',
    status: 'queued',
    text: '',
    error: null,
    errorCode: null,
    tokens: NO_TOKENS,
    costUsd: null,
    durationMs: null,
    attachments: [],
    sent: [],
    key: null,
    joined: null,
    undone: false,
    asks: [],
    subscription: false,
    options: {},
    createdAt: new Date().toISOString(),
    startedAt: null,
    endedAt: null,
    ...fields,
  };
}

/** A run as clients see it. */
export function publicRun({ subscription, options, ...run }: RunRecord): Run {
  const { now = false, plan = false, schedule, continuedBy = null, continues = null } = options;
  const delayMs = Date.parse(run.startedAt ?? run.createdAt) - Date.parse(schedule?.dueAt ?? '');
  return {
    ...run,
    now,
    plan,
    continuedBy,
    continues,
    schedule: schedule ? { ...schedule, isLate: !continues && delayMs > LATE_MS } : null,
    files: run.sent.map((file) => file.path),
    costUsd: subscription ? null : run.costUsd,
    asks: [...run.asks],
  };
}

/** What an agent, or one that is being made, has taken. */
export type Claim = Pick<AgentRecord, 'name' | 'sessionId'>;

export interface AgentFolders {
  /** Holds `generated`, `kept` and `seed`. */
  data: string;
  generated: string;
  /** The environments of the messages that wait. */
  environments: string;
  scheduleEnvironments: string;
  /** Copies of the files that it has sent. */
  sent: string;
  /** Links to or copies of the agent's transcripts. */
  kept: string;
  /** For a fork that has not run yet: the conversation that it goes on from. */
  seed: string;
  memory: string;
  /** The end of what its set-up printed. */
  setupLog: string;
  /** Copies of the files that undos have replaced. They outlast the agent. */
  undone: string;
}

/** What Hailtree keeps for an agent outside its workspace, which the agent can write to. */
export function agentFolders({ home }: Paths, name: string): AgentFolders {
  const data = path.join(home, 'agents', name);
  return {
    data,
    // Under this name the CLI guards it even from an agent that may edit the whole home folder.
    generated: path.join(data, '.claude'),
    environments: path.join(data, '.claude', 'environments'),
    scheduleEnvironments: path.join(data, '.claude', 'schedules'),
    sent: path.join(data, '.claude', 'sent'),
    kept: path.join(data, 'transcripts'),
    seed: path.join(data, 'forked-from.jsonl'),
    memory: path.join(home, 'memory', name),
    setupLog: path.join(data, 'setup.log'),
    undone: path.join(home, 'undone', name),
  };
}
