import type { Disposable } from '../../base/disposable';
import { Emitter } from '../../base/emitter';
import { errorMessage } from '../../base/errors';
import { identityOf } from '../../base/small-files';
import { describeSessions } from '../../sessions/describe';
import { byUrgency } from '../../sessions/order';
import type { Scan } from '../../sessions/scanner';
import type { Session } from '../../sessions/session';
import { DEFAULT_QUIET_MS } from '../../sessions/state';
import { watchScans } from '../../sessions/watch';
import type { Peer, RunnerContext } from '../service';
import { type AgentNews, withAgents } from './agent-rows';
import type { SeenSessions } from './seen';

/** A client, or a part of the runner that has to know of sessions. */
export type Viewer = Pick<Peer, 'configDirs' | 'notify'>;

interface Wish {
  configDirs: string[];
  quietMs: number;
}

/** The sessions as the clients with one wish see them. */
interface View extends Wish {
  peers: Set<Viewer>;
  sessions: Session[];
  /** Each session's JSON as it was last sent, by key. */
  sent: Map<string, string>;
}

/** The one watcher of sessions. It scans while some client watches, whatever their number. */
export class SessionWatcher implements Disposable {
  private readonly changed = new Emitter();
  /** Some client's sessions have changed. */
  readonly onDidChange = this.changed.event;

  private readonly swept = new Emitter<Session[] | undefined>();
  /** The live sessions after each scan, whether or not they differ. Undefined while no client watches. */
  readonly onDidScan = this.swept.event;

  private readonly views = new Map<string, View>();
  /** What each client wants, also while it waits for the first scan. */
  private readonly wishes = new Map<Viewer, Wish>();
  private readonly scanned = new Emitter<{ error?: unknown }>();
  private scanning: (Disposable & { options: string }) | undefined;
  private scan: Scan | undefined;
  private hasFailed = false;

  constructor(
    private readonly context: Pick<RunnerContext, 'env' | 'log'>,
    private readonly agents: () => AgentNews[],
    private readonly seen: SeenSessions,
  ) {}

  async watch(
    peer: Viewer,
    { configDirs = peer.configDirs, quietMs = DEFAULT_QUIET_MS }: Partial<Wish>,
  ): Promise<Session[]> {
    this.leaveView(peer);
    this.wishes.set(peer, { configDirs, quietMs });
    this.adjust();
    while (!this.scan && this.scanning) await this.nextScan();
    // The client may have gone meanwhile, or have asked again.
    const wish = this.wishes.get(peer);
    if (!wish) return [];

    const id = JSON.stringify(wish);
    const view = this.views.get(id) ?? {
      ...wish,
      peers: new Set<Viewer>(),
      sessions: [],
      sent: new Map<string, string>(),
    };
    this.views.set(id, view);
    this.update(view);
    view.peers.add(peer);
    this.changed.fire();
    return view.sessions;
  }

  unwatch(peer: Viewer): void {
    this.leaveView(peer);
    if (this.wishes.delete(peer)) this.adjust();
  }

  /** Undefined for a client that does not watch. */
  sessionsOf(peer: Viewer): Session[] | undefined {
    return [...this.views.values()].find(({ peers }) => peers.has(peer))?.sessions;
  }

  /** Sends what differs. It is also called when an agent has changed, which no scan would show. */
  publish(): void {
    const updated = [...this.views.values()].filter((view) => this.update(view));
    if (updated.length > 0) this.changed.fire();
  }

  dispose(): void {
    this.wishes.clear();
    this.adjust();
  }

  private leaveView(peer: Viewer): void {
    for (const [id, { peers }] of this.views) if (peers.delete(peer) && peers.size === 0) this.views.delete(id);
  }

  /** Scans every folder that some client wants. */
  private adjust(): void {
    const wishes = [...this.wishes.values()];
    const configDirs = [...new Set(wishes.flatMap((wish) => wish.configDirs))];
    const quietMs = Math.max(...wishes.map((wish) => wish.quietMs));
    const options = wishes.length > 0 ? JSON.stringify([configDirs.toSorted(), quietMs]) : undefined;
    if (options === this.scanning?.options) return;
    this.scanning?.dispose();
    this.scanning = this.scan = undefined;
    this.remember(() => this.seen.loseSight());
    if (!options) {
      this.swept.fire(undefined);
      return this.scanned.fire({});
    }
    const scans = watchScans(
      { env: this.context.env, configDirs, quietMs },
      (scan) => this.receive(scan),
      (error) => this.fail(error),
    );
    this.scanning = { options, dispose: () => scans.dispose() };
  }

  private nextScan(): Promise<void> {
    return new Promise((resolve, reject) => {
      const listener = this.scanned.event(({ error }) => {
        listener.dispose();
        if (error instanceof Error) reject(error);
        else resolve();
      });
    });
  }

  private receive(scan: Scan): void {
    this.scan = scan;
    this.publish();
    this.hasFailed = false;
    this.scanned.fire({});
    const live = describeSessions(scan.found, scan.marks);
    this.remember(() => this.seen.record(live));
    const hasClient = [...this.wishes.keys()].some((viewer) => 'surface' in viewer);
    this.swept.fire(hasClient ? live : undefined);
  }

  private fail(error: unknown): void {
    const problem = errorMessage(error);
    if (!this.hasFailed) this.context.log.warn(`Reading sessions failed: ${problem}`);
    this.hasFailed = true;
    for (const { peers } of this.views.values()) for (const peer of peers) peer.notify('session/failed', { problem });
    this.scanned.fire({ error });
  }

  /** Returns whether anything differed. */
  private update(view: View): boolean {
    if (!this.scan) return false;
    const { found, marks } = this.scan;
    const all = withAgents(describeSessions(found, marks, view.quietMs), this.agents(), marks, view.quietMs);
    view.sessions = inFolders(all, view.configDirs).sort(byUrgency);
    const before = view.sent;
    view.sent = new Map(view.sessions.map((session) => [session.key, JSON.stringify(session)]));
    const changed = view.sessions.filter(({ key }) => view.sent.get(key) !== before.get(key));
    const gone = [...before.keys()].filter((key) => !view.sent.has(key));
    if (changed.length + gone.length === 0 && !this.hasFailed) return false;
    for (const peer of view.peers) peer.notify('session/changed', { changed, gone });
    return true;
  }

  /** A full disk must not stop the tree. */
  private remember(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.context.log.warn(`The sessions that were seen cannot be written: ${errorMessage(error)}`);
    }
  }
}

/** A session is found once, though clients may name its folder differently, as through a link. */
function inFolders(sessions: Session[], configDirs: string[]): Session[] {
  const identify = (folder: string): string => identityOf(folder) ?? folder;
  const isWanted = (folder: string): boolean =>
    configDirs.includes(folder) || configDirs.map(identify).includes(identify(folder));
  return sessions.filter(({ configDir }) => !configDir || isWanted(configDir));
}
