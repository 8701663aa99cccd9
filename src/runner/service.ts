import type { AskBoard } from '../agents/ask-board';
import type { Answerer, Checked, Events, Method, Requests, Result, RunnerApi } from '../api/methods';
import type { ClientContext, Reach } from '../api/runner';
import type { Event } from '../base/emitter';
import type { Log } from '../base/log';
import type { Environment, Paths } from '../base/paths';
import type { Database } from '../base/sqlite';

/** One area of the runner's API. It has a handler for each of the methods that `Definitions` names. */
export interface Service<Definitions = unknown> {
  handlers: Handlers<Definitions>;
  /** At most one service has it. */
  router?: Router;
  /** Called once every service exists, and before the first client is let in. */
  start?(): void | Promise<void>;
  /** Writes again what it keeps in `run/`, which was removed. */
  republish?(): void;
  /** While this is true the runner neither exits for being idle nor hands over. */
  busy?(): boolean;
  /** While this is true the runner does not exit for being idle. A newer one can take the work over. */
  isNeeded?(): boolean;
  /** Ends the service's processes. Clients still get events meanwhile, and the database is still open. */
  dispose?(end: { isSignalled: boolean }): void | Promise<void>;
}

/** A handler gets checked parameters from a client that has the method's capability. It refuses with a HailtreeError. */
export type Handlers<Definitions> = {
  [M in keyof Definitions & Method]: (params: Checked<M>, peer: Peer) => Result<M> | Promise<Result<M>>;
};

export type Fields = Record<string, unknown>;

/** Stands between clients and the handlers, for what concerns other machines. */
export interface Router {
  /** `params` are checked, and `here` calls this machine's handler. */
  call(method: Method, params: Fields, peer: Peer, here: (params: Fields) => Promise<unknown>): Promise<unknown>;
  /** What a client hears of a broadcast, if anything. */
  heard<E extends keyof Events>(event: E, payload: Events[E], peer: Peer): Events[E] | undefined;
}

/** A connected client. Its `env` and `configDirs` follow `client/update`. */
export interface Peer extends ClientContext, Reach {
  readonly surface: string;
  /** The requests that it said it answers. */
  readonly answers: string[];
  notify<E extends keyof Events>(event: E, payload: Events[E]): void;
  request<R extends keyof Requests>(request: R, ...params: Parameters<Answerer<R>>): ReturnType<Answerer<R>>;
}

/** What the runner gives its services. With `on` they hear what is broadcast. */
export interface RunnerContext extends Pick<RunnerApi, 'on'> {
  /** The environment of the client that started the runner. */
  env: Environment;
  paths: Paths;
  /** The installed copy that this runner runs from. */
  bundles: string;
  log: Log;
  database: Database;
  asks: AskBoard;
  peers: ReadonlySet<Peer>;
  onDidConnect: Event<Peer>;
  onDidUpdate: Event<Peer>;
  onDidDisconnect: Event<Peer>;
  /** Sends to every client that may hear it, and to the services' own listeners. */
  broadcast<E extends keyof Events>(event: E, payload: Events[E]): void;
  /** Makes a call for a guest, which has no connection of its own, with all checks. */
  dispatch(method: string, params: unknown, guest: Peer): Promise<unknown>;
  /** Tells the services that a guest has gone. */
  dismiss(guest: Peer): void;
}

/** The Claude config folders that any connected client shows. */
export function accountsOf({ peers }: Pick<RunnerContext, 'peers'>): string[] {
  return [...new Set([...peers].flatMap(({ configDirs }) => configDirs))];
}
