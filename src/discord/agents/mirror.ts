import type { Agent, Run } from '../../api/agents';
import type { Snapshot } from '../../api/conversations';
import { Disposables } from '../../base/disposable';
import { errorCode } from '../../base/errors';
import { eventsByRun, Follower } from '../../client/follower';
import { machineOf } from '../../conversation/machines';
import { discordTimings } from '../../discord-app/timings';
import type { Bridge } from '../bridge';
import { persist, unlessShutOut } from '../persist';
import type { Link } from '../records';
import { literal } from '../text/markdown';
import { backlogOf } from './backlog';
import { Pace } from './pace';
import { RunView } from './run-view';
import { SetupView } from './setup-view';
import type { Delay } from './steering';

/** Shows all of an agent's runs in its channel, wherever they began. */
export class Mirror {
  /** Settles once the channel has what has happened so far. */
  readonly update: () => Promise<void>;

  private readonly disposables = new Disposables();
  private readonly views = new Map<string, RunView>();
  private readonly follower: Follower;
  private readonly pace = new Pace();
  private readonly setupView: SetupView;
  private agent: Agent | undefined;
  private isLoaded = false;
  /** What has still to be said of the runs that are left out. */
  private skippedNote: string | undefined;
  private toldHold: string | null = null;
  private typing: NodeJS.Timeout | undefined;

  constructor(
    private readonly bridge: Bridge,
    private readonly name: string,
    readonly link: Link,
  ) {
    const { poster, runner, log } = bridge;
    this.setupView = new SetupView(bridge, name, link.channelId);
    this.update = persist(`Showing ${name}`, log, () => this.show());
    this.follower = new Follower(
      { of: { agent: name } },
      {
        onSnapshot: (snapshot) => this.catchUp(snapshot),
        onEvents: (events, runId) => this.changed(() => this.views.get(runId ?? '')?.add(events)),
        onRun: (run) => this.changed(() => this.track(run)),
        onAgent: (agent) => this.changed(() => this.setAgent(agent)),
        onDeleted: () => this.changed(() => (this.isLoaded = false)),
      },
    );
    this.disposables.add(this.follower);
    this.disposables.add(poster.onDidChangeAccess(() => void this.update()));
    this.disposables.add(runner.on('setup/output', ({ agent }) => agent === name && void this.update()));
    this.disposables.add(
      runner.on(
        'machine/reached',
        ({ machine }) => machine === machineOf(name) && this.changed(() => (this.isLoaded = false)),
      ),
    );
    void this.update();
  }

  dispose(): void {
    this.disposables.dispose();
    clearInterval(this.typing);
  }

  private changed(apply: () => void): void {
    apply();
    this.syncTyping();
    void this.update();
  }

  private setAgent(agent: Agent | undefined): void {
    this.agent = agent;
    this.setupView.setup = agent?.setup ?? null;
  }

  private async show(): Promise<void> {
    if (!this.isLoaded && !this.disposables.isDisposed) await this.load();
    await this.pace.beforeUpdate();
    if (this.disposables.isDisposed) return;
    const { poster, records } = this.bridge;
    const { channelId } = this.link;

    if (this.skippedNote) {
      const post = { content: this.skippedNote, isSilent: true };
      await poster.send(channelId, `skipped ${records.get('shown', this.name)?.until}`, post);
      this.skippedNote = undefined;
    }
    // Each run is taken as it is now. One that ends meanwhile is finished by the next update, in its turn.
    const order = ({ endedAt, createdAt }: Run): string => endedAt ?? `~${createdAt}`;
    const views = [...this.views.values()].map((view) => ({ view, run: view.run }));
    for (const { run } of views) {
      if (run.joined && run.origin === 'discord') await this.views.get(run.joined)?.noteAwaited();
    }
    for (const { view, run } of views.sort((a, b) =>
      order(a.run) < order(b.run) ? -1 : Number(order(a.run) > order(b.run)),
    )) {
      if (run.status === 'queued' && view.run.status !== 'queued') continue;
      // The rest of a run is queued a moment before that run ends.
      if (run.status === 'queued' && this.views.has(run.continues ?? '')) continue;
      await view.show(run, this.pace, this.delay());
      if (this.disposables.isDisposed) return;
      if (run.endedAt) await this.finish(run.runId, run.endedAt);
    }
    await this.setupView.show(this.pace);
    await this.tellHold();
  }

  private delay(): Delay | undefined {
    if ([...this.views.values()].some(({ run }) => run.status === 'running')) return { kind: 'turn' };
    return this.agent?.state === 'held' ? { kind: 'hold', until: this.agent.limitedUntil } : undefined;
  }

  private async load(): Promise<void> {
    try {
      this.isLoaded = true;
      await this.follower.start(this.bridge.runner);
      this.syncTyping();
    } catch (error) {
      this.isLoaded = false;
      if (errorCode(error) !== 'agent-not-found') throw error;
      await this.unlink();
    }
  }

  /** Makes a view for each run that the channel lacks. */
  private async catchUp(snapshot: Snapshot): Promise<void> {
    const { runner } = this.bridge;
    this.setAgent(snapshot.work?.agent);
    if (this.agent?.createdAt !== this.link.createdAt) return this.unlink();

    const { runs, note } = await backlogOf(this.bridge, this.name, (run) => this.isShown(run));
    this.skippedNote = note;
    for (const { runId } of runs) this.track(await runner.call('run/get', { runId }));
    for (const [runId, events] of eventsByRun(snapshot)) this.views.get(runId)?.add(events, { fromStart: true });
  }

  private track(run: Run): void {
    const view = this.views.get(run.runId);
    if (view) view.run = view.run.endedAt ? view.run : run;
    else if (!this.isShown(run)) this.views.set(run.runId, new RunView(this.bridge, this.link.channelId, run));
  }

  private isShown({ runId, endedAt }: Pick<Run, 'runId' | 'endedAt'>): boolean {
    const shown = this.bridge.records.get('shown', this.name);
    return Boolean(shown && endedAt && (endedAt < shown.until || shown.runIds.includes(runId)));
  }

  private async finish(runId: string, endedAt: string): Promise<void> {
    const { records } = this.bridge;
    const shown = records.get('shown', this.name);
    // The runs of one turn need not be reported in the order of their ends.
    const isLatest = !shown || endedAt > shown.until;
    const next = isLatest ? { until: endedAt, runIds: [runId] } : { ...shown, runIds: [...shown.runIds, runId] };
    this.views.delete(runId);
    await records.save(['shown', this.name, next], ['run', runId, null]);
  }

  /** A mark on a message does not say why nothing happens. */
  private async tellHold(): Promise<void> {
    const { poster, due } = this.bridge;
    const queued = [...this.views.values()].map(({ run }) => run).filter(({ status }) => status === 'queued');
    // A run that a limit has paused has said so.
    const unexplained = queued.filter(({ continues }) => !continues || !this.agent?.limitedUntil);
    const written = unexplained.find(({ origin }) => origin === 'discord');
    const waiting = written ?? unexplained.find(({ origin }) => origin === 'schedule');
    const isAsking = written && this.agent?.state === 'waiting';
    const asking = isAsking ? 'Your message waits until the open request is answered.' : null;
    // A set-up has messages of its own.
    const reason = waiting && !this.agent?.setup ? (this.agent?.heldBecause ?? asking) : null;
    // Whoever writes is told why, even if a schedule was held for the same reason hours ago.
    const hold = reason && `${waiting?.origin} ${reason}`;
    if (reason && hold !== this.toldHold) {
      await poster.send(this.link.channelId, `held ${waiting?.runId}`, {
        content: `⏸️ ${literal(reason, 500)}`,
        isSilent: !written && !due.value.isAway,
      });
    }
    this.toldHold = hold;
  }

  private syncTyping(): void {
    const isWorking =
      this.agent?.state === 'working' && [...this.views.values()].some(({ run }) => run.status === 'running');
    if (isWorking === Boolean(this.typing)) return;
    clearInterval(this.typing);
    const type = (): void => this.bridge.poster.showTyping(this.link.channelId);
    this.typing = isWorking ? setInterval(type, discordTimings(process.env).typingMs) : undefined;
    if (isWorking) type();
  }

  /** The agent was deleted somewhere else. Its channel is the user's to keep. */
  private async unlink(): Promise<void> {
    const { poster, server } = this.bridge;
    if (this.disposables.isDisposed) return;
    const content = `The agent **${this.name}** was deleted, so messages here go nowhere. You can delete this channel.`;
    await unlessShutOut(poster.send(this.link.channelId, 'deleted', { content, isSilent: true }));
    server.forgetChannel(this.link.channelId);
  }
}
