import type { Disposable } from '../base/disposable';
import type { AgentEvents, AgentMethods } from './agents';
import type { AskEvents, AskMethods } from './asks';
import type { AttentionEvents, AttentionMethods } from './attention';
import type { BridgeEvents, BridgeMethods } from './bridge';
import type { RunnerEvents, RunnerMethods } from './runner';
import type { TerminalEvents, TerminalMethods } from './terminal';

/** The runner's API. It only grows, since an older runner serves newer clients and the other way round. */
export interface Methods
  extends RunnerMethods, AgentMethods, AskMethods, AttentionMethods, BridgeMethods, TerminalMethods {}

/** The notifications that the runner sends. */
export interface Events extends RunnerEvents, AgentEvents, AskEvents, AttentionEvents, BridgeEvents, TerminalEvents {}

export type Params<M extends keyof Methods> = Parameters<Methods[M]>;
export type Result<M extends keyof Methods> = ReturnType<Methods[M]>;

/** What it takes to use the runner, over one connection, over a link that reconnects, or from inside the runner. */
export interface RunnerApi {
  /** Rejects with a HailtreeError. */
  call<M extends keyof Methods>(method: M, ...params: Params<M>): Promise<Result<M>>;
  on<E extends keyof Events>(event: E, listener: (payload: Events[E]) => void): Disposable;
}
