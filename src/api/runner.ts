import type { Environment } from '../base/paths';

export type Surface = 'editor' | 'cli' | 'discord' | 'hook';

/** What a client says of itself. The runner keeps it in memory only. */
export interface ClientContext {
  /** The environment for the processes that this client's messages start. The editor's settings are already in it. */
  env: Environment;
  /** The Claude config folders whose sessions the client shows. */
  configDirs: string[];
}

export interface RunnerStatus {
  pid: number;
  version: string;
  startedAt: string;
  clients: number;
  /** Trouble that the user should hear of, such as a damaged database that was set aside. */
  problems: string[];
}

export interface RunnerMethods {
  'runner/status': () => RunnerStatus;
  /** Ends running turns, then exits. */
  'runner/stop': () => void;
  'client/update': (context: ClientContext) => void;
}

export interface RunnerEvents {
  /** `stopped`: by the user, so clients start no other until asked to. `handover`: a newer client starts the next. */
  'runner/closing': { reason: 'stopped' | 'handover'; version?: string };
}
