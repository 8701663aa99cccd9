import type { AgentEvents } from '../api/agents';
import type { LimitEvents } from '../api/limits';
import type { ScheduleEvents } from '../api/schedules';
import type { HailtreeError } from '../base/errors';
import type { Log } from '../base/log';
import type { Paths } from '../base/paths';
import type { AskBoard } from './ask-board';
import type { Clock } from './clock';
import { spawnChild } from './process/child';
import type { ProcessLedger } from './process/ledger';
import { planProcess } from './process/plan';
import type { AgentFolders, AgentRecord } from './records';
import type { AgentStore } from './store';
import { AgentTranscripts } from './transcripts';

/** In milliseconds. */
export const TIMINGS = {
  /** An unused CLI is stopped after this long. A cold start takes well under a second. */
  idle: 5 * 60_000,
  /** A run that shows no sign of life gets a notice after this long. */
  silence: 2 * 60_000,
  /** It fails after this long, unless it waits for a tool or a person. */
  stall: 30 * 60_000,
  /** How long a terminal has to take up a conversation that was lent. It may first ask whether to trust the folder. */
  loan: 60_000,
  /** How long a CLI has to end its turn when it is told to. */
  interrupt: 5000,
  /** How often a held queue looks whether it may go on. */
  recheck: 500,
  /** The pause after a usage limit that should have been reset already. */
  limitRetry: 60_000,
  /** How often schedules look at the clock. It is how late one can be after the machine has slept. */
  scheduleLook: 15_000,
};

/** An agent's only ways to Claude Code: its processes, and the files that they write. */
export const INSTALLED_CLAUDE = {
  plan: planProcess,
  spawn: spawnChild,
  transcripts: (agent: AgentRecord, folders: AgentFolders): AgentTranscripts => new AgentTranscripts(agent, folders),
};

type FleetEvents = AgentEvents & ScheduleEvents & LimitEvents;

/** What all agents share. */
export interface AgentContext {
  paths: Paths;
  log: Log;
  store: AgentStore;
  asks: AskBoard;
  ledger: ProcessLedger;
  claude: typeof INSTALLED_CLAUDE;
  clock: Clock;
  timings: typeof TIMINGS;
  emit<E extends keyof FleetEvents>(event: E, payload: FleetEvents[E]): void;
  /** Turns whatever was thrown into an error for the user. */
  explain(during: string, error: unknown): HailtreeError;
  countUnknown(kind: string): void;
  /** Whether a command waits for the run's end. It would rather hear of a failure than wait for that to be mended. */
  isAwaited(agent: string, runId: string): boolean;
}
