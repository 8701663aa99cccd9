import type { AskLog, SettledAsk } from '../../agents/ask-log';
import type { ConversationEvent } from '../../conversation/events';

/** Puts a session's settled asks among a page's events: each after its call, and there by its time. */
export function withAsks(events: ConversationEvent[], sessionId: string, log: AskLog): ConversationEvent[] {
  const callIds = events.flatMap((event) => (event.type === 'tool-call' ? event.id : []));
  const asks = callIds.length > 0 ? log.after(sessionId, callIds) : [];
  const placed: ConversationEvent[] = [];
  let due: SettledAsk[] = [];
  for (const event of events) {
    const at = ('at' in event && event.at) || '';
    while (due[0] && (event.type === 'tool-call' || at > due[0].ask.createdAt))
      placed.push(...eventsOf(due.splice(0, 1)));
    placed.push(event);
    if (event.type === 'tool-call') due = asks.filter(({ callId }) => callId === event.id);
  }
  return [...placed, ...eventsOf(due)];
}

function eventsOf(asks: SettledAsk[]): ConversationEvent[] {
  return asks.flatMap(({ ask, settlement }): ConversationEvent[] => [
    { type: 'ask', ask, at: ask.createdAt },
    { type: 'ask-settled', id: ask.id, settlement },
  ]);
}
