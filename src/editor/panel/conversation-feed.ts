import type { Cursor, Page as Part, PageRequest, Snapshot, Source } from '../../api/conversations';
import type { RunnerApi } from '../../api/methods';
import { coalesce } from '../../base/coalesce';
import { Disposables } from '../../base/disposable';
import { errorCode } from '../../base/errors';
import { Follower, type FollowListener } from '../../client/follower';
import type { ConversationEvent } from '../../conversation/events';
import type { Page } from './page';

export type Search = NonNullable<PageRequest['find']>;

/** One showing of a conversation: gives the page the parts that it asks for, and all that is added. */
export class ConversationFeed extends Disposables {
  private readonly followers = new Set<Follower>();
  private earlier: Cursor | null = null;
  /** Set while the page has not reached the conversation's end, which is not followed until then. */
  private later: Cursor | undefined;
  /** By the id of the call that started it. A subagent's work is shown from the stream or its transcript, never both. */
  private readonly subagents = new Map<string, 'stream' | Follower>();

  constructor(
    private readonly page: Page,
    private runner: RunnerApi,
    private readonly of: Source,
    private readonly listener: Omit<FollowListener, 'onEvents'>,
  ) {
    super();
  }

  /** Shows the newest part, or the part around what `find` finds. */
  async open(find?: Search): Promise<void> {
    if (!find) return this.follow();
    const { events, earlier, end, hasLater, match } = await this.runner.call('conversation/page', {
      of: this.of,
      find,
    });
    if (this.isDisposed) return;
    this.earlier = earlier;
    this.page.post({ type: 'show', events, hasEarlier: earlier !== null, hasLater, match });
    await this.goOn(end, hasLater);
  }

  /** Goes on from where it is with another runner, or with none. */
  async resume(runner: RunnerApi): Promise<void> {
    this.runner = runner;
    if (!this.isDisposed) await Promise.all([...this.followers].map((follower) => follower.start(runner)));
  }

  readonly loadEarlier = coalesce(async () => {
    if (!this.earlier) return;
    const page = await this.load({ before: this.earlier });
    if (!page) return;
    this.earlier = page.earlier;
    this.page.post({ type: 'earlier', events: page.events, hasEarlier: page.earlier !== null });
  });

  readonly loadLater = coalesce(async () => {
    if (!this.later) return;
    const page = await this.load({ after: this.later });
    if (!page) return;
    this.page.post({ type: 'later', events: page.events, hasLater: page.hasLater });
    await this.goOn(page.end, page.hasLater);
  });

  /** Shows a subagent's own transcript under its call. The page asks again if it learns the subagent's id first. */
  async followSubagent(callId: string, id: string | undefined): Promise<void> {
    const known = this.subagents.get(callId);
    if (known === 'stream') return;
    known?.dispose();
    if (known) this.followers.delete(known);
    const onEvents = (events: ConversationEvent[]): void => this.page.append(events);
    const follower = new Follower({ of: this.of, subagent: { callId, id } }, { onEvents });
    this.subagents.set(callId, follower);
    await this.start(follower);
  }

  /** Undefined if this showing has ended meanwhile, or has to. */
  private async load(range: Omit<PageRequest, 'of'>): Promise<Part | undefined> {
    try {
      const part = await this.runner.call('conversation/page', { of: this.of, ...range });
      return this.isDisposed ? undefined : part;
    } catch (error) {
      if (errorCode(error) !== 'cursor-stale') throw error;
      return void (this.isDisposed || this.listener.onReset?.());
    }
  }

  private async goOn(end: Cursor, hasLater: boolean): Promise<void> {
    this.later = hasLater ? end : undefined;
    if (!hasLater) await this.follow(end);
  }

  private follow(after?: Cursor): Promise<void> {
    const onEvents = (events: ConversationEvent[]): void => this.page.append(this.admit(events));
    const onSnapshot = (snapshot: Snapshot, watch: Disposables): Promise<void> => this.show(snapshot, watch);
    return this.start(new Follower({ of: this.of, after }, { ...this.listener, onEvents, onSnapshot }));
  }

  private async start(follower: Follower): Promise<void> {
    if (this.isDisposed) return;
    this.followers.add(this.add(follower));
    await follower.start(this.runner);
  }

  private async show(snapshot: Snapshot, watch: Disposables): Promise<void> {
    await this.listener.onSnapshot?.(snapshot, watch);
    const { of } = this;
    const last = snapshot.earlier
      ? await this.runner.call('conversation/page', { of, before: snapshot.earlier })
      : undefined;
    if (watch.isDisposed) return;
    this.earlier = last?.earlier ?? null;
    const events = [...(last?.events ?? []), ...this.admit(snapshot.events)];
    this.page.post({ type: 'show', events, hasEarlier: this.earlier !== null, hasLater: false });
  }

  /** Only an agent's stream has its subagents' events. */
  private admit(events: ConversationEvent[]): ConversationEvent[] {
    if (!('agent' in this.of)) return events;
    return events.filter((event) => {
      const parent = 'parent' in event ? event.parent : undefined;
      if (parent && this.subagents.get(parent) instanceof Follower) return false;
      if (parent) this.subagents.set(parent, 'stream');
      if (event.type === 'tool-call') this.subagents.set(event.id, 'stream');
      return true;
    });
  }
}
