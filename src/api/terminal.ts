export interface TerminalMethods {
  /** Types into an idle terminal session. Returns once its transcript shows the text. */
  'terminal/reply': (params: { sessionId: string; text: string }) => void;
}

export interface TerminalEvents {
  'terminal/paste': { pid: number; text: string };
}
