import type { Serial } from '../base/serial';
import type { Life } from './life';
import type { AgentRecord } from './records';
import type { Audience } from './runs/audience';
import type { Obstacle } from './runs/obstacle';
import type { Queue } from './runs/queue';
import type { Schedules } from './schedules/schedules';
import type { StoredAgent } from './stored-agent';
import type { AgentTranscripts } from './transcripts';

/** What the parts of one agent share. */
export interface AgentParts {
  life: Life;
  agent: Readonly<AgentRecord>;
  stored: StoredAgent;
  transcripts: AgentTranscripts;
  audience: Audience;
  queue: Queue;
  obstacle: Obstacle;
  schedules: Schedules;
  /** Starting a run, clearing and lending each take several steps, which must not interleave. */
  changes: Serial;
  /** Tells clients and the fleet of a change. Entering a state does so by itself. */
  publish(): void;
}
