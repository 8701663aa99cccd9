import type { Environment } from '../base/paths';

export type Surface = 'editor' | 'cli' | 'discord' | 'hook';

/** What a client says of itself. The runner keeps it in memory only. */
export interface ClientContext {
  /** The environment for the processes that this client's messages start. The editor's settings are already in it. */
  env: Environment;
  /** The Claude config folders whose sessions the client shows. */
  configDirs: string[];
}

export interface Hello extends ClientContext {
  surface: Surface;
  version: string;
  /** Whether the client follows to the next runner, so that a hand-over need not wait for it to leave. */
  reconnects: boolean;
  /** Whether the client would start a runner of its own version if this one made way. */
  starts: boolean;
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
  /** The first call on a connection. It fails with `runner-closing` when the runner makes way for this client's. */
  'client/hello': (hello: Hello) => RunnerStatus;
  'client/update': (context: ClientContext) => void;
  'runner/status': () => RunnerStatus;
  /** Ends running turns, then exits. */
  'runner/stop': () => void;
}

export interface RunnerEvents {
  /** `stopped`: by the user, so clients start no other until asked to. `handover`: a newer client starts the next. */
  'runner/closing': { reason: 'stopped' | 'handover'; version?: string };
}
