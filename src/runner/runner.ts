import type { Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as z from 'zod/mini';
import { AskBoard } from '../agents/ask-board';
import { EventHub } from '../api/events';
import type { Events, Methods, Result } from '../api/methods';
import type { RunnerStatus } from '../api/runner';
import { Emitter } from '../base/emitter';
import { HailtreeError } from '../base/errors';
import { withoutSecrets } from '../base/paths';
import { compareVersions, VERSION } from '../base/version';
import { claudeConfigDir } from '../claude/config-dir';
import { explainFailure } from './failures';
import { SocketPeer } from './peer';
import { checked, type Handlers, type Peer, type RunnerContext, type Service } from './service';
import { listen, type Listener } from './socket';

const IDLE_EXIT_MS = 60_000;
const REVIEW_MS = 1000;

const CONTEXT = z.object({ env: z.record(z.string(), z.optional(z.string())), configDirs: z.array(z.string()) });
const HELLO = z.extend(CONTEXT, {
  surface: z.catch(z.enum(['editor', 'cli', 'discord', 'hook']), 'cli'),
  version: z.string(),
  reconnects: z.boolean(),
  starts: z.boolean(),
});

type Handler = (params: unknown, peer: Peer) => unknown;

export interface RunnerOptions extends Pick<RunnerContext, 'env' | 'paths' | 'bundles' | 'log' | 'database'> {
  problems: string[];
  /** Started in this order, and disposed in the reverse. */
  services: ((context: RunnerContext) => Service)[];
  idleExitMs?: number;
}

/** Routes clients' calls to the services, and decides when the process has to go. */
export class Runner {
  private readonly closed = new Emitter();
  readonly onDidClose = this.closed.event;

  private readonly startedAt = new Date().toISOString();
  private readonly peers = new Set<SocketPeer>();
  private readonly connected = new Emitter<Peer>();
  private readonly updated = new Emitter<Peer>();
  private readonly disconnected = new Emitter<Peer>();
  private readonly events = new EventHub();
  private readonly services: Service[];
  private readonly handlers: Map<string, Handler>;
  private listener: Listener | undefined;
  private timer: NodeJS.Timeout | undefined;
  private neededAt = performance.now();
  private callsInProgress = 0;
  private isClosing = false;

  constructor(private readonly options: RunnerOptions) {
    const context = this.createContext();
    this.services = options.services.map((create) => create(context));
    const all = [this.ownHandlers(), ...this.services.map(({ handlers }) => handlers)];
    this.handlers = new Map(all.flatMap((handlers) => Object.entries(handlers as Record<string, Handler>)));
  }

  async start(): Promise<void> {
    for (const service of this.services) await service.start?.();
    this.listener = await listen(this.options.paths, (socket) => this.accept(socket));
    this.timer = setInterval(() => this.review(), REVIEW_MS);
  }

  /** Publishes a new address if the last one was removed. The caller holds the locks. */
  async stayReachable(): Promise<void> {
    if (this.isClosing || !this.listener || this.listener.isReachable()) return;
    this.options.log.warn('The address was removed, and is published again');
    for (const service of this.services) service.republish?.();
    this.listener.dispose();
    this.listener = await listen(this.options.paths, (socket) => this.accept(socket));
  }

  /** Without a notice, clients take the end for a crash and start another runner. */
  async close(why: string, notice?: Events['runner/closing']): Promise<void> {
    if (this.isClosing) return;
    this.isClosing = true;
    this.options.log.info(`Closing: ${why}`);
    clearInterval(this.timer);
    this.listener?.dispose();
    if (notice) this.broadcast('runner/closing', notice);
    for (const service of this.services.toReversed()) {
      try {
        await service.dispose();
      } catch (error) {
        explainFailure('Closing', error, this.options);
      }
    }
    // The answer to the call that asked for the end is still to be written.
    await nextTurn();
    await Promise.all([...this.peers].map((peer) => peer.close()));
    this.closed.fire();
  }

  private createContext(): RunnerContext {
    const { env, paths, bundles, log, database } = this.options;
    const self: Peer = { id: 0, surface: 'cli', env, configDirs: [claudeConfigDir(env)], notify: () => undefined };
    return {
      ...{ env, paths, bundles, log, database },
      asks: new AskBoard(),
      peers: this.peers,
      onDidConnect: this.connected.event,
      onDidUpdate: this.updated.event,
      onDidDisconnect: this.disconnected.event,
      broadcast: (event, payload) => this.broadcast(event, payload),
      on: (event, listener) => this.events.on(event, listener),
      call: <M extends keyof Methods>(method: M, ...params: unknown[]) =>
        this.dispatch(method, params[0] ?? {}, self) as Promise<Result<M>>,
    };
  }

  private ownHandlers(): Handlers {
    return {
      'runner/status': () => this.status(),
      'runner/stop': () => void this.close('stopped by the user', { reason: 'stopped' }),
      'client/update': (params, peer) => {
        const { env, configDirs } = checked(CONTEXT, params);
        this.updated.fire(Object.assign(peer, { env: withoutSecrets(env), configDirs }));
      },
    };
  }

  private accept(socket: Socket): void {
    const peer: SocketPeer = new SocketPeer(
      socket,
      async (method, params) => {
        if (this.isClosing) throw closing();
        if (method === 'client/hello') return this.greet(peer, params);
        if (!this.peers.has(peer)) throw new HailtreeError('bad-request', 'Call client/hello first.');
        return this.dispatch(method, params, peer);
      },
      () => {
        this.neededAt = performance.now();
        if (this.peers.delete(peer)) this.disconnected.fire(peer);
      },
    );
  }

  private greet(peer: SocketPeer, params: unknown): RunnerStatus {
    const hello = checked(HELLO, params);
    if (hello.starts && this.handOver(hello.version)) throw closing();
    Object.assign(peer, hello, { env: withoutSecrets(hello.env) });
    this.peers.add(peer);
    this.connected.fire(peer);
    return this.status();
  }

  private async dispatch(method: string, params: unknown, peer: Peer): Promise<unknown> {
    const handler = this.handlers.get(method);
    if (!handler) {
      throw new HailtreeError(
        'unknown-method',
        `The runner is version ${VERSION}, which lacks ${method}. It makes way for a newer one when its runs have ended, or at once after \`hailtree runner stop\`.`,
      );
    }
    this.callsInProgress++;
    try {
      return await handler(params, peer);
    } catch (error) {
      throw explainFailure(method, error, this.options);
    } finally {
      this.callsInProgress--;
    }
  }

  private broadcast<E extends keyof Events>(event: E, payload: Events[E]): void {
    for (const peer of this.peers) peer.notify(event, payload);
    this.events.fire(event, payload);
  }

  private status(): RunnerStatus {
    const { startedAt, peers, options } = this;
    return { pid: process.pid, version: VERSION, startedAt, clients: peers.size, problems: options.problems };
  }

  private isBusy(): boolean {
    return this.callsInProgress > 0 || this.services.some((service) => service.busy?.());
  }

  private review(): void {
    const { idleExitMs = IDLE_EXIT_MS } = this.options;
    if (this.peers.size > 0 || this.isBusy()) this.neededAt = performance.now();
    else if (performance.now() - this.neededAt >= idleExitMs) void this.close('idle');
    for (const peer of this.peers) if (peer.reconnects) this.handOver(peer.version);
  }

  /** Makes way for a newer version, if that cuts nothing short. The bridge is started again by the next runner. */
  private handOver(version: string): boolean {
    if (compareVersions(version, VERSION) <= 0 || this.isBusy()) return false;
    if ([...this.peers].some((peer) => !peer.reconnects && peer.surface !== 'discord')) return false;
    void this.close(`making way for ${version}`, { reason: 'handover', version });
    return true;
  }
}

function closing(): HailtreeError {
  return new HailtreeError('runner-closing', 'The runner is closing. Try again; that starts a new one.');
}
