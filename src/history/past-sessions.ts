import { setTimeout as sleep } from 'node:timers/promises';
import { coalesce } from '../base/coalesce';
import type { Disposable } from '../base/disposable';
import { HistoryClient } from './client';
import type { HistoryOptions, PastSession, SessionQuery } from './types';

/** Lists past sessions, also for a caller that cannot wait until the index is built. */
export class PastSessions implements Disposable {
  private readonly builder: HistoryClient;
  /** The builder's thread answers nothing while it builds. This one starts only when that happens. */
  private readonly reader: HistoryClient;
  private readonly refresh = coalesce(() => this.builder.call('refresh'));

  constructor(options: () => HistoryOptions) {
    this.builder = new HistoryClient(options);
    this.reader = new HistoryClient(options);
  }

  async all(query: SessionQuery): Promise<PastSession[]> {
    await this.refresh();
    return this.builder.call('sessions', query);
  }

  /** All of them if that is quick, and otherwise those that the index has so far. The building goes on. */
  async soFar(query: SessionQuery, withinMs: number): Promise<PastSession[]> {
    const all = this.all(query);
    const [patience, deadline] = [sleep(withinMs / 3, undefined), sleep(withinMs, [])];
    return (await Promise.race([all, patience])) ?? Promise.race([all, this.reader.call('indexed', query), deadline]);
  }

  dispose(): void {
    this.builder.dispose();
    this.reader.dispose();
  }
}
