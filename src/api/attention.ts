import * as z from 'zod/mini';
import type { AwayMode } from '../sessions/config';
import { method, seconds, text, time } from './define';

const windowReport = {
  /** Its workspace's name. */
  name: text,
  focused: z.boolean(),
  /** Whether a person has used it lately. */
  active: z.boolean(),
  /** The processes that sessions in this window descend from: its terminals' shells and its extension host. */
  pids: z.array(z.number()),
  /** It is notified of the sessions that it watches, if they wait for one of these reasons and began to after `since`. */
  alerts: z.optional(z.object({ reasons: z.array(text), since: time })),
};

const awayRules = {
  /** The user is away once they have used neither an editor's window nor a session's terminal for this long. */
  awayAfterSeconds: seconds,
  /** How long a session or an ask waits before it is announced. */
  alertAfterSeconds: seconds,
  /** Whether the client shows terminal sessions' asks, which then speak for their sessions. Agents' always do. */
  showsTerminalAsks: z.boolean(),
};

/** What an editor window says of itself, whenever it changes. */
export type WindowReport = z.infer<z.ZodMiniObject<typeof windowReport>>;
export type AwayRules = z.infer<z.ZodMiniObject<typeof awayRules>>;

/** What a client that reaches the user away from the desk should have announced by now. */
export interface Due {
  /** Whether a phone may ring. */
  isAway: boolean;
  /** By `waitKey`. */
  waits: string[];
  /** By id. */
  asks: string[];
}

export interface Whereabouts {
  away: AwayMode;
  isAway: boolean;
}

/** Asks a window to show the terminal with the process `pid` or, if that is its extension host, the session. */
export interface Reveal {
  pid: number;
  sessionId: string | null;
}

export const ATTENTION_METHODS = {
  /** When a person last used any editor window. Null while one is in use; the runner's start if there was none. */
  'attention/presence': method('read-sessions').returns<{ inactiveSince: string | null }>(),
  'attention/window': method('be-window', windowReport),
  /** `attention/due` follows, about the sessions that the client watches. Another call replaces this one. */
  'attention/away': method('read-sessions', awayRules).returns<Due>(),
  /** Says that the user is away or not, whatever they do, until `auto`. Without `away` it only tells. */
  'attention/override': method('mark-sessions', {
    away: z.optional(z.enum(['on', 'off', 'auto'])),
  }).returns<Whereabouts>(),
  /** Has the window that holds the first of `pids` show it, and names that window. Null if none holds any. */
  'attention/reveal': method('be-window', {
    pids: z.array(z.number()),
    sessionId: z.nullable(text),
  }).returns<{ window: string } | null>(),
};

export interface AttentionEvents {
  'attention/presence': { inactiveSince: string | null };
  /** To one window, by `waitKey`. No key is sent twice. */
  'attention/notify': { keys: string[] };
  'attention/due': Due;
  /** To one window. */
  'attention/reveal': Reveal;
}
