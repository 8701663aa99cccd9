import * as z from 'zod/mini';
import { flag, method, seconds, text } from './define';
import type { ClientContext } from './runner';

const report = {
  /** `failed` lasts until the user acts. A bridge that will try again by itself is `connecting`. */
  state: z.enum(['off', 'connecting', 'online', 'failed']),
  /** What is wrong and what to do about it. An online bridge can have one too, such as a missing permission. */
  problem: z.nullable(text),
  /** A stable name for `problem`. */
  problemCode: z.nullable(text),
  /** The bot's name, once it has logged in. */
  bot: z.nullable(text),
  /** The name of the server that `/setup` bound. */
  server: z.nullable(text),
};

const settings = {
  /** Lets terminal sessions' text, asks and replies pass through Discord. */
  shareSessions: z._default(z.boolean(), false),
  /** The ids of the Discord users who are obeyed besides the application's owner. */
  allowedUsers: z._default(z.array(text), []),
  /** These two are as in `attention/away`. */
  awayAfterSeconds: z._default(seconds, 120),
  alertAfterSeconds: z._default(seconds, 60),
  machineName: z._default(text, ''),
};

const request = {
  ...settings,
  token: text,
  /** VS Code's proxy settings. They are no part of the client's environment, which agents get. */
  proxy: z.optional(z.object({ address: text, exceptions: z.array(text) })),
  /** Keeps the bridge up after this client has gone, until some client calls `bridge/stop`. */
  keepRunning: flag,
  /** Tries again at once after a failure. Without it, only another token does. */
  retry: flag,
};

/** A channel link, a cursor or the id of a posted message. Only the bridge knows what `value` means. */
const record = z.object({ kind: text, key: text, value: z.unknown() });

export type BridgeReport = z.infer<z.ZodMiniObject<typeof report>>;
export type BridgeSettings = z.infer<z.ZodMiniObject<typeof settings>>;
export type BridgeRequest = z.input<z.ZodMiniObject<typeof request>>;
export type BridgeRecord = z.infer<typeof record>;

export interface BridgeStatus extends BridgeReport {
  pid: number | null;
}

/** What the bridge works with: the settings and the context of the client that asked for it last. */
export interface BridgeConfig {
  settings: BridgeSettings;
  context: ClientContext;
  /** From the request, or else from the client's variables. `source` says which. */
  proxy?: { address: string; exceptions: string[]; source: string };
}

export const BRIDGE_METHODS = {
  'bridge/status': method('use-agents').returns<BridgeStatus>(),
  /** This client wants the bridge for as long as it stays connected. The token is held in memory only. */
  'bridge/start': method('control-runner', request).returns<BridgeStatus>(),
  /** This client no longer wants the bridge. It ends at once unless another connected client does. */
  'bridge/stop': method('control-runner').returns<BridgeStatus>(),
  /** Gives an agent a channel, unless it has one. */
  'bridge/link': method('use-agents', { agent: text }).returns<{ url: string }>(),

  // The rest is for the bridge's own process.
  'bridge/attach': method('be-bridge', { pid: z.number() }).returns<BridgeConfig>(),
  'bridge/report': method('be-bridge', report),
  /** Counts a login, unless it comes too soon: then it says how long to wait before asking again. */
  'bridge/login': method('be-bridge').returns<{ waitMs: number }>(),
  'bridge/records': method('be-bridge', { botId: text }).returns<BridgeRecord[]>(),
  /** A null value deletes the record. */
  'bridge/save': method('be-bridge', { botId: text, records: z.array(record) }),
};

export interface BridgeRequests {
  /** Passes a client's call on to the bridge. */
  'bridge/link': (params: { agent: string }) => Promise<{ url: string }>;
}

export interface BridgeEvents {
  'bridge/status': BridgeStatus;
  /** To the bridge's own process. */
  'bridge/config': BridgeConfig;
}
