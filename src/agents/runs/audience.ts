import { statOf } from '../../base/small-files';
import type { ConversationEvent } from '../../conversation/events';
import type { AgentContext } from '../context';
import type { AgentTranscripts } from '../transcripts';
import { Feed } from './feed';

/** Those who watch an agent's conversation, now or later. */
export class Audience {
  readonly feed: Feed;
  /** The transcript as it was when they last knew all of it. */
  private known: { size: number; time: string } | undefined;

  constructor(
    private readonly agentName: string,
    private readonly transcripts: AgentTranscripts,
    private readonly context: AgentContext,
  ) {
    this.feed = new Feed(() => transcripts.current());
  }

  show(events: ConversationEvent[], runId: string | null): void {
    this.feed.add(events);
    if (events.length > 0) this.context.emit('agent/events', { agent: this.agentName, runId, events });
  }

  /** They have been shown all that the transcript holds. */
  markKnown(): void {
    const size = statOf(this.transcripts.original() ?? '')?.size ?? 0;
    this.known = { size, time: this.context.clock.now().toISOString() };
  }

  /** Whether anything has been said since, as in a terminal. */
  async isBehind(): Promise<boolean> {
    return this.known !== undefined && this.transcripts.wasContinued(this.known);
  }

  /** Makes them read the conversation again. */
  reset(wasOpened = false): void {
    this.markKnown();
    this.feed.reset();
    this.context.emit('agent/reset', { name: this.agentName, wasOpened });
  }
}
