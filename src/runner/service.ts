import type * as z from 'zod/mini';
import type { AskBoard } from '../agents/ask-board';
import type { Events, Methods, Params, Result, RunnerApi } from '../api/methods';
import type { ClientContext, Surface } from '../api/runner';
import type { Event } from '../base/emitter';
import { HailtreeError } from '../base/errors';
import type { Log } from '../base/log';
import type { Environment, Paths } from '../base/paths';
import type { Database } from '../base/sqlite';

/** One area of the runner's API. */
export interface Service {
  handlers: Handlers;
  /** Called once every service exists, so that they can use each other, and before the first client is let in. */
  start?(): void | Promise<void>;
  /** Writes again what it keeps in `run/`, which was removed. */
  republish?(): void;
  /** While this is true the runner neither exits for being idle nor hands over. */
  busy?(): boolean;
  /** Ends the service's processes. Clients still get events meanwhile, and the database is still open. */
  dispose(): void | Promise<void>;
}

/** A handler refuses by throwing a HailtreeError. Its parameters come from another process: see `checked`. */
export type Handlers = {
  [M in keyof Methods]?: (params: Params<M>[0], peer: Peer) => Result<M> | Promise<Result<M>>;
};

/** A connected client. Its `env` and `configDirs` follow `client/update`. */
export interface Peer extends ClientContext {
  readonly id: number;
  readonly surface: Surface;
  notify<E extends keyof Events>(event: E, payload: Events[E]): void;
}

/** What the runner gives its services. With `call` and `on` they use each other as a client would. */
export interface RunnerContext extends RunnerApi {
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
  /** Sends to every client, and to the services' own listeners. */
  broadcast<E extends keyof Events>(event: E, payload: Events[E]): void;
}

/** Checks a call's parameters. Unknown fields are dropped, since a newer client may send more. */
export function checked<T>(schema: z.ZodMiniType<T>, params: unknown): T {
  const result = schema.safeParse(params);
  if (result.success) return result.data;
  const fields = new Set(result.error.issues.map(({ path }) => path.join('.') || 'the parameters'));
  throw new HailtreeError('bad-request', `The request has a missing or wrong value for ${[...fields].join(', ')}.`);
}
