import path from 'node:path';
import { asNumber, asString, parseObject } from '../base/json';
import { namesIn, readSmallFile, statOf } from '../base/small-files';

const STATUSES = ['idle', 'busy', 'waiting', 'shell'] as const;
/** `shell` means that the turn is over while a background shell runs. */
export type RegistryStatus = (typeof STATUSES)[number];

/**
 * What a running CLI says about itself in `<config>/sessions/<pid>.json`. The format is undocumented and older CLIs
 * write less of it. An entry outlives a process that was killed. Times are in milliseconds.
 */
export interface RegistryEntry {
  pid: number;
  sessionId?: string;
  cwd?: string;
  startedAt?: number;
  /** On Linux, field 22 of `/proc/<pid>/stat`. */
  procStart?: string;
  version?: string;
  /** `cli` in a terminal, `sdk-cli` under `-p`. */
  entrypoint?: string;
  /** The name that the user gave the session, with a suffix if another has it too, as a fork's original does. */
  name?: string;
  status?: RegistryStatus;
  /** A status that this version of Hailtree does not know. */
  unknownStatus?: string;
  waitingFor?: string;
  /** Differs for two prompts in a row, even identical ones. */
  statusUpdatedAt?: number;
  promptedAt?: number;
  /** When `/clear` or `/resume` gave the process its current session. */
  sessionSince?: number;
  /** The pane, as `session:@0.%0`, without the server's socket. */
  tmux?: string;
  /** The socket on which it takes messages from other programs. */
  inbox?: string;
}

const REWRITE_MS = 500;
const RETRY_MS = 5;

/** A config folder's entries, those of dead processes included. */
export async function readRegistry(configDir: string): Promise<RegistryEntry[]> {
  const entries = await Promise.all(registeredPids(configDir).map((pid) => readRegistryEntry(configDir, pid)));
  return entries.filter((entry) => entry !== undefined);
}

/** The CLI rewrites its entry in place, so one that was just written and does not parse is read again. */
export async function readRegistryEntry(configDir: string, pid: number): Promise<RegistryEntry | undefined> {
  const file = path.join(registryDir(configDir), `${pid}.json`);
  for (let waited = 0; ; waited += RETRY_MS) {
    const entry = parseRegistryEntry(readSmallFile(file) ?? '', pid);
    if (entry || waited >= REWRITE_MS || Date.now() - (statOf(file)?.mtimeMs ?? 0) > REWRITE_MS) return entry;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** What a `waiting` session says that it waits for. With `own-dialog`, no tool call has a part in it. */
export function waitOf({ waitingFor = '' }: RegistryEntry): 'permission' | 'own-dialog' | 'other' {
  if (/permission|approve/i.test(waitingFor)) return 'permission';
  return waitingFor === 'dialog open' ? 'own-dialog' : 'other';
}

export function registryDir(configDir: string): string {
  return path.join(configDir, 'sessions');
}

/** The folder also holds the CLI's `.key` files, which are never opened. */
export function registeredPids(configDir: string): number[] {
  return namesIn(registryDir(configDir)).flatMap((name) => (/^[1-9]\d{0,8}\.json$/.test(name) ? parseInt(name) : []));
}

export function parseRegistryEntry(text: string, pid: number): RegistryEntry | undefined {
  const fields = parseObject(text);
  if (!fields) return undefined;
  const textOf = (name: string): string | undefined => asString(fields[name]) || undefined;
  const status = STATUSES.find((known) => known === fields.status);
  const sessionId = textOf('sessionId');
  return {
    pid,
    // The id becomes part of a path.
    sessionId: sessionId && /^\w[\w-]*$/.test(sessionId) ? sessionId : undefined,
    cwd: textOf('cwd'),
    startedAt: asTime(fields.startedAt),
    procStart: textOf('procStart') ?? asNumber(fields.procStart)?.toString(),
    version: textOf('version'),
    entrypoint: textOf('entrypoint'),
    name: ['user', 'collision'].includes(textOf('nameSource') ?? 'user') ? textOf('name') : undefined,
    status,
    unknownStatus: status ? undefined : textOf('status'),
    waitingFor: textOf('waitingFor'),
    statusUpdatedAt: asTime(fields.statusUpdatedAt) ?? asTime(fields.updatedAt),
    promptedAt: asTime(fields.promptedAt),
    sessionSince: asTime(fields.sessionSince),
    tmux: textOf('tmux'),
    inbox: textOf('messagingSocketPath'),
  };
}

function asTime(value: unknown): number | undefined {
  return typeof value === 'number' && value > 0 && !Number.isNaN(new Date(value).getTime()) ? value : undefined;
}
