import type { Clock } from './clock';

/** For each state, the states that may follow it. */
export type Transitions<State extends { name: string }> = Record<State['name'], readonly State['name'][]>;

/** Is in one state at a time, and moves only as its table allows. Timers and unfinished work end with their state. */
export class Machine<State extends { name: string }> {
  private stay = new AbortController();

  constructor(
    private current: State,
    private readonly transitions: Transitions<State>,
    private readonly clock: Clock,
    private readonly onDidEnter?: (state: State) => void,
  ) {}

  get state(): State {
    return this.current;
  }

  /** Aborts when the present state is left. Work that waits for anything looks at it before it goes on. */
  get signal(): AbortSignal {
    return this.stay.signal;
  }

  is(...names: State['name'][]): boolean {
    return names.includes(this.current.name);
  }

  enter(next: State): void {
    const from: State['name'] = this.current.name;
    if (!this.transitions[from].includes(next.name)) throw new Error(`"${next.name}" cannot follow "${from}".`);
    const left = this.stay;
    this.current = next;
    this.stay = new AbortController();
    left.abort();
    this.onDidEnter?.(next);
  }

  /** Calls back unless the present state has been left by then. */
  after(ms: number, callback: () => void): void {
    this.signal.addEventListener('abort', this.clock.after(ms, callback));
  }
}
