import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { HailtreeError } from '../../base/errors';
import type { Environment, Paths } from '../../base/paths';
import { checkCli } from '../../claude/check-cli';
import { withConfigDir } from '../../claude/config-dir';
import { cliEnvironment } from '../../claude/environment';
import { NAME_THE_CLI } from '../../claude/find-cli';
import { type Launch, planLaunch } from '../../claude/launch';
import { agentFolders, type AgentRecord, type RunOptions } from '../records';

/** They differ between two commands in one shell, and are no reason for a new process. */
const VOLATILE = new Set(['_', 'PWD', 'OLDPWD', 'SHLVL', 'COLUMNS', 'LINES']);

/** The process that a run needs. A running one serves if its `key` is the same. */
export interface Plan extends Launch {
  cli: string;
  cwd: string;
  key: string;
  /** The same plan, from the files as they are now. */
  again(): Plan;
}

/** Fails with what keeps the agent from running: its folder, the CLI or its settings. */
export async function planProcess(
  agent: AgentRecord,
  run: { runId: string; options: RunOptions },
  env: Environment,
  paths: Paths,
): Promise<Plan> {
  const missing = [agent.workspace, agent.cwd].find((folder) => !fs.existsSync(folder));
  if (missing) {
    throw new HailtreeError(
      'folder-gone',
      `The folder of ${agent.name}, ${missing}, no longer exists. Put it back, or delete the agent and create it again.`,
    );
  }
  const cli = await checkCli(env);
  // cmd.exe would go on in the Windows folder instead.
  if (agent.cwd.startsWith('\\\\') && /\.(cmd|bat)$/i.test(cli.path)) {
    const message = `${cli.path} cannot start in the network folder ${agent.cwd}. Find claude.exe, and ${NAME_THE_CLI}.`;
    throw new HailtreeError('cli-broken', message);
  }
  const { name, permissions, model, bare, workspace, cwd, configDir, configDirNamed, dailyBudgetUsd } = agent;
  const { allowedTools = [], disallowedTools = [], maxBudgetUsd } = run.options;
  const { memory, generated } = agentFolders(paths, name);
  const options = { permissions, model, bare, workspace, cwd, configDir, memory, generated };

  const plan = (): Plan => {
    const launch = planLaunch({ ...options, allowedTools, disallowedTools, env });
    const own = { PWD: cwd, HAILTREE_AGENT: name, HAILTREE_WORKSPACE: workspace };
    const processEnv = withConfigDir({ ...cliEnvironment(launch.env, cli.path), ...own }, configDir, configDirNamed);
    // The CLI counts a budget for the life of its process, so a run's own budget takes a process of its own.
    const rulesKey = digest(launch.rulesKey, dailyBudgetUsd, maxBudgetUsd && run.runId);
    const variables = Object.entries(processEnv).filter(([variable]) => !VOLATILE.has(variable));
    const day = dailyBudgetUsd && new Date().toDateString();
    const key = digest(rulesKey, cli, launch.args, launch.files, variables.sort(), day);
    return { ...launch, env: processEnv, cli: cli.path, cwd, rulesKey, key, again: plan };
  };
  return plan();
}

function digest(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex');
}
