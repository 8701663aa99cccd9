import * as z from 'zod/mini';
import type { JsonObject } from '../base/json';
import type { Agent, Run } from './agents';
import { flag, method, optionalText, text } from './define';

const hookCall = {
  /** The hook's input, as Claude Code wrote it. */
  request: z.record(text, z.unknown()),
  /** The session's process, and the folder of its registry entry. */
  pid: z.int().check(z.positive()),
  configDir: text,
  /** When the hook's process began, in milliseconds. The request has no id, so its time tells it from its like. */
  startedAt: z.number(),
};

/** What the hook hands over. */
export type HookCall = z.infer<z.ZodMiniObject<typeof hookCall>>;

/** A session is named by its id, or the start of that. */
export const TERMINAL_METHODS = {
  /** Opens an ask, and returns the decision for Claude Code once a person has made one. Null if it was withdrawn. */
  'terminal/ask': method('relay-asks', hookCall).returns<JsonObject | null>(),
  /**
   * Types into an idle terminal session. Returns once its transcript shows the text. It fails with
   * `terminal-unreachable` when the session is neither in tmux nor in a VS Code terminal.
   */
  'terminal/reply': method('reply', { sessionId: text, text }).returns<{ sessionId: string }>(),
  /** Ends an idle terminal session's process. Returns once it has gone. */
  'terminal/end': method('reply', { sessionId: text }),
  /**
   * Ends an idle terminal session, and gives `prompt` to a new agent that has its conversation. `name` and `trust` are
   * as in `agent/create`, and `key` as in `run/send`. If the session does not end, nothing has changed.
   */
  'terminal/continue': method('reply', {
    sessionId: text,
    name: text,
    trust: flag,
    prompt: text,
    key: optionalText,
  }).returns<{ agent: Agent; run: Run }>(),
};

export interface TerminalRequests {
  /** The process that started the window's terminal in which `pid` runs. Null if it has no such terminal. */
  'window/terminal': (params: { pid: number }) => Promise<number | null>;
}

export interface TerminalEvents {
  /** Has a window write to one of its terminals. */
  'terminal/type': { terminalPid: number; keys: string };
}
