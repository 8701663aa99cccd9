import type { AgentSnapshot } from '../../api/agents';
import { statOf } from '../../base/small-files';
import type { ConversationEvent } from '../../conversation/events';

/** Some CLIs write a turn to the transcript a moment after its result. */
const FLUSH_MS = 1000;
const MAX_CARRIED_EVENTS = 100;

/**
 * What a new watcher needs: a point up to which the transcript is complete, and the events since. The transcript
 * lacks what is still being streamed, and asks and failures altogether.
 */
export class Feed {
  /** Undefined while there are no events, and the whole transcript counts. */
  private start: { end: number } | undefined;
  private events: ConversationEvent[] = [];
  private addedAt = 0;
  /** How many of the events are from before `start`. */
  private carried = 0;

  constructor(private readonly transcript: () => string | undefined) {}

  /** A run begins, so the transcript can take over what came before. */
  advance(): void {
    if (performance.now() - this.addedAt < FLUSH_MS && this.events.length < MAX_CARRIED_EVENTS) return;
    const settled = new Set(this.events.map((event) => event.type === 'ask-settled' && event.id));
    const openAsks = this.events.filter((event) => event.type === 'ask' && !settled.has(event.ask.id));
    const reports = lateResults(this.events.slice(this.carried));
    this.reset();
    this.add([...reports, ...openAsks]);
    this.carried = this.events.length;
  }

  reset(): void {
    this.start = undefined;
    this.events = [];
    this.carried = 0;
  }

  add(events: ConversationEvent[]): void {
    this.start ??= { end: sizeOf(this.transcript()) };
    this.addedAt = performance.now();
    for (const event of events) {
      const last = this.events.at(-1);
      const isSameBlock = last?.type === 'delta' && 'id' in event && event.id === last.id;
      if (!isSameBlock) this.events.push(event);
      else this.events.splice(-1, 1, event.type === 'delta' ? { ...last, text: last.text + event.text } : event);
    }
  }

  snapshot(): Pick<AgentSnapshot, 'transcript' | 'events'> {
    const path = this.transcript();
    const end = this.start?.end ?? sizeOf(path);
    return { transcript: path && end > 0 ? { path, end } : null, events: [...this.events] };
  }
}

/** The ends of background tasks. The transcript gets each only with the turn that tells the model of it. */
function lateResults(events: ConversationEvent[]): ConversationEvent[] {
  const awaitingFirst = new Set<string>();
  return events.filter((event) => {
    if (event.type === 'tool-call') awaitingFirst.add(event.id);
    return event.type === 'tool-result' && !awaitingFirst.delete(event.id) && !event.parent;
  });
}

function sizeOf(file: string | undefined): number {
  return (file && statOf(file)?.size) || 0;
}
