import { setTimeout as sleep } from 'node:timers/promises';
import { isOutOfReach, isRunnerGone } from '../../api/runner-errors';
import { coalesce } from '../../base/coalesce';
import { Disposables } from '../../base/disposable';
import { errorMessage } from '../../base/errors';
import { readerOf } from '../../client/stand-in';
import type { Session } from '../../sessions/session';
import type { HookStatus } from '../../setup/hook/status';
import type { Card } from '../../webview/needs-you/messages';
import type { Host } from '../host';
import { hookStatusOf } from '../machines/hook';
import { cardOf } from './cards';
import { type LastWord, lastWordOf } from './last-word';
import { lacksItsAsk, rowOfAsk, type Wait, waitsOf } from './waits';

/** A row and its ask come and go within this time of each other. */
const ASK_LAG_MS = 3000;
/** Ages are shown in minutes, and the hook may be installed from anywhere. */
const TICK_MS = 10_000;

/** These fill a side bar. Reading the others would take the processor from the page while it loads. */
const FIRST_CARDS = 5;
/** A card of a slower machine is drawn from its row, and filled in later. */
const REMOTE_PATIENCE_MS = 100;

/** Gives the cards whenever they may have changed. It exists only while the view is visible. */
export class CardFeed extends Disposables {
  /** When each row's last ask was settled. */
  private readonly settledAt = new Map<string, number>();
  private limit = FIRST_CARDS;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly host: Host,
    /** By the id of their wait. They outlast the feed, so that showing the view again reads nothing. */
    private readonly lastWords: Map<string, Promise<LastWord | undefined>>,
    private readonly listener: (cards: Card[], isAll: boolean) => void,
  ) {
    super();
    const { sessions, sessionsProblem, isRunnerSilent, asks, machines, runner } = host;
    for (const cell of [sessions, sessionsProblem, isRunnerSilent, asks, machines])
      this.add(cell.onDidChange(() => this.update()));
    this.add(
      runner.on('ask/settled', ({ ask }) => this.settledAt.set(rowOfAsk(sessions.value, ask)?.key ?? '', Date.now())),
    );
    this.defer(() => clearTimeout(this.timer));
    this.update();
  }

  /** Until this is called, it gives only the first cards. */
  giveAll(): void {
    this.limit = Infinity;
    this.update();
  }

  update(): void {
    this.host.background('Drawing the cards', this.refresh());
  }

  private readonly refresh = coalesce(async () => {
    // All listeners of the event that led here come first.
    await Promise.resolve();
    const { sessions, sessionsProblem, asks, machines } = this.host;
    if (this.isDisposed || sessionsProblem.value === undefined) return;
    const now = Date.now();
    const hookOf = hookStatuses(this.host);
    const all = waitsOf(sessions.value, asks.value).map((wait) => {
      const hook = lacksItsAsk(wait) ? hookOf(wait.session) : undefined;
      return { wait, hook, dueAt: this.dueAt(wait, hook) };
    });
    for (const id of this.lastWords.keys()) if (!all.some(({ wait }) => wait.id === id)) this.lastWords.delete(id);
    for (const [key, at] of this.settledAt) if (now - at > ASK_LAG_MS) this.settledAt.delete(key);

    clearTimeout(this.timer);
    const delays = all.map(({ dueAt }) => (dueAt > now ? dueAt - now : TICK_MS));
    // An outage's age is shown too.
    if (all.length > 0 || machines.value.some(({ problem }) => problem))
      this.timer = setTimeout(() => this.update(), Math.min(TICK_MS, ...delays));
    const due = all.filter(({ dueAt }) => dueAt <= now);
    const cards = await Promise.all(
      due
        .slice(0, this.limit)
        .map(async ({ wait, hook }) => cardOf(wait, { hook, lastWord: await this.lastWord(wait) }, now)),
    );
    if (!this.isDisposed) this.listener(cards, cards.length === due.length);
  });

  /** A card that sends the user to the terminal must not flash up while the ask is on its way, or just answered. */
  private dueAt(wait: Wait, hook: HookStatus | undefined): number {
    const { session, since } = wait;
    if (!session || !lacksItsAsk(wait) || (session.origin !== 'agent' && (!hook || hook.missing))) return 0;
    const changedAt = Math.max(Date.parse(since ?? '') || 0, this.settledAt.get(session.key) ?? 0);
    // A time in the future means that the clock was set.
    return changedAt > Date.now() ? 0 : changedAt + ASK_LAG_MS;
  }

  private lastWord({ id, ask, session }: Wait): Promise<LastWord | undefined> | undefined {
    if (ask) return undefined;
    const { host, lastWords } = this;
    const known = lastWords.get(id);
    if (known) return known;
    const reading = lastWordOf(readerOf(host.isRunnerSilent.value ? undefined : host.runner.current), session).catch(
      (error: Error) => {
        if (isRunnerGone(error) || isOutOfReach(error)) lastWords.delete(id);
        return void host.log.warn(`Reading a conversation's end failed: ${errorMessage(error)}`);
      },
    );
    const soon = session.machine ? Promise.race([reading, sleep(REMOTE_PATIENCE_MS, undefined)]) : reading;
    lastWords.set(id, soon);
    void reading.then((word) => {
      if (soon === reading || !word) return;
      lastWords.set(id, reading);
      this.update();
    });
    return soon;
  }
}

/** Reads each account's settings once. */
function hookStatuses(host: Host): (session: Session | undefined) => HookStatus | undefined {
  const known = new Map<string, HookStatus | undefined>();
  return (session) => {
    if (!session?.configDir || session.origin === 'agent' || session.source !== 'registry') return undefined;
    const status = known.get(session.configDir) ?? hookStatusOf(host, session);
    known.set(session.configDir, status);
    return status;
  };
}
