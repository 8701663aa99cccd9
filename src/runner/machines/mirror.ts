import type { Agent } from '../../api/agents';
import type { Picture, Standing } from '../../api/follow';
import type { Ask, Settlement } from '../../conversation/asks';
import type { Session } from '../../sessions/session';
import type { News } from './translations';

const MAX_ITEMS = 1000;
/** An ask holds its tool's whole input. */
const MAX_LENGTH = 64 * 1024 * 1024;

const NO_STANDING: Standing = { schedules: [], replies: [], limits: [], trusted: [], hasHook: false, hasBridge: false };

/** What is known of one machine, so that no list ever waits for it. Each change is told as the event that it would be here. */
export class Mirror {
  readonly sessions = new Map<string, Session>();
  readonly asks = new Map<string, Ask>();
  readonly agents = new Map<string, Agent>();
  standing = NO_STANDING;
  private readonly lengths = new WeakMap<object, number>();

  constructor(private readonly tell: (news: News) => void) {}

  /** Whether the machine has told of more than any runner has. */
  get isOverfull(): boolean {
    const lists = [this.sessions, this.asks, this.agents].map((items) => [...items.values()]);
    const length = lists.flat().reduce((sum, item) => sum + this.lengthOf(item), 0);
    return length > MAX_LENGTH || lists.some((items) => items.length > MAX_ITEMS);
  }

  apply(news: News): void {
    const { event, payload } = news;
    if (event === 'session/changed') {
      for (const key of payload.gone) this.sessions.delete(key);
      for (const session of payload.changed) this.sessions.set(session.key, session);
    } else if (event === 'ask/opened') {
      if (this.asks.has(payload.id)) return;
      this.asks.set(payload.id, payload);
    } else if (event === 'ask/settled') this.asks.delete(payload.ask.id);
    else if (event === 'agent/changed') this.agents.set(payload.name, payload);
    else if (event === 'agent/deleted') this.agents.delete(payload.name);
    else if (event === 'follow/standing') this.standing = { ...this.standing, ...payload };
    this.tell(news);
  }

  replace({ sessions, asks, agents, standing }: Picture): void {
    this.showRows(sessions);
    this.withdraw(
      [...this.asks.values()].filter(({ id }) => !asks.some((ask) => ask.id === id)),
      null,
    );
    for (const ask of asks) this.apply({ event: 'ask/opened', payload: ask });
    for (const name of this.agents.keys()) {
      if (!agents.some((agent) => agent.name === name)) this.apply({ event: 'agent/deleted', payload: { name } });
    }
    for (const agent of agents) this.apply({ event: 'agent/changed', payload: agent });
    this.apply({ event: 'follow/standing', payload: standing });
  }

  /** Rows and agents stay, since they have not ended, but nothing is left in them that passes for live. */
  lose(problem: string, seenAt: string): void {
    const stale = { state: 'idle', reason: 'unreachable', blocked: false, unread: false, snoozed: false } as const;
    const unknown = { limitedUntil: null, openTool: null, subagents: [] };
    this.showRows(
      [...this.sessions.values()].map((row) => ({ ...row, ...stale, ...unknown, since: seenAt, hint: problem })),
    );
    this.withdraw([...this.asks.values()], 'unreachable');
    for (const agent of this.agents.values()) {
      this.apply({ event: 'agent/changed', payload: { ...agent, state: 'held', heldBecause: problem } });
    }
  }

  /** Its agents are not told as deleted, which would have surfaces drop their drafts and channels. */
  clear(): void {
    this.showRows([]);
    this.withdraw([...this.asks.values()], null);
    this.agents.clear();
    this.apply({ event: 'follow/standing', payload: NO_STANDING });
  }

  private showRows(changed: Session[]): void {
    const keys = new Set(changed.map(({ key }) => key));
    const gone = [...this.sessions.keys()].filter((key) => !keys.has(key));
    if (changed.length + gone.length > 0) this.apply({ event: 'session/changed', payload: { changed, gone } });
  }

  private withdraw(asks: Ask[], by: Settlement['by']): void {
    for (const ask of asks)
      this.apply({ event: 'ask/settled', payload: { ask, settlement: { outcome: 'withdrawn', by } } });
  }

  private lengthOf(item: object): number {
    const length = this.lengths.get(item) ?? JSON.stringify(item).length;
    this.lengths.set(item, length);
    return length;
  }
}
