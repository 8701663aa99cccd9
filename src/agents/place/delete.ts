import fs from 'node:fs';
import path from 'node:path';
import type { Deletion } from '../../api/agents';
import { errorMessage } from '../../base/errors';
import { type Environment, isInside } from '../../base/paths';
import { namesIn } from '../../base/small-files';
import { projectDir } from '../../claude/config-dir';
import { findTranscript } from '../../claude/find-transcript';
import { oneLine } from '../../conversation/safe-text';
import { listSessions } from '../../sessions/list';
import type { AgentContext } from '../context';
import { agentFolders, type AgentRecord } from '../records';
import { type DeletionJournal, erase } from './erase';
import { isOwnWorkspace } from './workspace';
import { ignoredFiles, removeWorktree, unsavedWork } from './worktree';

/** The CLI's other folders that hold one entry for each session. */
const SESSION_DATA = ['file-history', 'session-env', 'tasks'];

/** One thing that an agent has. With nothing to do it stays, and the text says why. Without a text it is not listed. */
interface Item {
  text?: string;
  /** Files and folders to erase. */
  erases?: string[];
  /** What else removes it. */
  remove?: () => unknown;
  /** Saves something from what is about to be erased. */
  rescue?: () => unknown;
}

export interface DeletionPlan {
  name: string;
  rows: { text: string; remove: () => void };
  files: Item[];
}

export async function planDeletion(
  agent: AgentRecord,
  others: AgentRecord[],
  { keepMemory, env }: { keepMemory: boolean; env: Environment },
  { store, paths }: AgentContext,
): Promise<DeletionPlan> {
  const { name } = agent;
  const { data, kept, memory } = agentFolders(paths, name);
  const live = await listSessions({ env, configDirs: [agent.configDir] });
  // The current session may be live in the agent's own process, and the caller has seen to it that no other has it.
  const open = live.flatMap(({ sessionId }) => (sessionId === agent.sessionId ? [] : [sessionId]));
  const sessions = store.sessionsOf(name);
  const hasMemory = namesIn(memory).length > 0;
  const runs = store.countRuns(name);
  return {
    name,
    rows: {
      text: `The agent ${name} and the record of its ${runs === 1 ? 'run' : `${runs} runs`}`,
      remove: () => store.deleteAgent(name),
    },
    files: [
      ...workspaceItems(agent, others),
      ...(await placeItems(agent, others, env)),
      ...sessions.map((session) => sessionItem(agent, session, open, kept)),
      {
        text: namesIn(kept).length > 0 ? `The kept copies of its transcripts in ${kept}` : undefined,
        erases: [data],
      },
      keepMemory
        ? {
            text: hasMemory
              ? `Its memory in ${memory}. A new agent named ${name} takes it up`
              : `Its memory, which is still empty, in ${memory}`,
          }
        : { text: hasMemory ? `Its memory in ${memory}` : undefined, erases: [memory] },
      { remove: () => removeIfEmpty(projectDir(agent.configDir, agent.cwd)) },
    ],
  };
}

/** The rows go first: if they cannot, the agent stays whole. A file that cannot be removed is reported. */
export async function carryOut(
  { name, rows, files }: DeletionPlan,
  journal: DeletionJournal,
  { dryRun }: { dryRun: boolean },
): Promise<Deletion> {
  if (!dryRun) {
    for (const { rescue } of files) await rescue?.();
    journal.begin(
      name,
      files.flatMap(({ erases = [] }) => erases),
    );
    rows.remove();
  }
  const deletion: Deletion = { removed: [rows.text], kept: [] };
  for (const { text, erases, remove } of files) {
    try {
      if (!dryRun) await erase(erases ?? []).then(remove);
      if (text) deletion[erases || remove ? 'removed' : 'kept'].push(text);
    } catch (error) {
      deletion.kept.push(`${text ?? 'A file'}, which could not be removed: ${errorMessage(error)}`);
    }
  }
  if (!dryRun) journal.end();
  return deletion;
}

function workspaceItems({ name, workspace }: AgentRecord, others: AgentRecord[]): Item[] {
  if (!fs.lstatSync(workspace, { throwIfNoEntry: false })) return [];
  if (!isOwnWorkspace(workspace, name)) {
    return [{ text: `${workspace}, because it is a link or lacks Hailtree's marker` }];
  }
  const user = userOf(workspace, others);
  if (user) return [{ text: `Its workspace ${workspace}, because the agent ${user} works there` }];
  return [{ text: `Its workspace ${workspace}, with all files in it`, erases: [workspace] }];
}

async function placeItems(
  { cwd, workspace, worktree }: AgentRecord,
  others: AgentRecord[],
  env: Environment,
): Promise<Item[]> {
  if (!worktree) return cwd === workspace ? [] : [{ text: `Your folder ${cwd}` }];
  const text = `Its worktree ${worktree.path} and the branch ${worktree.branch}`;
  const user = userOf(worktree.path, others);
  const reason = user ? `the agent ${user} works there` : await unsavedWork(worktree, env);
  if (reason) return [{ text: `${text}, because ${reason}` }];
  const ignored = await ignoredFiles(worktree, env);
  const loss = ignored.length > 0 ? `, with what git ignores there: ${oneLine(ignored.join(', '), 300)}` : '';
  return [{ text: text + loss, remove: () => removeWorktree(worktree, env) }];
}

/** Goes by the recorded id, since two folders can share a slug. */
function sessionItem(
  { configDir, cwd }: AgentRecord,
  { sessionId, own }: { sessionId: string; own: boolean },
  open: (string | null)[],
  kept: string,
): Item {
  const transcript = findTranscript(configDir, sessionId, cwd);
  if (!transcript) return own ? {} : rescueItem(path.join(kept, `${sessionId}.jsonl`), projectDir(configDir, cwd));
  if (!own) return { text: `The adopted session ${transcript}` };
  if (open.includes(sessionId)) return { text: `The transcript ${transcript}, because a live session has it open` };
  const folder = path.dirname(transcript);
  const related = [folder, ...SESSION_DATA.map((name) => path.join(configDir, name))].map((at) =>
    path.join(at, sessionId),
  );
  return {
    text: `The transcript ${transcript}`,
    erases: [transcript, ...related],
    remove: () => removeIfEmpty(folder),
  };
}

/** An adopted session is never removed, and after the CLI's sweep the kept copy is all that is left of it. */
function rescueItem(keptCopy: string, project: string): Item {
  if (!fs.existsSync(keptCopy)) return {};
  return { rescue: () => fs.promises.cp(keptCopy, path.join(project, path.basename(keptCopy))) };
}

function userOf(folder: string, others: AgentRecord[]): string | undefined {
  return others.find(({ cwd, workspace }) => isInside(cwd, folder) || isInside(workspace, folder))?.name;
}

function removeIfEmpty(project: string): void {
  for (const folder of [path.join(project, 'memory'), project]) {
    try {
      fs.rmdirSync(folder);
    } catch {
      // It holds something that is not this agent's, or it never existed.
    }
  }
}
