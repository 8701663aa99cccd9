import { toolDetail } from '../../claude/tools';
import { type Failure, formatTime, type UsageLimit } from '../../claude/turn-failures';
import type { AgentContext } from '../context';
import type { Plan } from '../process/plan';
import { newRun, publicRun, type RunOptions, type RunRecord } from '../records';
import type { Queue } from './queue';

/** The conversation has the first message and all that was done for it, so that is not sent again. */
const GO_ON =
  'A usage limit cut your work short, and has now reset. Go on with what I had asked for and you have not finished, from where you stopped. Do not repeat what you have already done.';

/** Queues the rest of a run that a usage limit has cut short in this process. Returns what that run is to say. */
export function continueLater(
  cut: RunRecord,
  { resetsAt }: UsageLimit,
  process: Plan,
  queue: Queue,
  context: AgentContext,
): Failure {
  // The process can begin more turns by itself, which meet the same limit. One message goes on with all of them.
  let rest = queue.runs().find(({ options }) => options.continues);
  if (!rest) {
    rest = { ...restOf(cut, process.runOptions), createdAt: context.clock.now().toISOString() };
    queue.add(rest, { env: process.senderEnv });
    context.emit('run/changed', publicRun(rest));
  }
  cut.options = { ...cut.options, continuedBy: rest.runId };
  const message = `The usage limit is reached and resets ${formatTime(resetsAt)}. The work goes on by itself then, unless you stop the agent.`;
  return { code: 'usage-limit', message };
}

/** The rules are those of the process, since a turn that nobody prompted has none of its own. */
function restOf(cut: RunRecord, { allowedTools, disallowedTools, maxBudgetUsd }: RunOptions): RunRecord {
  const { plan, schedule, verbatim } = cut.options;
  // This one is Claude Code's own work, of which the model knows nothing.
  const isCompaction = !verbatim && /^\/compact\b/.test(cut.prompt);
  const wasApproved = cut.asks.some(({ outcome, tool }) => outcome === 'allow' && isPlanApproval(tool));
  const options = {
    allowedTools,
    disallowedTools,
    maxBudgetUsd: maxBudgetUsd && Math.max(maxBudgetUsd - (cut.costUsd ?? 0), Number.EPSILON),
    plan: plan && !wasApproved,
    schedule,
    continues: cut.runId,
  };
  return newRun(cut.agent, cut.origin, { prompt: isCompaction ? cut.prompt : GO_ON, options });
}

function isPlanApproval(tool: string): boolean {
  return toolDetail(tool, {}).kind === 'plan';
}
