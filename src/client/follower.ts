import { randomUUID } from 'node:crypto';
import type { Agent, Run } from '../api/agents';
import type { Snapshot, WatchRequest } from '../api/conversations';
import type { Events, RunnerApi } from '../api/methods';
import { type Disposable, Disposables } from '../base/disposable';
import type { ConversationEvent } from '../conversation/events';

export interface FollowListener {
  /** All else waits until this has settled. `watch` is disposed if the follower has stopped or started anew meanwhile. */
  onSnapshot?(snapshot: Snapshot, watch: Disposables): void | Promise<void>;
  onEvents(events: ConversationEvent[], runId?: string | null): void;
  onReset?(): void;
  /** These three are for an agent's conversation. */
  onRun?(run: Run): void;
  onAgent?(agent: Agent): void;
  onDeleted?(): void;
}

/** Follows one conversation: a snapshot, then all that came after it, in order and once. */
export class Follower implements Disposable {
  private watch: Disposables | undefined;

  constructor(
    private request: Omit<WatchRequest, 'id'>,
    private readonly listener: FollowListener,
  ) {}

  /** To be called for each new connection. An agent's starts from a new snapshot, and a session's where it left off. */
  async start(runner: RunnerApi): Promise<void> {
    this.dispose();
    const watch = (this.watch = new Disposables());
    const { listener, request } = this;
    const id = randomUUID();
    let agent: string | undefined;
    let held: (() => void)[] | undefined = [];
    const on = <E extends keyof Events>(event: E, handle: (payload: Events[E]) => void): void => {
      watch.add(runner.on(event, (payload) => (held ? held.push(() => handle(payload)) : handle(payload))));
    };

    on('conversation/events', (batch) => {
      if (batch.id !== id) return;
      this.request = { ...request, after: batch.end };
      listener.onEvents(batch.events, batch.runId);
    });
    on('conversation/reset', (reset) => reset.id === id && listener.onReset?.());
    on('run/changed', (run) => run.agent === agent && listener.onRun?.(run));
    on('agent/changed', (changed) => changed.name === agent && listener.onAgent?.(changed));
    on('agent/deleted', ({ name }) => name === agent && listener.onDeleted?.());
    // A runner that has gone has no watch left.
    watch.defer(() => void runner.call('conversation/unwatch', { id }).catch(() => undefined));

    try {
      const snapshot = await runner.call('conversation/watch', { id, ...request });
      agent = snapshot.work?.agent.name;
      if (!request.after && !watch.isDisposed) await listener.onSnapshot?.(snapshot, watch);
      if (!watch.isDisposed) this.request = { ...request, after: snapshot.end };
    } catch (error) {
      if (watch.isDisposed) return;
      watch.dispose();
      throw error;
    }
    for (const replay of held) if (!watch.isDisposed) replay();
    held = undefined;
  }

  /** It can be started again. */
  dispose(): void {
    this.watch?.dispose();
  }
}

/** A snapshot has the events of the running run, and often those of the runs just before it. */
export function eventsByRun({ events, work }: Snapshot): Map<string, ConversationEvent[]> {
  const runs = new Map<string, ConversationEvent[]>();
  let start = 0;
  for (const [index, event] of events.entries()) {
    if (event.type !== 'run-end') continue;
    runs.set(event.run.runId, events.slice(start, index + 1));
    start = index + 1;
  }
  if (work?.running) runs.set(work.running.runId, events.slice(start));
  return runs;
}
