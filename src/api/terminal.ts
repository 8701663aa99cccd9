import type { JsonObject } from '../base/json';

/** What the hook hands over. */
export interface HookCall {
  /** The hook's input, as Claude Code wrote it. */
  request: JsonObject;
  /** The session's process, and the folder of its registry entry. */
  pid: number;
  configDir: string;
  /** When the hook's process began, in milliseconds. The request has no id, so its time tells it from its like. */
  startedAt: number;
}

export interface TerminalMethods {
  /** Opens an ask, and returns the decision for Claude Code once a person has made one. Null if it was withdrawn. */
  'terminal/ask': (call: HookCall) => JsonObject | null;
  /**
   * Types into an idle terminal session, named by its id or the start of that. Returns once its transcript shows the
   * text. It fails with `terminal-unreachable` when the session is neither in tmux nor in a VS Code terminal.
   */
  'terminal/reply': (params: { sessionId: string; text: string }) => { sessionId: string };
  /** Ends an idle terminal session's process, so that an agent can carry on. Returns once it has gone. */
  'terminal/end': (params: { sessionId: string }) => void;
  /** A window's answer to `terminal/find`: the process that its terminal started, or null if it has no such terminal. */
  'terminal/found': (params: { searchId: number; terminalPid: number | null }) => void;
}

export interface TerminalEvents {
  /** Asks a window whether a process runs in one of its terminals. */
  'terminal/find': { searchId: number; pid: number };
  /** Has a window write to one of its terminals. */
  'terminal/type': { terminalPid: number; keys: string };
}
