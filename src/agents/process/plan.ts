import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { HailtreeError } from '../../base/errors';
import type { Environment, Paths } from '../../base/paths';
import { checkCli } from '../../claude/check-cli';
import { configChangedAt, withConfigDir } from '../../claude/config-dir';
import { cliEnvironment } from '../../claude/environment';
import { NAME_THE_CLI } from '../../claude/find-cli';
import { type Launch, type LaunchOptions, planLaunch } from '../../claude/launch';
import { agentFolders, type AgentRecord, optionsOf, type RunOptions } from '../records';

/** They only tell one command, terminal or window from the next, and are no reason for a new process. */
const VOLATILE =
  /^(_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|WINDOWID|TMUX_PANE|GPG_TTY|SSH_(TTY|CLIENT|CONNECTION)|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|VSCODE_.*|\w*(TERM|XDG)_SESSION_ID)$/;
const SIGN_IN = /^(ANTHROPIC|CLAUDE_CODE|AWS)_/;

/** The process that a run needs. A running one serves if its `key` is the same. */
export interface Plan extends Launch {
  cli: string;
  /** What it was planned from. */
  senderEnv: Environment;
  runOptions: RunOptions;
  key: string;
  /** Changes when the user may have mended what made the CLI fail: its settings, its sign-in or the program. */
  stamp: string;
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
  const { name, workspace, cwd, configDir, configDirNamed } = agent;
  const { dailyBudgetUsd, ...forCli } = optionsOf(agent);
  // Every other option takes effect through the launch, so one that it does not know is an error here.
  forCli satisfies Pick<LaunchOptions, keyof typeof forCli>;
  const { allowedTools = [], disallowedTools = [], maxBudgetUsd } = run.options;
  const { memory, generated } = agentFolders(paths, name);
  const options = { ...forCli, workspace, cwd, configDir, memory, generated };

  const plan = (): Plan => {
    const launch = planLaunch({ ...options, allowedTools, disallowedTools, env });
    const own = { PWD: cwd, HAILTREE_AGENT: name, HAILTREE_WORKSPACE: workspace };
    const processEnv = withConfigDir({ ...cliEnvironment(launch.env, cli.path), ...own }, configDir, configDirNamed);
    const variables = Object.entries(processEnv)
      .filter(([variable, value]) => value !== undefined && !VOLATILE.test(variable))
      .sort();
    // The CLI counts a budget for the life of its process, so a run's own budget takes a process of its own.
    const rulesKey = digest(launch.rulesKey, variables, dailyBudgetUsd, maxBudgetUsd && run.runId);
    const day = dailyBudgetUsd && new Date().toDateString();
    const key = digest(rulesKey, cli, launch.args, launch.files, day);
    const signIn = variables.filter(([variable]) => SIGN_IN.test(variable));
    const stamp = digest(cli, launch.files[launch.settingsFile], signIn, configChangedAt(configDir, cwd));
    return {
      ...launch,
      env: processEnv,
      senderEnv: env,
      runOptions: run.options,
      cli: cli.path,
      rulesKey,
      key,
      stamp,
      again: plan,
    };
  };
  return plan();
}

function digest(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex');
}
