import type { AgentEvents, Run } from '../../api/agents';
import type { Disposable } from '../../base/disposable';
import type { Peer } from '../service';

type Batch = AgentEvents['agent/events'];
export type Listener = (batch: Batch) => void;

interface Watch {
  agent: string;
  peer: Peer;
  listener: Listener;
}

/** The clients that follow agents' streams. */
export class Watchers {
  private readonly watches = new Set<Watch>();
  /** The shell's queued runs that each command has sent or asked after. */
  private readonly followed = new WeakMap<Peer, Set<string>>();

  add(agent: string, peer: Peer, listener: Listener): Disposable {
    const watch = { agent, peer, listener };
    this.watches.add(watch);
    return { dispose: () => this.watches.delete(watch) };
  }

  removeIf(test: (watch: Watch) => boolean): void {
    for (const watch of this.watches) if (test(watch)) this.watches.delete(watch);
  }

  send(batch: Batch): void {
    for (const watch of this.watches) if (watch.agent === batch.agent) watch.listener(batch);
  }

  noteInterest(peer: Peer, run: Run): Run {
    if (peer.surface === 'cli' && run.origin === 'cli' && run.status === 'queued') {
      this.followed.set(peer, (this.followed.get(peer) ?? new Set<string>()).add(run.runId));
    }
    return run;
  }

  /** Watching and having asked after the run is what `hailtree run` does while it waits, in every version. */
  isAwaited(agent: string, runId: string): boolean {
    return [...this.watches].some((watch) => watch.agent === agent && this.followed.get(watch.peer)?.has(runId));
  }
}
