import type { Agent } from '../../api/agents';
import { realPath, statOf } from '../../base/small-files';
import { checkoutAround, type GitFolders } from '../../sessions/git';
import { sessionName } from '../../sessions/labels';
import type { Session } from '../../sessions/session';

/** A session or agent that works in a checkout. An agent and its own session are one. */
export interface Author {
  /** An agent's name, or a session's id. */
  id: string;
  name: string;
  agent: Agent | undefined;
  /** Its live session. */
  row: Session | undefined;
  sessionId: string | null;
  transcript: string | null;
  folders: GitFolders;
  /** All changes in the checkout count as its own. Otherwise only the files that it has edited do. */
  ownsCheckout: boolean;
}

/** The agents and live sessions that are in a checkout. */
export function authorsAmong(agents: Agent[], rows: Session[]): Author[] {
  const checkouts = new Map<string, GitFolders | undefined>();
  const foldersOf = (cwd: string): GitFolders | undefined => {
    if (!checkouts.has(cwd)) checkouts.set(cwd, checkoutOf(cwd));
    return checkouts.get(cwd);
  };
  const sessions = new Map(rows.map((row) => [row.sessionId, row]));
  const authors: Author[] = [];
  for (const agent of agents) {
    const { name, sessionId, cwd, place } = agent;
    const row = sessionId ? sessions.get(sessionId) : undefined;
    sessions.delete(sessionId);
    const folders = foldersOf(cwd);
    // Around a worktree that has lost its link, there may be some other repository.
    if (!folders || (place === 'worktree' && !isLinked(folders))) continue;
    const transcript = row?.transcript ?? agent.transcript;
    authors.push({ id: name, name, agent, row, sessionId, transcript, folders, ownsCheckout: place === 'worktree' });
  }
  for (const row of sessions.values()) {
    const { sessionId, transcript, cwd, repo } = row;
    const folders = repo && cwd && foldersOf(cwd);
    if (!sessionId || !folders) continue;
    const name = sessionName(row);
    authors.push({ id: sessionId, name, agent: undefined, row, sessionId, transcript, folders, ownsCheckout: false });
  }
  return authors.map((author) => ({
    ...author,
    ownsCheckout: author.ownsCheckout || isAloneInWorktree(author, authors),
  }));
}

/** As with `claude --worktree`. Another program's short run there takes nothing away from it. */
export function isAloneInWorktree({ id, folders }: Pick<Author, 'id' | 'folders'>, authors: Author[]): boolean {
  const shares = (other: Author): boolean =>
    other.id !== id && other.folders.top === folders.top && other.row?.origin !== 'headless';
  return isLinked(folders) && !authors.some(shares);
}

/** Undefined for a folder that is gone, whatever lies around it. */
export function checkoutOf(cwd: string): GitFolders | undefined {
  return statOf(cwd) && checkoutAround(realPath(cwd));
}

export function inOneRepository(a: Author, b: Author): boolean {
  return a.id !== b.id && a.folders.commonDir === b.folders.commonDir;
}

function isLinked({ gitDir, commonDir }: GitFolders): boolean {
  return gitDir !== commonDir;
}
