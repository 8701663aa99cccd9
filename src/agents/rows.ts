import type { SQLInputValue } from 'node:sqlite';
import { type AgentRecord, optionsOf, type RunRecord } from './records';

/** The tables' rows are written from these very functions, so reading them back needs no checks. */
export type AgentRow = ReturnType<typeof agentToRow>;
export type RunRow = ReturnType<typeof runToRow>;

const json = JSON.stringify;
const parsed = <T>(text: string): T => JSON.parse(text) as T;

/* eslint-disable @typescript-eslint/explicit-module-boundary-types -- The row types are taken from these. */
export function agentToRow(agent: AgentRecord) {
  return {
    name: agent.name,
    workspace: agent.workspace,
    cwd: agent.cwd,
    worktree: agent.worktree && json(agent.worktree),
    setup: agent.setup && json(agent.setup),
    config_dir: agent.configDir,
    config_dir_named: Number(agent.configDirNamed),
    options: json(optionsOf(agent)),
    session_id: agent.sessionId,
    held_until: agent.heldUntil,
    reported: json(agent.reported),
    created_at: agent.createdAt,
  } satisfies Record<string, SQLInputValue>;
}

export function runToRow(run: RunRecord) {
  return {
    id: run.runId,
    agent: run.agent,
    key: run.key,
    origin: run.origin,
    status: run.status,
    session_id: run.sessionId,
    created_at: run.createdAt,
    started_at: run.startedAt,
    ended_at: run.endedAt,
    duration_ms: run.durationMs,
    input_tokens: run.tokens.input,
    output_tokens: run.tokens.output,
    cache_creation_tokens: run.tokens.cacheCreation,
    cache_read_tokens: run.tokens.cacheRead,
    cost_usd: run.costUsd,
    subscription: Number(run.subscription),
    error_code: run.errorCode,
    error: run.error,
    joined: run.joined,
    undone: Number(run.undone),
    asks: json(run.asks),
    options: json(run.options),
    attachments: json(run.attachments),
    sent: json(run.sent),
    text: run.text,
    prompt: run.prompt,
  } satisfies Record<string, SQLInputValue>;
}
/* eslint-enable */

export function agentFromRow(row: AgentRow): AgentRecord {
  return {
    name: row.name,
    workspace: row.workspace,
    cwd: row.cwd,
    worktree: row.worktree ? parsed(row.worktree) : null,
    setup: row.setup ? parsed(row.setup) : null,
    configDir: row.config_dir,
    configDirNamed: row.config_dir_named === 1,
    ...optionsOf(parsed(row.options)),
    sessionId: row.session_id,
    heldUntil: row.held_until,
    reported: parsed(row.reported),
    createdAt: row.created_at,
  };
}

export function runFromRow(row: RunRow): RunRecord {
  return {
    runId: row.id,
    agent: row.agent,
    sessionId: row.session_id,
    origin: row.origin,
    prompt: row.prompt,
    status: row.status,
    text: row.text,
    error: row.error,
    errorCode: row.error_code,
    tokens: {
      input: row.input_tokens,
      output: row.output_tokens,
      cacheCreation: row.cache_creation_tokens,
      cacheRead: row.cache_read_tokens,
    },
    costUsd: row.cost_usd,
    durationMs: row.duration_ms,
    attachments: parsed(row.attachments),
    sent: parsed(row.sent),
    key: row.key,
    joined: row.joined,
    undone: row.undone === 1,
    asks: parsed(row.asks),
    subscription: row.subscription === 1,
    options: parsed(row.options),
    createdAt: row.created_at,
    startedAt: row.started_at,
    endedAt: row.ended_at,
  };
}
