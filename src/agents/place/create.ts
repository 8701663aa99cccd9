import fs from 'node:fs';
import path from 'node:path';
import type { NewAgent } from '../../api/agents';
import type { ClientContext } from '../../api/runner';
import { HailtreeError } from '../../base/errors';
import { makePrivateFolder } from '../../base/files';
import { type Environment, hailtreePaths, isInside } from '../../base/paths';
import { statOf } from '../../base/small-files';
import { claudeConfigDir, withConfigDir } from '../../claude/config-dir';
import { agentNameProblem, foldAgentName } from '../../conversation/agent-name';
import type { AgentContext } from '../context';
import { agentFolders, type AgentRecord } from '../records';
import type { Store } from '../store';
import { checkFree, findSession, type PastSession } from './adopt';
import { claimWorkspace, copyConfiguration, furnishWorkspace } from './workspace';
import { addWorktree, removeWorktree } from './worktree';

/** What a new agent is made of, once all of it has been checked. */
interface Blueprint extends Omit<
  AgentRecord,
  'workspace' | 'cwd' | 'worktree' | 'heldUntil' | 'reported' | 'createdAt'
> {
  /** Without one, it works in its workspace. */
  folder?: string;
  inWorktree: boolean;
  instructions?: string;
  /** A workspace whose configuration it starts with. */
  copyOf?: string;
  /** A transcript that it goes on from, in a session of its own. */
  forkOf?: string;
}

export async function createAgent(
  request: NewAgent,
  client: ClientContext,
  agents: AgentRecord[],
  context: AgentContext,
): Promise<AgentRecord> {
  const { permissions = 'ask', model = null, dailyBudgetUsd = null, bare = false, instructions, fork } = request;
  const { env } = client;
  const name = freeName(request.name, agents);
  if (fork && request.fromSession === undefined)
    throw new HailtreeError('usage', 'A fork needs a session: add --from-session.');
  const session = request.fromSession === undefined ? undefined : await findSession(request.fromSession, client);
  if (session && !fork) await checkFree(session, agents, env);

  const folder = request.folder === undefined ? session && folderOf(session) : realFolder(request.folder);
  if (request.worktree && !folder) throw new HailtreeError('usage', 'A worktree needs a repository: add --folder.');
  if (folder && !request.trust) checkTrusted(folder, context.store);
  if (folder && request.trust) context.store.trustFolder(folder);

  const configDir = session?.configDir ?? claudeConfigDir(env);
  const configDirNamed = 'CLAUDE_CONFIG_DIR' in withConfigDir(env, configDir);
  const conversation = fork
    ? { sessionId: null, forkOf: session?.transcript }
    : { sessionId: session?.sessionId ?? null };
  const options = { permissions, model, dailyBudgetUsd, bare, configDir, configDirNamed, instructions };
  return build({ name, folder, inWorktree: request.worktree ?? false, ...options, ...conversation }, env, context);
}

/** An agent with a place of its own gives its fork one too: a new workspace, or a worktree from its last commit. */
export async function forkAgent(
  source: AgentRecord,
  transcript: string | undefined,
  newName: string,
  { env }: ClientContext,
  agents: AgentRecord[],
  context: AgentContext,
): Promise<AgentRecord> {
  const { permissions, model, dailyBudgetUsd, bare, configDir, configDirNamed, workspace, cwd, worktree } = source;
  const options = { permissions, model, dailyBudgetUsd, bare, configDir, configDirNamed };
  const name = freeName(newName, agents);
  const place = { folder: cwd === workspace ? undefined : realFolder(cwd), inWorktree: worktree !== null };
  return build({ name, ...options, ...place, sessionId: null, copyOf: workspace, forkOf: transcript }, env, context);
}

/** Makes all of it or nothing. */
async function build(blueprint: Blueprint, env: Environment, { paths, store }: AgentContext): Promise<AgentRecord> {
  const { folder, inWorktree, instructions, copyOf, forkOf, ...fields } = blueprint;
  const { data, seed } = agentFolders(paths, fields.name);
  const workspace = claimWorkspace(hailtreePaths({ ...env, HAILTREE_HOME: paths.home }).workspaces, fields.name);
  const agent: AgentRecord = {
    ...fields,
    ...{ workspace, cwd: folder ?? workspace, worktree: null },
    ...{ heldUntil: null, reported: {}, createdAt: new Date().toISOString() },
  };
  try {
    furnishWorkspace(workspace, agent.name, instructions);
    if (copyOf) copyConfiguration(copyOf, workspace);
    fs.rmSync(seed, { force: true });
    if (forkOf) {
      // A copy, so that the fork starts from here whatever becomes of the original.
      makePrivateFolder(data);
      await fs.promises.copyFile(forkOf, seed, fs.constants.COPYFILE_FICLONE);
    }
    if (folder && inWorktree) Object.assign(agent, await addWorktree(folder, agent.name, paths, env));
    store.saveAgent(agent, { adopted: true });
    return agent;
  } catch (error) {
    if (agent.worktree) await removeWorktree(agent.worktree, env).catch(() => undefined);
    for (const made of [workspace, seed]) fs.rmSync(made, { recursive: true, force: true });
    throw error;
  }
}

function freeName(typed: string, agents: AgentRecord[]): string {
  const problem = agentNameProblem(typed);
  if (problem) throw new HailtreeError('bad-name', problem);
  const name = foldAgentName(typed);
  if (!agents.some((agent) => agent.name === name)) return name;
  throw new HailtreeError(
    'agent-exists',
    `There is already an agent named ${name}. Choose another name, or delete that one.`,
  );
}

function realFolder(folder: string): string {
  const stats = path.isAbsolute(folder) ? statOf(folder) : undefined;
  if (stats?.isDirectory()) return fs.realpathSync.native(folder);
  const fault = !path.isAbsolute(folder) ? 'is not an absolute path' : stats ? 'is not a folder' : 'does not exist';
  throw new HailtreeError('bad-folder', `${folder} ${fault}. Name an existing folder for the agent to work in.`);
}

function folderOf({ cwd }: PastSession): string {
  if (cwd && statOf(cwd)?.isDirectory()) return realFolder(cwd);
  throw new HailtreeError(
    'folder-gone',
    `The session's folder${cwd ? `, ${cwd},` : ''} no longer exists. Put it back, or choose another folder to go on in (--folder).`,
  );
}

/** Agreeing to a folder covers what lies below it, as in VS Code. */
function checkTrusted(folder: string, store: Store): void {
  if (store.trustedFolders().some((trusted) => isInside(folder, trusted))) return;
  throw new HailtreeError(
    'folder-not-trusted',
    `An agent in ${folder} runs that project's hooks and MCP servers, which are code. If you trust the folder, say so once with --trust.`,
  );
}
