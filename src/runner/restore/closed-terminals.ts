import { setTimeout as sleep } from 'node:timers/promises';
import { readEnding } from '../../sessions/endings';
import { ancestorsOf, isSameProcess, processTable } from '../../sessions/processes';
import type { Session } from '../../sessions/session';
import type { ProcessInfo } from '../../sessions/system/table';

/** At a logout or a crash, the program goes within this time of its terminals. */
const OUTLIVES_MS = 1500;

/**
 * Closing a tab or a pane hangs a session up, just as a logout does. What tells them apart is that the program that had
 * the terminal lives on: tmux, VS Code, the terminal emulator.
 */
export class ClosedTerminals {
  private readonly table = processTable();
  private readonly programs = new Map<string, Promise<ProcessInfo | undefined>>();
  private readonly judging = new Set<Promise<void>>();

  constructor(
    private readonly endings: string,
    private readonly onClosed: (sessionId: string) => void,
  ) {}

  /** Once a process has been hung up, nothing leads from it to its program any more. */
  noteStart({ key, pid, origin }: Session): void {
    if (pid && origin === 'terminal')
      this.programs.set(
        key,
        this.programOf(pid).catch(() => undefined),
      );
  }

  noteEnd({ key, sessionId }: Session): void {
    const program = this.programs.get(key);
    this.programs.delete(key);
    if (!program || !sessionId) return;
    const judged = this.judge(sessionId, program).finally(() => this.judging.delete(judged));
    this.judging.add(judged);
  }

  /** Settles when all that has ended so far is judged. */
  async drained(): Promise<void> {
    await Promise.allSettled(this.judging);
  }

  private async judge(sessionId: string, found: Promise<ProcessInfo | undefined>): Promise<void> {
    const [program] = await Promise.all([found, sleep(OUTLIVES_MS, undefined, { ref: false })]);
    if (!program || !readEnding(this.endings, sessionId)?.wasHungUp) return;
    if (await isSameProcess(program.pid, program.procStart)) this.onClosed(sessionId);
  }

  /** The nearest of a process's ancestors that runs on no terminal itself. */
  private async programOf(pid: number): Promise<ProcessInfo | undefined> {
    for (const ancestor of await ancestorsOf(pid, this.table)) {
      const info = await this.table.get(ancestor);
      if (info?.hasTerminal === false) return info;
    }
    return undefined;
  }
}
