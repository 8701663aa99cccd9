import type { AgentEvents, AgentMethods } from './agents';
import type { AttentionEvents, AttentionMethods } from './attention';
import type { BridgeEvents, BridgeMethods } from './bridge';
import type { RunnerEvents, RunnerMethods } from './runner';
import type { TerminalEvents, TerminalMethods } from './terminal';

/** The runner's API. It only grows, since an older runner serves newer clients and the other way round. */
export interface Methods extends RunnerMethods, AgentMethods, AttentionMethods, BridgeMethods, TerminalMethods {}

/** The notifications that the runner sends. */
export interface Events extends RunnerEvents, AgentEvents, AttentionEvents, BridgeEvents, TerminalEvents {}

export type Params<M extends keyof Methods> = Parameters<Methods[M]>;
export type Result<M extends keyof Methods> = ReturnType<Methods[M]>;
