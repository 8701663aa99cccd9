// What a session that waits has said or asked last, from the end of its conversation.
import type { Setup } from '../../api/agents';
import type { RunnerApi } from '../../api/methods';
import type { Schedule } from '../../api/schedules';
import { askKindOf } from '../../claude/permission';
import type { Ask } from '../../conversation/asks';
import { editOf } from '../../conversation/edits';
import { EMPTY_CONVERSATION, type Entry, reduce } from '../../conversation/reducer';
import { toolLabel } from '../../conversation/tools';
import { hasOpenAsk } from '../../sessions/reach';
import { drivingAgent, type Session } from '../../sessions/session';

export type Request = Pick<Ask, 'kind' | 'tool' | 'input' | 'detail' | 'replaced'>;
export type LastWord =
  | { request: Request }
  | { answer: string; isMergeable?: boolean }
  | { error: string; isSchedulePaused?: boolean }
  | { setup: Setup; output: string };

/** An answer is the last record but for notices. An open call can lie before many others of its batch. */
const RECORDS = { answer: 4, request: 40 };
/** Messages that were withdrawn or are held can follow the run that has the result. */
const RECENT_RUNS = 20;

/** Undefined if the conversation does not have it. */
export async function lastWordOf(runner: RunnerApi, session: Session): Promise<LastWord | undefined> {
  if (hasOpenAsk(session)) return openRequest(runner, session);
  const agent = drivingAgent(session);
  const result = agent ? await resultOf(runner, agent, session) : undefined;
  if (result) return result;
  const entries = await lastEntries(runner, session.transcript, RECORDS.answer);
  if (session.blocked) {
    const error = entries.findLast((entry) => entry.type === 'notice' && entry.kind === 'error');
    return error?.type === 'notice' ? { error: error.text } : undefined;
  }
  const answer = entries.findLast((entry) => entry.type === 'text');
  return answer?.type === 'text' ? { answer: answer.text } : undefined;
}

/** An agent's row is ahead of its transcript, which also lacks most failures. */
async function resultOf(runner: RunnerApi, agent: string, { since }: Session): Promise<LastWord | undefined> {
  const [{ setup, place, stalledSince, heldBecause }, runs] = await Promise.all([
    runner.call('agent/get', { name: agent }),
    runner.call('run/summaries', { agent, limit: RECENT_RUNS }),
  ]);
  if (setup?.error) return { setup, ...(await runner.call('setup/log', { name: agent })) };
  if (stalledSince && heldBecause) return { error: heldBecause };
  const run = runs.findLast(({ endedAt }) => endedAt === since);
  if (!run || run.errorCode === 'schedule-paused') {
    const { problem } = (await pausedByFailures(runner, agent))[0] ?? {};
    if (problem) return { error: problem, isSchedulePaused: true };
  }
  if (!run) return undefined;
  if (run.error) return { error: run.error };
  return { answer: (await runner.call('run/get', { runId: run.runId })).text, isMergeable: place === 'worktree' };
}

/** An older runner has no schedules. */
export async function pausedByFailures(runner: RunnerApi, agent: string): Promise<Schedule[]> {
  return (await runner.call('schedule/list', { agent }).catch(() => [])).filter(({ problem }) => problem);
}

/** The call that the row names. A subagent's is in a transcript of its own. */
async function openRequest(runner: RunnerApi, session: Session): Promise<LastWord | undefined> {
  const { openTool, transcript, subagents } = session;
  if (!openTool) return undefined;
  for (const file of [transcript, ...subagents.map((subagent) => subagent.transcript)]) {
    const calls = (await lastEntries(runner, file, RECORDS.request)).filter((entry) => entry.type === 'tool');
    const call = calls.find(({ state, name, detail }) => state === 'running' && toolLabel(name, detail) === openTool);
    if (!call) continue;
    const { name: tool, input, detail } = call;
    // Only an ask tells what a file holds, and a call that replaces one must not pass for one that only adds.
    const replaced = editOf(call)?.replacesFile ? ({ unseen: 'unknown' } as const) : undefined;
    return { request: { kind: askKindOf(detail), tool, input, detail, replaced } };
  }
  return undefined;
}

async function lastEntries(runner: RunnerApi, transcript: string | null, records: number): Promise<readonly Entry[]> {
  if (!transcript) return [];
  const { events } = await runner.call('conversation/page', { of: { transcript }, records });
  return reduce(EMPTY_CONVERSATION, events).entries;
}
