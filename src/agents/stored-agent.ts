import type { AgentRecord } from './records';
import type { AgentStore } from './store';

/** The one place where an agent's record changes. It stays the same object, so whoever holds it sees each change. */
export class StoredAgent {
  constructor(
    readonly agent: Readonly<AgentRecord>,
    private readonly store: AgentStore,
  ) {}

  /** For what must not happen unless it is on disk. When it throws, nothing has changed. */
  save(changes: Partial<AgentRecord>): void {
    this.store.saveAgent({ ...this.agent, ...changes });
    Object.assign(this.agent, changes);
  }

  /** For what has happened already. */
  record(changes: Partial<AgentRecord>): void {
    if (JSON.stringify({ ...this.agent, ...changes }) === JSON.stringify(this.agent)) return;
    this.store.recordAgent(Object.assign(this.agent, changes));
  }

  /** Records what the agent's CLI has said of itself. */
  report(facts: AgentRecord['reported']): void {
    this.record({ reported: { ...this.agent.reported, ...facts } });
  }
}
