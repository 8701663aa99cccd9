import type { Agent } from '../../api/agents';
import { HailtreeError } from '../../base/errors';
import { statOf } from '../../base/small-files';
import { latestFolder } from '../../claude/latest-folder';
import { oneLine } from '../../conversation/safe-text';
import type { Scope } from '../../history/types';
import { sessionName } from '../../sessions/labels';
import type { Session } from '../../sessions/session';
import { TranscriptEnds } from '../../sessions/transcripts';
import { findTarget } from '../sessions/find';
import { type Author, authorsAmong, checkoutOf, isAloneInWorktree } from './authors';

/** The author that a person means, who may be a past session. */
export async function findAuthor(typed: string, agents: Agent[], rows: Session[], scope: Scope): Promise<Author> {
  const { agent: named, sessionId, transcript, session } = findTarget(typed, agents, rows, scope);
  const agent = agents.find((each) => (named ? each.name === named : each.sessionId === sessionId));
  const authors = authorsAmong(agents, rows);
  const live = authors.find(({ id }) => id === (agent?.name ?? sessionId));
  if (live) return live;
  if (agent) throw nothingToCompare(agent.name, agent.cwd);
  if (session || !sessionId || !transcript)
    throw nothingToCompare(session ? sessionName(session) : typed, session?.cwd);

  const { head, tail } = (await new TranscriptEnds().read(transcript)) ?? {};
  const name = tail?.customTitle ?? tail?.generatedTitle ?? head?.prompt ?? 'Untitled session';
  const cwd = await latestFolder(transcript);
  const folders = cwd && checkoutOf(cwd);
  if (!folders) throw nothingToCompare(name, cwd);
  const past = { id: sessionId, name, agent: undefined, row: undefined, sessionId, transcript, folders };
  return { ...past, ownsCheckout: isAloneInWorktree(past, authors) };
}

function nothingToCompare(name: string, cwd: string | null | undefined): HailtreeError {
  const folder = `The folder of "${oneLine(name, 60)}"${cwd ? `, ${oneLine(cwd, 300)},` : ''}`;
  return cwd && !statOf(cwd)
    ? new HailtreeError('folder-gone', `${folder} no longer exists, so it has no changes to show.`)
    : new HailtreeError(
        'not-a-repository',
        `${folder} is not in a git repository, so there is nothing to compare it with.`,
      );
}
