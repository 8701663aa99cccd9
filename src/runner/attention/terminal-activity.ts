import { coalesce } from '../../base/coalesce';
import { registeredPids, readRegistryEntry } from '../../claude/registry';
import { Memo } from '../../sessions/memo';
import { processTable, wroteEntry } from '../../sessions/processes';
import { pidExists } from '../../sessions/system/table';
import { lastInput, lastTmuxActivity, terminalDevice } from '../../sessions/terminal-input';
import { findPane } from '../../sessions/tmux';
import { accountsOf, type RunnerContext } from '../service';

interface Terminal {
  pid: number;
  device?: string;
  tmuxSocket?: string;
}

/** Tells when a person last typed into a session's terminal, or anywhere in the tmux that it runs in. */
export class TerminalActivity {
  private readonly table = processTable();
  /** A process never changes its terminal. */
  private readonly terminals = new Memo<Terminal>();
  /** By pid: until when the input there was Hailtree's own. */
  private readonly ownInput = new Map<number, number>();

  constructor(private readonly context: Pick<RunnerContext, 'env' | 'peers'>) {}

  /** 0 if no terminal tells. */
  readonly lastAt = coalesce(async (): Promise<number> => {
    const terminals = await this.findTerminals();
    const sockets = new Set(terminals.flatMap(({ tmuxSocket }) => tmuxSocket ?? []));
    const times = await Promise.all([
      ...terminals.map((terminal) => this.typedAt(terminal)),
      ...[...sockets].map((socket) => lastTmuxActivity(socket, this.context.env)),
    ]);
    return Math.min(Math.max(0, ...times), Date.now());
  });

  /** A reply from a phone is typed too, and must not pass for the user's return. */
  async whileTyping<T>(pid: number, type: () => Promise<T>): Promise<T> {
    this.ownInput.set(pid, Infinity);
    try {
      return await type();
    } finally {
      this.ownInput.set(pid, Date.now());
    }
  }

  private async typedAt({ pid, device }: Terminal): Promise<number> {
    const input = device && (await lastInput(device));
    return input && input.notedAt > (this.ownInput.get(pid) ?? 0) ? input.latest : 0;
  }

  private async findTerminals(): Promise<Terminal[]> {
    const found: Terminal[] = [];
    for (const configDir of accountsOf(this.context)) {
      for (const pid of registeredPids(configDir).filter(pidExists)) {
        const entry = await readRegistryEntry(configDir, pid);
        const process = entry?.entrypoint === 'cli' && (await this.table.get(pid));
        if (!process || !wroteEntry(process, entry)) continue;
        const key = `${pid} ${process.procStart}`;
        found.push(this.terminals.get(key) ?? this.terminals.set(key, await this.terminalOf(pid)));
      }
    }
    this.terminals.endScan();
    for (const pid of this.ownInput.keys()) if (!pidExists(pid)) this.ownInput.delete(pid);
    return found;
  }

  private async terminalOf(pid: number): Promise<Terminal> {
    const [device, pane] = await Promise.all([terminalDevice(pid), findPane(pid, this.context.env)]);
    return { pid, device, tmuxSocket: pane?.socket };
  }
}
