import type { APIMessage } from 'discord.js';
import { Disposables } from '../base/disposable';
import type { Bridge } from './bridge';
import { persist } from './persist';
import { PAGE_SIZE } from './poster';

const REMEMBERED_IDS = 500;

/** Hands each message of one channel to `handle`, once and in order, also those that came while the bot was away. */
export class Inbox {
  private readonly disposables = new Disposables();
  private readonly waiting = new Map<string, APIMessage>();
  /** Discord may deliver a message twice, or after a later one, so the cursor alone does not tell what is new. */
  private readonly handled = new Set<string>();
  private readonly firstCursor: string;
  private isBehind = true;
  private readonly drain: () => Promise<void>;

  constructor(
    private readonly bridge: Bridge,
    private readonly channelId: string,
    private readonly handle: (message: APIMessage) => Promise<void>,
  ) {
    this.firstCursor = this.cursor;
    this.drain = persist('Reading a channel', bridge.log, () => this.work());
    this.disposables.add(bridge.poster.onDidChangeAccess(() => this.catchUp()));
    void this.drain();
  }

  receive(message: APIMessage): void {
    this.waiting.set(message.id, message);
    void this.drain();
  }

  /** For after a gap in the gateway's events. */
  catchUp(): void {
    this.isBehind = true;
    void this.drain();
  }

  dispose(): void {
    this.disposables.dispose();
  }

  private get cursor(): string {
    return this.bridge.records.get('cursor', this.channelId) ?? this.channelId;
  }

  private async work(): Promise<void> {
    while (!this.disposables.isDisposed) {
      // The gap is filled first, or a new message would move the cursor past it.
      if (this.isBehind) await this.fetchMissed();
      const messages = [...this.waiting.values()].sort((a, b) => (isAfter(a.id, b.id) ? 1 : -1));
      if (messages.length === 0) return;
      for (const message of messages) {
        if (this.isBehind) break;
        const isNew = isAfter(message.id, this.firstCursor) && !this.handled.has(message.id) && !message.author.bot;
        if (isNew) await this.handle(message);
        this.waiting.delete(message.id);
        if (isNew) this.remember(message.id);
        if (this.disposables.isDisposed) return;
        if ((isNew || message === messages.at(-1)) && isAfter(message.id, this.cursor)) {
          await this.bridge.records.save(['cursor', this.channelId, message.id]);
        }
      }
    }
  }

  private async fetchMissed(): Promise<void> {
    this.isBehind = false;
    try {
      for (let after = this.cursor; ;) {
        const page = await this.bridge.poster.fetchAfter(this.channelId, after);
        for (const message of page) {
          this.waiting.set(message.id, message);
          if (isAfter(message.id, after)) after = message.id;
        }
        if (page.length < PAGE_SIZE) return;
      }
    } catch (error) {
      this.isBehind = true;
      throw error;
    }
  }

  private remember(id: string): void {
    this.handled.add(id);
    for (const old of [...this.handled].slice(0, -REMEMBERED_IDS)) this.handled.delete(old);
  }
}

function isAfter(id: string, other: string): boolean {
  return BigInt(id) > BigInt(other);
}
