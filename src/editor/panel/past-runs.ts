import type { Run } from '../../api/agents';
import type { TranscriptPage } from '../../claude/transcript-events';
import type { ConversationEvent } from '../../conversation/events';

/**
 * A transcript does not say how a run ended or what it cost, but the runner does. This gives a function that puts each
 * run's end among a page's events, by time. It takes the pages newest first.
 */
export function runEndsFor(runs: Run[]): (page: TranscriptPage) => ConversationEvent[] {
  // A message that was withdrawn from the queue never became part of the conversation.
  const left = runs.filter(({ startedAt, endedAt }) => startedAt && endedAt);
  return ({ events }) => {
    const placed: ConversationEvent[] = [];
    const placeLast = (): void => {
      const { runId, status, error, tokens, costUsd, durationMs } = left.pop() as Run;
      placed.push({ type: 'run-end', run: { runId, status, error, tokens, costUsd, durationMs } });
    };
    for (const event of events.toReversed()) {
      const at = 'at' in event ? event.at : undefined;
      while (at && isBeforeEndOf(left.at(-1), event, at)) placeLast();
      placed.push(event);
    }
    return placed.reverse();
  };
}

function isBeforeEndOf(run: Run | undefined, event: ConversationEvent, at: string): boolean {
  if (!run?.endedAt) return false;
  // The next prompt can follow within the same millisecond. A run's own prompt bears its id.
  return event.type === 'prompt' && event.id !== run.runId ? at < run.endedAt : at <= run.endedAt;
}
