// Which of the CLI's tools an isolated agent has. They go into flags, which count under every managed policy.

/**
 * These list or prompt other sessions, and ask nobody first. A durable cron job is a prompt in the project's folder,
 * which whatever session is open there runs. So the scheduler is off too, and a wake-up would never come.
 */
const REACH_OTHER_SESSIONS = [
  'ListAgents',
  'SendMessage',
  'RemoteTrigger',
  'Agent(isolation:remote)',
  'CronCreate',
  'CronDelete',
  'CronList',
  'ScheduleWakeup',
];
export const NO_SCHEDULER = { CLAUDE_CODE_DISABLE_CRON: '1' };

/** All that `read-only` is offered. Web and MCP tools still need an allow rule. */
const READ_ONLY = [
  'Read',
  'Glob',
  'Grep',
  'WebFetch',
  'WebSearch',
  'ListMcpResourcesTool',
  'ReadMcpResourceTool',
  'Agent',
  'TaskStop',
  'Skill',
  'ToolSearch',
  'ReportFindings',
];

/** A skill runs its commands without the tool being offered, and an isolated subagent gets a worktree. */
const WRITE_INDIRECTLY = ['Bash', 'PowerShell', 'Agent(isolation:*)'];

/** The CLI would make a branch and a checkout in the user's repository unasked. */
export const ALWAYS_ASKED = ['EnterWorktree', 'Agent(isolation:worktree)'];

export function toolArgs(preset: 'ask' | 'edit' | 'read-only'): string[] {
  if (preset !== 'read-only') return [`--disallowedTools=${REACH_OTHER_SESSIONS.join()}`];
  return [`--tools=${READ_ONLY.join()}`, `--disallowedTools=${[...REACH_OTHER_SESSIONS, ...WRITE_INDIRECTLY].join()}`];
}
