import type { Failure } from '../../claude/turn-failures';
import { formatUsd } from '../../conversation/labels';
import type { AgentRecord, RunRecord } from '../records';

/** What a run may still spend, if there is a limit. `spentToday` is without the run itself. */
export function budgetLeft({ dailyBudgetUsd }: AgentRecord, run: RunRecord, spentToday: number): number | undefined {
  const left = Math.min(run.options.maxBudgetUsd ?? Infinity, (dailyBudgetUsd ?? Infinity) - spentToday);
  return left === Infinity ? undefined : Number(left.toFixed(9));
}

/** Names the budget that a run has reached: its own, or the day's. */
export function budgetFailure(agent: AgentRecord, run: RunRecord, spentToday: number): Failure {
  const { maxBudgetUsd } = run.options;
  const spent = run.costUsd ?? 0;
  if (maxBudgetUsd !== undefined && maxBudgetUsd === budgetLeft(agent, run, spentToday)) {
    return {
      code: 'budget',
      message: `The run reached its budget of ${formatUsd(maxBudgetUsd)} and was ended, having spent ${formatUsd(spent)}. Send a message with a higher budget to go on.`,
    };
  }
  return {
    code: 'daily-budget',
    message: `${agent.name} has spent ${formatUsd(spentToday + spent)} today, and its daily budget is ${formatUsd(agent.dailyBudgetUsd ?? 0)}. Raise the budget, or send the message again after midnight.`,
  };
}
