import type { Run } from '../../api/agents';
import type { TranscriptPage } from '../../claude/transcript-events';
import type { ConversationEvent } from '../../conversation/events';
import { promptOf, runEnd } from '../../conversation/run-events';

/** The runs since the conversation began. Those that failed before it had a session belong to it too. */
export function runsOfConversation(runs: Run[], sessionId: string | null): Run[] {
  const start = runs.findLastIndex((run) => run.sessionId !== null && run.sessionId !== sessionId);
  return runs.filter((run, index) => (run.sessionId === null ? index > start : run.sessionId === sessionId));
}

/**
 * A transcript does not say how a run ended or what it cost, and lacks a message that never reached the CLI. The runner
 * knows both. This gives a function that puts them among a page's events, by time. It takes the pages newest first.
 */
export function runEndsFor(runs: Run[]): (page: Pick<TranscriptPage, 'events' | 'start'>) => ConversationEvent[] {
  // A message that was withdrawn from the queue never became part of the conversation.
  const left = runs.filter(({ startedAt, endedAt }) => startedAt && endedAt);
  return ({ events, start }) => {
    const placed: ConversationEvent[] = [];
    const placeLast = (previous: string): void => {
      const run = left.pop() as Run;
      placed.push(runEnd(run));
      if (run.status !== 'completed' && previous < (run.startedAt ?? '')) placed.push(...promptOf(run));
    };
    for (const event of events.toReversed()) {
      const at = 'at' in event ? event.at : undefined;
      while (at && isBeforeEndOf(left.at(-1), event, at)) placeLast(at);
      placed.push(event);
    }
    while (start === 0 && left.length > 0) placeLast('');
    return placed.reverse();
  };
}

function isBeforeEndOf(run: Run | undefined, event: ConversationEvent, at: string): boolean {
  if (!run?.endedAt) return false;
  // The next prompt can follow within the same millisecond. A run's own prompt bears its id.
  return event.type === 'prompt' && event.id !== run.runId ? at < run.endedAt : at <= run.endedAt;
}
