import type { Environment } from '../../base/paths';
import { toolDetail } from '../../claude/tools';
import { type Failure, formatTime, type UsageLimit } from '../../claude/turn-failures';
import type { AgentContext } from '../context';
import { newRun, publicRun, type RunRecord } from '../records';
import type { Queue } from './queue';

/** The conversation has the first message and all that was done for it, so that is not sent again. */
const GO_ON =
  'A usage limit cut your work short, and has now reset. Go on with my last request from where you stopped. Do not repeat what you have already done.';

/** Queues the rest of a run that a usage limit has cut short, under the same rules. Returns what that run is to say. */
export function continueLater(
  cut: RunRecord,
  { resetsAt }: UsageLimit,
  env: Environment,
  queue: Queue,
  context: AgentContext,
): Failure {
  const { allowedTools, disallowedTools, maxBudgetUsd, plan, schedule } = cut.options;
  const budgetLeft = maxBudgetUsd && Math.max(maxBudgetUsd - (cut.costUsd ?? 0), Number.EPSILON);
  // This one is Claude Code's own work, of which the model knows nothing.
  const isCompaction = !cut.options.verbatim && /^\/compact\b/.test(cut.prompt);
  const wasApproved = cut.asks.some(({ outcome, tool }) => outcome === 'allow' && isPlanApproval(tool));
  const options = {
    allowedTools,
    disallowedTools,
    maxBudgetUsd: budgetLeft,
    plan: plan && !wasApproved,
    schedule,
    continues: cut.runId,
  };
  const fields = { prompt: isCompaction ? cut.prompt : GO_ON, options, createdAt: context.clock.now().toISOString() };
  const rest = newRun(cut.agent, cut.origin, fields);
  queue.add(rest, { env });
  cut.options = { ...cut.options, continuedBy: rest.runId };
  context.emit('run/changed', publicRun(rest));
  const message = `The usage limit is reached and resets ${formatTime(resetsAt)}. The work goes on by itself then, unless you stop the agent.`;
  return { code: 'usage-limit', message };
}

function isPlanApproval(tool: string): boolean {
  return toolDetail(tool, {}).kind === 'plan';
}
