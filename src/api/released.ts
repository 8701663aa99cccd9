// What programs written against version 0.1.0 call, and Hailtree's own surfaces no longer do.
import * as z from 'zod/mini';
import type { AgentSnapshot, Run } from './agents';
import { method, text } from './define';

export const RELEASED_METHODS = {
  /** Sends this client the agent's `agent/events`. See `conversation/watch`. */
  'agent/watch': method('use-agents', { name: text }).returns<AgentSnapshot>(),
  'agent/unwatch': method('use-agents', { name: text }),
  /** Oldest first. With `limit`, the newest that many. See `run/summaries`. */
  'run/list': method('use-agents', { agent: text, limit: z.optional(z.int().check(z.nonnegative())) }).returns<Run[]>(),
  /**
   * A window reports the alerts that it finds, by keys that are the same in all windows, and `inView` for those that
   * the user is looking at. One window then gets `attention/notify`. See `alerts` in `attention/window`.
   */
  'attention/alert': method('be-window', {
    alerts: z.array(z.object({ key: text.check(z.minLength(1), z.maxLength(200)), inView: z.boolean() })),
  }),
  /** A window's answer to `terminal/find`. See the request `window/terminal`. */
  'terminal/found': method('be-window', { searchId: z.number(), terminalPid: z.nullable(z.int().check(z.positive())) }),
  /** Only a bridge of version 0.1.0 could call this, and a runner starts no bridge but its own. */
  'bridge/linked': method('be-bridge'),
};

export interface ReleasedEvents {
  /** To a window that does not answer `window/terminal`. */
  'terminal/find': { searchId: number; pid: number };
}
