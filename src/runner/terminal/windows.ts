import type { Peer, RunnerContext } from '../service';

const ANSWER_MS = 5000;

export interface WindowTerminal {
  /** The process that the terminal started. */
  pid: number;
  type: (keys: string) => void;
}

/** Reaches the terminals of VS Code windows. Each window knows only its own, so all are asked. */
export class Windows {
  private lastSearchId = 0;
  private readonly searches = new Map<number, { window: Peer; end(terminalPid: number | null): void }>();

  constructor(private readonly context: RunnerContext) {}

  /** The terminal that a process runs in. */
  find(pid: number): Promise<WindowTerminal | undefined> {
    const windows = [...this.context.peers].filter(({ surface }) => surface === 'editor');
    return Promise.any(windows.map((window) => this.ask(window, pid))).catch(() => undefined);
  }

  found({ searchId, terminalPid }: { searchId: number; terminalPid: number | null }, window: Peer): void {
    const search = this.searches.get(searchId);
    if (search?.window === window) search.end(terminalPid);
  }

  private ask(window: Peer, pid: number): Promise<WindowTerminal> {
    return new Promise((resolve, reject) => {
      const searchId = ++this.lastSearchId;
      const timer = setTimeout(() => end(null), ANSWER_MS);
      const end = (terminalPid: number | null): void => {
        clearTimeout(timer);
        this.searches.delete(searchId);
        if (terminalPid === null) return reject(new Error('The window has no such terminal.'));
        resolve({ pid: terminalPid, type: (keys) => window.notify('terminal/type', { terminalPid, keys }) });
      };
      this.searches.set(searchId, { window, end });
      window.notify('terminal/find', { searchId, pid });
    });
  }
}
