/** The agents' part of the database's first format. Times are ISO 8601 in UTC, and lists are JSON. */
export const AGENT_TABLES = `
CREATE TABLE agents (
  name TEXT PRIMARY KEY,
  workspace TEXT NOT NULL,
  cwd TEXT NOT NULL,
  worktree TEXT,
  config_dir TEXT NOT NULL,
  config_dir_named INTEGER NOT NULL,
  permissions TEXT NOT NULL,
  model TEXT,
  daily_budget_usd REAL,
  bare INTEGER NOT NULL,
  session_id TEXT,
  held_until TEXT,
  reported TEXT NOT NULL,
  created_at TEXT NOT NULL
);
CREATE TABLE agent_sessions (
  agent TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
  session_id TEXT NOT NULL,
  adopted INTEGER NOT NULL,
  PRIMARY KEY (agent, session_id)
) WITHOUT ROWID;
CREATE TABLE agent_runs (
  position INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  agent TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
  key TEXT,
  origin TEXT NOT NULL,
  status TEXT NOT NULL,
  session_id TEXT,
  created_at TEXT NOT NULL,
  started_at TEXT,
  ended_at TEXT,
  duration_ms INTEGER,
  input_tokens INTEGER NOT NULL,
  output_tokens INTEGER NOT NULL,
  cache_creation_tokens INTEGER NOT NULL,
  cache_read_tokens INTEGER NOT NULL,
  cost_usd REAL,
  subscription INTEGER NOT NULL,
  error_code TEXT,
  error TEXT,
  asks TEXT NOT NULL,
  options TEXT NOT NULL,
  attachments TEXT NOT NULL,
  text TEXT NOT NULL,
  prompt TEXT NOT NULL,
  UNIQUE (agent, key)
);
CREATE INDEX agent_runs_in_order ON agent_runs (agent, position);
CREATE INDEX agent_runs_by_end ON agent_runs (agent, ended_at, cost_usd);
CREATE INDEX agent_runs_open ON agent_runs (position) WHERE ended_at IS NULL;
CREATE TABLE trusted_folders (path TEXT PRIMARY KEY) WITHOUT ROWID;
`;

/** The second format keeps an agent's options as JSON, so that a new one needs no migration. */
export const AGENT_OPTIONS_AS_JSON = `
ALTER TABLE agents ADD COLUMN options TEXT NOT NULL DEFAULT '{}';
UPDATE agents SET options = json_object(
  'permissions', permissions, 'model', model, 'dailyBudgetUsd', daily_budget_usd, 'bare', json(iif(bare, 'true', 'false'))
);
ALTER TABLE agents DROP COLUMN permissions;
ALTER TABLE agents DROP COLUMN model;
ALTER TABLE agents DROP COLUMN daily_budget_usd;
ALTER TABLE agents DROP COLUMN bare;
`;

/** The fifth format. A repository is named by its main checkout, and an empty `setup` says that it needs none. */
export const TASK_TABLES = `
ALTER TABLE agents ADD COLUMN setup TEXT;
ALTER TABLE agent_runs ADD COLUMN joined TEXT;
ALTER TABLE agent_runs ADD COLUMN undone INTEGER NOT NULL DEFAULT 0;
CREATE TABLE repositories (path TEXT PRIMARY KEY, setup TEXT NOT NULL) WITHOUT ROWID;
`;

/** The sixth format. A schedule's `state` is JSON. */
export const SCHEDULE_TABLES = `
ALTER TABLE agent_runs ADD COLUMN sent TEXT NOT NULL DEFAULT '[]';
CREATE TABLE schedules (
  id TEXT PRIMARY KEY,
  agent TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
  state TEXT NOT NULL,
  prompt TEXT NOT NULL
);
CREATE TABLE plan_limits (
  account TEXT NOT NULL,
  window TEXT NOT NULL,
  used REAL NOT NULL,
  resets_at TEXT NOT NULL,
  seen_at TEXT NOT NULL,
  is_near INTEGER NOT NULL,
  warned_until TEXT NOT NULL DEFAULT '',
  PRIMARY KEY (account, window)
) WITHOUT ROWID;
`;
