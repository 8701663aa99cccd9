/** One wait of one session, by the session's `since`. What is said of it does not hold for a later wait. */
export interface Wait {
  sessionId: string;
  since: string;
}

/** What an editor window says of itself, whenever it changes. */
export interface WindowReport {
  /** Its workspace's name. */
  name: string;
  focused: boolean;
  /** Whether a person has used it lately. */
  active: boolean;
  /** The processes that sessions in this window descend from: its terminals' shells and its extension host. */
  pids: number[];
}

/** Asks a window to show the terminal with the process `pid` or, if that is its extension host, the session. */
export interface Reveal {
  pid: number;
  sessionId: string | null;
}

export interface AttentionMethods {
  /** When a person last used any editor window. Null while one is in use; the runner's start if there was none. */
  'attention/presence': () => { inactiveSince: string | null };
  'attention/window': (report: WindowReport) => void;
  'attention/read': (params: { waits: Wait[] }) => void;
  'attention/snooze': (params: Wait & { snoozed: boolean }) => void;
  /**
   * Every window reports the alerts that it finds, by keys that are the same in all of them, and `inView` for those
   * that the user is looking at. One window then gets `attention/notify`.
   */
  'attention/alert': (params: { alerts: { key: string; inView: boolean }[] }) => void;
  /** Has the window that holds the first of `pids` show it, and names that window. Null if none holds any. */
  'attention/reveal': (params: { pids: number[]; sessionId: string | null }) => { window: string } | null;
}

export interface AttentionEvents {
  'attention/presence': { inactiveSince: string | null };
  /** To one window. No key is sent twice. */
  'attention/notify': { keys: string[] };
  /** To one window. */
  'attention/reveal': Reveal;
}
