import fs from 'node:fs';
import path from 'node:path';
import type { NewAgent } from '../../api/agents';
import type { ClientContext } from '../../api/runner';
import { HailtreeError } from '../../base/errors';
import { makePrivateFolder } from '../../base/files';
import { hailtreePaths } from '../../base/paths';
import { statOf } from '../../base/small-files';
import { claudeConfigDir, withConfigDir } from '../../claude/config-dir';
import { agentNameProblem, foldAgentName } from '../../conversation/agent-name';
import type { GitOptions } from '../../git/run';
import { addWorktree } from '../../git/worktree';
import type { AgentContext } from '../context';
import { agentFolders, type AgentRecord, type Claim, optionsOf } from '../records';
import type { AgentStore } from '../store';
import { checkFree, findSession, type PastSession } from './adopt';
import { checkTrusted, realFolder } from './trust';
import { claimWorkspace, copyConfiguration, furnishWorkspace } from './workspace';

/** What a new agent is made of, once all of it has been checked. */
export interface Blueprint extends Omit<
  AgentRecord,
  'workspace' | 'cwd' | 'worktree' | 'setup' | 'heldUntil' | 'reported' | 'createdAt'
> {
  /** Without one, it works in its workspace. */
  folder?: string;
  inWorktree: boolean;
  /** The user agrees to the folder, which counts once the agent exists. */
  trust?: boolean;
  instructions?: string;
  /** A workspace whose configuration it starts with. */
  copyOf?: string;
  /** A transcript that it goes on from, in a session of its own. */
  forkOf?: string;
}

export async function designAgent(
  request: NewAgent,
  client: ClientContext,
  agents: Claim[],
  store: AgentStore,
): Promise<Blueprint> {
  const { instructions, fork } = request;
  const { env } = client;
  const name = freeName(request.name, agents);
  if (fork && request.fromSession === undefined) throw new HailtreeError('usage', 'A fork needs a session to copy.');
  const session = request.fromSession === undefined ? undefined : await findSession(request.fromSession, client);
  if (session && !fork) await checkFree(session, agents, env);

  const folder = request.folder === undefined ? session && folderOf(session) : realFolder(request.folder);
  if (request.worktree && !folder) throw new HailtreeError('usage', "A worktree needs a repository's folder.");
  if (folder && !request.trust) checkTrusted(folder, store);

  const configDir = session?.configDir ?? claudeConfigDir(env);
  const configDirNamed = 'CLAUDE_CONFIG_DIR' in withConfigDir(env, configDir);
  const conversation = fork
    ? { sessionId: null, forkOf: session?.transcript }
    : { sessionId: session?.sessionId ?? null };
  const options = { ...optionsOf(request), configDir, configDirNamed, instructions };
  return { name, folder, inWorktree: request.worktree ?? false, trust: request.trust, ...options, ...conversation };
}

/** An agent with a place of its own gives its fork one too: a new workspace, or a worktree from its last commit. */
export function designFork(
  source: AgentRecord,
  transcript: string | undefined,
  newName: string,
  agents: Claim[],
  store: AgentStore,
): Blueprint {
  const { configDir, configDirNamed, workspace, cwd, worktree } = source;
  const options = { ...optionsOf(source), configDir, configDirNamed };
  const name = freeName(newName, agents);
  const place = { folder: cwd === workspace ? undefined : realFolder(cwd), inWorktree: worktree !== null };
  if (place.folder && !place.inWorktree) checkTrusted(place.folder, store);
  return { name, ...options, ...place, sessionId: null, copyOf: workspace, forkOf: transcript };
}

/** Makes all of it or nothing. */
export async function buildAgent(
  blueprint: Blueprint,
  git: GitOptions,
  { paths, store }: AgentContext,
): Promise<AgentRecord> {
  const { folder, inWorktree, trust, instructions, copyOf, forkOf, ...fields } = blueprint;
  const { data, seed } = agentFolders(paths, fields.name);
  // The slow step comes first, so that a crash during it leaves no workspace to block the name.
  const checkout =
    folder && inWorktree ? await addWorktree(folder, fields.name, path.join(paths.home, 'worktrees'), git) : undefined;
  let workspace: string | undefined;
  try {
    workspace = claimWorkspace(hailtreePaths({ ...git.env, HAILTREE_HOME: paths.home }).workspaces, fields.name);
    furnishWorkspace(workspace, fields.name, instructions);
    if (copyOf) copyConfiguration(copyOf, workspace);
    fs.rmSync(seed, { force: true });
    if (forkOf) {
      // A copy, so that the fork starts from here whatever becomes of the original.
      makePrivateFolder(data);
      await fs.promises.copyFile(forkOf, seed, fs.constants.COPYFILE_FICLONE);
    }
    const agent: AgentRecord = {
      ...fields,
      workspace,
      cwd: checkout?.cwd ?? folder ?? workspace,
      worktree: checkout?.worktree ?? null,
      setup: null,
      heldUntil: null,
      reported: {},
      createdAt: new Date().toISOString(),
    };
    store.saveAgent(agent, { adopted: true, trusts: trust ? folder : undefined });
    return agent;
  } catch (error) {
    for (const made of workspace ? [workspace, seed] : []) fs.rmSync(made, { recursive: true, force: true });
    await checkout?.discard();
    throw error;
  }
}

function freeName(typed: string, agents: Claim[]): string {
  const problem = agentNameProblem(typed);
  if (problem) throw new HailtreeError('bad-name', problem);
  const name = foldAgentName(typed);
  if (!agents.some((agent) => agent.name === name)) return name;
  throw new HailtreeError(
    'agent-exists',
    `There is already an agent named ${name}. Choose another name, or delete that one.`,
  );
}

function folderOf({ cwd }: PastSession): string {
  if (cwd && statOf(cwd)?.isDirectory()) return realFolder(cwd);
  throw new HailtreeError(
    'folder-gone',
    `The session's folder${cwd ? `, ${cwd},` : ''} no longer exists. Put it back, or choose another folder to go on in.`,
  );
}
