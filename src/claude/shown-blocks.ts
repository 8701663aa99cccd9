import { asArray, asString, type JsonObject } from '../base/json';
import type { ConversationEvent } from '../conversation/events';

/** What a turn has shown and the CLI may yet take back. The transcript never gets any of that. */
export class ShownBlocks {
  /** The blocks that have had deltas, and no `assistant` frame so far. */
  private readonly unfinished = new Set<string>();
  private readonly byFrame = new Map<string, string[]>();

  begin(id: string): void {
    this.unfinished.add(id);
  }

  finish(frameId: string, events: ConversationEvent[]): void {
    const ids = events.flatMap((event) => ('id' in event ? event.id : []));
    for (const id of ids) this.unfinished.delete(id);
    this.byFrame.set(frameId, ids);
  }

  /** For when a response has broken off, or another has taken its place. */
  retractUnfinished(): ConversationEvent[] {
    const ids = [...this.unfinished];
    this.unfinished.clear();
    return retraction(ids);
  }

  /** What this frame says is replaced. The CLI names each one twice: as it drops it, and with what follows. */
  retractNamedIn(frame: JsonObject): ConversationEvent[] {
    const named = [...asArray(frame.retracted_message_uuids), ...asArray(frame.supersedes)];
    const frameIds = named.flatMap((id) => asString(id) ?? []);
    const ids = frameIds.flatMap((frameId) => this.byFrame.get(frameId) ?? []);
    for (const frameId of frameIds) this.byFrame.delete(frameId);
    return retraction(ids);
  }

  clear(): void {
    this.unfinished.clear();
    this.byFrame.clear();
  }
}

export function retraction(ids: string[]): ConversationEvent[] {
  return ids.length > 0 ? [{ type: 'retract', ids }] : [];
}
