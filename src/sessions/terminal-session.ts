import { HailtreeError } from '../base/errors';
import { readRegistryEntry, type RegistryEntry } from '../claude/registry';
import { oneLine } from '../conversation/safe-text';
import { listSessions } from './list';
import type { LiveSession, SessionOptions } from './session';

const SHORTEST_ID = 4;

export interface TerminalSession extends LiveSession {
  sessionId: string;
  configDir: string;
}

/** The one live terminal session with this id, or with an id that starts like this. */
export async function findTerminalSession(typed: string, options: SessionOptions): Promise<TerminalSession> {
  const id = typed.trim().toLowerCase();
  const [session, other] = (await listSessions(options)).filter(
    (each): each is TerminalSession =>
      id.length >= SHORTEST_ID && each.configDir !== null && each.sessionId?.startsWith(id) === true,
  );
  const named = oneLine(typed, 40);
  if (!session) {
    throw new HailtreeError(
      'session-not-found',
      `No live session has the id "${named}". It may have ended or been cleared; \`hailtree list --json\` gives the ids.`,
    );
  }
  if (other) {
    const fix = other.sessionId === session.sessionId ? 'End one of them.' : 'Give more of the id.';
    throw new HailtreeError(
      'session-ambiguous',
      `"${named}" fits the processes ${session.pid} and ${other.pid}. ${fix}`,
    );
  }
  if (session.origin !== 'agent' && session.origin !== 'editor' && session.origin !== 'headless') return session;
  const reasons = {
    agent: `This session is the agent ${session.agent}'s. Send the agent a message instead.`,
    editor: "This session runs in Anthropic's extension. Reply to it there.",
    headless: 'This session is a headless run, which takes no replies.',
  };
  throw new HailtreeError('session-not-terminal', reasons[session.origin]);
}

/** Refuses unless Claude Code itself says, at this moment, that it waits for a prompt. */
export async function requireIdle({ configDir, pid, sessionId }: TerminalSession): Promise<RegistryEntry> {
  const entry = await readRegistryEntry(configDir, pid);
  const status = entry?.sessionId === sessionId ? entry.status : undefined;
  if (entry && (status === 'idle' || status === 'shell')) return entry;
  if (status === 'busy') throw new HailtreeError('session-busy', 'The session is working. Wait until it has finished.');
  if (status === 'waiting') {
    throw new HailtreeError('session-waiting', 'The session has a request or a dialog open. Answer that first.');
  }
  throw new HailtreeError(
    'session-state-unknown',
    'Claude Code does not say whether this session is idle, so Hailtree leaves it alone. Newer versions do: update it.',
  );
}
