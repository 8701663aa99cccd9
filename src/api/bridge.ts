import type { ClientContext } from './runner';

export interface BridgeStatus {
  /** `failed` lasts until the user acts. A bridge that will try again by itself is `connecting`. */
  state: 'off' | 'connecting' | 'online' | 'failed';
  /** What is wrong and what to do about it. An online bridge can have one too, such as a missing permission. */
  problem: string | null;
  /** A stable name for `problem`. */
  problemCode: string | null;
  /** The bot's name, once it has logged in. */
  bot: string | null;
  /** The name of the server that `/setup` bound. */
  server: string | null;
  pid: number | null;
}

export interface BridgeSettings {
  /** Lets terminal sessions' text, asks and replies pass through Discord. */
  shareSessions: boolean;
  /** The ids of the Discord users who are obeyed besides the application's owner. */
  allowedUsers: string[];
  /** The user is away once no editor window has been active for this long. */
  awayAfterSeconds: number;
  /** How long a session waits before it is announced. */
  alertAfterSeconds: number;
  machineName: string;
}

export interface BridgeRequest extends Partial<BridgeSettings> {
  token: string;
  /** Keeps the bridge up after this client has gone, until some client calls `bridge/stop`. */
  keepRunning?: boolean;
  /** Tries again at once after a failure. Without it, only another token does. */
  retry?: boolean;
}

/** What the bridge works with: the settings and the context of the client that asked for it last. */
export interface BridgeConfig {
  settings: BridgeSettings;
  context: ClientContext;
}

/** A channel link, a cursor or the id of a posted message. Only the bridge knows what `value` means. */
export interface BridgeRecord {
  kind: string;
  key: string;
  value: unknown;
}

export type BridgeReport = Omit<BridgeStatus, 'pid'>;

export interface BridgeMethods {
  'bridge/status': () => BridgeStatus;
  /** This client wants the bridge for as long as it stays connected. The token is held in memory only. */
  'bridge/start': (request: BridgeRequest) => BridgeStatus;
  /** This client no longer wants the bridge. It ends at once unless another connected client does. */
  'bridge/stop': () => BridgeStatus;
  /** Gives an agent a channel, unless it has one. */
  'bridge/link': (params: { agent: string }) => { url: string };

  // The rest is for the bridge's own process.
  'bridge/attach': (params: { pid: number }) => BridgeConfig;
  'bridge/report': (report: BridgeReport) => void;
  /** Counts a login, unless it comes too soon: then it says how long to wait before asking again. */
  'bridge/login': () => { waitMs: number };
  'bridge/records': (params: { botId: string }) => BridgeRecord[];
  /** A null value deletes the record. */
  'bridge/save': (params: { botId: string; records: BridgeRecord[] }) => void;
  'bridge/linked': (params: { id: number; url?: string; error?: { code: string; message: string } }) => void;
}

export interface BridgeEvents {
  'bridge/status': BridgeStatus;

  // The rest goes to the bridge's own process.
  'bridge/config': BridgeConfig;
  /** Answered with `bridge/linked`. */
  'bridge/link': { id: number; agent: string };
}
