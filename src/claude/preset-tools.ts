// Which of the CLI's tools an agent has. They go into flags, which count under every managed policy.
import { fullName, OWN_TOOLS } from './own-tool-names';

/** These list or prompt other sessions, and ask nobody first. */
const REACH_OTHER_SESSIONS = ['ListAgents', 'SendMessage', 'RemoteTrigger', 'Agent(isolation:remote)'];

/**
 * Their timers die with the process, and a durable job is run by whatever session is open in the folder. Hailtree's
 * schedules take their place.
 */
const TIMERS = ['CronCreate', 'CronDelete', 'CronList', 'ScheduleWakeup'];
export const NO_SCHEDULER = { CLAUDE_CODE_DISABLE_CRON: '1' };

/** It spends money later. As an ask rule this outranks any allow rule. */
export const MAKES_SCHEDULE = fullName('schedule');
const UNASKED = OWN_TOOLS.map(fullName).filter((name) => name !== MAKES_SCHEDULE);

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

export function toolArgs(preset: 'ask' | 'edit' | 'read-only' | 'personal'): string[] {
  const isReadOnly = preset === 'read-only';
  const denied = [
    ...TIMERS,
    ...(preset === 'personal' ? [] : REACH_OTHER_SESSIONS),
    ...(isReadOnly ? WRITE_INDIRECTLY : []),
  ];
  const offered = isReadOnly ? [`--tools=${READ_ONLY.join()}`] : [];
  return [...offered, `--disallowedTools=${denied.join()}`, `--allowedTools=${UNASKED.join()}`];
}
