import { HailtreeError } from '../base/errors';
import { expectedTranscript, sessionIdOf } from '../claude/config-dir';
import { readRegistryEntry, type RegistryEntry } from '../claude/registry';
import { listSessions } from './list';
import type { LiveSession, SessionOptions } from './session';
import { noLiveSession, withId } from './session-id';

/** A live session that a person runs, in a terminal or elsewhere. */
export interface TerminalSession extends LiveSession {
  sessionId: string;
  configDir: string;
}

/** The one with this id, or with an id that starts like this. */
export async function findTerminalSession(typed: string, options: SessionOptions): Promise<TerminalSession> {
  const readable = (await listSessions(options)).filter((each): each is TerminalSession => each.configDir !== null);
  const [session, other] = withId(readable, typed);
  if (!session) throw noLiveSession(typed);
  if (other) {
    const message = `The processes ${session.pid} and ${other.pid} both hold that session. End one of them.`;
    throw new HailtreeError('session-ambiguous', message);
  }
  if (session.origin !== 'agent' && session.origin !== 'headless') return session;
  const reasons = {
    agent: `This session is the agent ${session.agent}'s. Send the agent a message instead.`,
    headless: 'This session is a headless run, which takes no replies.',
  };
  throw new HailtreeError('session-not-terminal', reasons[session.origin]);
}

/** There is none before the first prompt, and a row shows the one that it came from after a move to the background. */
export function transcriptToCome({ transcript, configDir, cwd, sessionId }: TerminalSession): string {
  return transcript && sessionIdOf(transcript) === sessionId
    ? transcript
    : expectedTranscript(configDir, cwd ?? '', sessionId);
}

/** What Claude Code itself says of the session at this moment. It refuses one that does not say. */
export async function currentEntry({ configDir, pid, sessionId }: TerminalSession): Promise<RegistryEntry> {
  const entry = await readRegistryEntry(configDir, pid);
  if (entry?.status && entry.sessionId === sessionId) return entry;
  throw new HailtreeError(
    'session-state-unknown',
    'Claude Code does not say whether this session is idle, so Hailtree leaves it alone. Newer versions do: update it.',
  );
}

/** Refuses unless Claude Code waits for a prompt or, with `mayWork`, at least shows no dialog. */
export async function requireIdle(session: TerminalSession, { mayWork = false } = {}): Promise<RegistryEntry> {
  const entry = await currentEntry(session);
  if (entry.status === 'waiting') throw sessionWaiting();
  if (entry.status === 'busy' && !mayWork) throw sessionBusy();
  return entry;
}

export function sessionBusy(): HailtreeError {
  return new HailtreeError('session-busy', 'The session is working. Wait until it has finished.');
}

export function sessionWaiting(): HailtreeError {
  return new HailtreeError('session-waiting', 'The session has a request or a dialog open. Answer that first.');
}
