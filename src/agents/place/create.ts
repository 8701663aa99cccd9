import fs from 'node:fs';
import path from 'node:path';
import type { NewAgent, Task } from '../../api/agents';
import type { ClientContext } from '../../api/runner';
import { HailtreeError } from '../../base/errors';
import { makePrivateFolder } from '../../base/files';
import { type Environment, hailtreePaths, type Paths } from '../../base/paths';
import { statOf } from '../../base/small-files';
import { claudeConfigDir, withConfigDir } from '../../claude/config-dir';
import { agentNameProblem, foldAgentName, nameAfter } from '../../conversation/agent-name';
import type { GitOptions } from '../../git/run';
import { addWorktree, type Origin, planWorktree } from '../../git/worktree';
import type { AgentContext } from '../context';
import { agentFolders, type AgentRecord, type Claim, optionsOf } from '../records';
import { checkMessage } from '../runs/inbox';
import type { AgentStore } from '../store';
import { checkFree, findSession, type PastSession } from './adopt';
import type { Creation, CreationJournal } from './creations';
import { checkTrusted, realFolder } from './trust';
import { claimWorkspace, copyConfiguration, furnishWorkspace } from './workspace';

/** Windows runs no longer command line. */
const MAX_SETUP_LENGTH = 8000;

/** What a new agent is made of, once all of it has been checked. */
export interface Blueprint extends Omit<
  AgentRecord,
  'workspace' | 'cwd' | 'worktree' | 'setup' | 'heldUntil' | 'reported' | 'createdAt'
> {
  /** Without one, it works in its workspace. */
  folder?: string;
  /** Without one, it works in the folder itself. */
  worktreeFrom?: Origin;
  /** The set-up command, if the user has chosen one now. */
  setup?: string;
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
  const { instructions, fork, base, trust } = request;
  const { env } = client;
  const name = freeName(request.name, agents);
  if (fork && request.fromSession === undefined) throw new HailtreeError('usage', 'A fork needs a session to copy.');
  const session = request.fromSession === undefined ? undefined : await findSession(request.fromSession, client);
  if (session && !fork) await checkFree(session, agents, env);

  const folder = request.folder === undefined ? session && folderOf(session) : realFolder(request.folder);
  if (request.worktree && !folder) throw new HailtreeError('usage', "A worktree needs a repository's folder.");
  if (!request.worktree && (base ?? request.setup) !== undefined) {
    const what = base === undefined ? 'A set-up command' : 'A base';
    throw new HailtreeError('usage', `${what} is only for an agent with a worktree of its own.`);
  }
  const setup = request.setup === undefined ? undefined : setupCommand(request.setup);
  if (folder && !trust) checkTrusted(folder, store);

  const configDir = session?.configDir ?? claudeConfigDir(env);
  const configDirNamed = 'CLAUDE_CONFIG_DIR' in withConfigDir(env, configDir);
  const conversation = fork
    ? { sessionId: null, forkOf: session?.transcript }
    : { sessionId: session?.sessionId ?? null };
  const options = { ...optionsOf(request), configDir, configDirNamed, instructions };
  return {
    name,
    folder,
    worktreeFrom: request.worktree ? { base } : undefined,
    setup,
    trust,
    ...options,
    ...conversation,
  };
}

export function designTask(
  { prompt, name, folder, trust, setup }: Task,
  client: ClientContext,
  agents: Claim[],
  { paths, store }: AgentContext,
): Promise<Blueprint> {
  if (!prompt.trim()) throw new HailtreeError('empty-message', 'The task is empty. Write what the agent is to do.');
  checkMessage(prompt, []);
  // Nor does it take up what an earlier agent has left behind.
  const isFree = (each: string): boolean =>
    !agents.some((agent) => agent.name === each) &&
    [workspaceRoot(client.env, paths), worktreeRoot(paths)]
      .map((root) => path.join(root, each))
      .concat(agentFolders(paths, each).memory)
      .every((place) => !statOf(place));
  const agent = { name: name ?? nameAfter(prompt, isFree), folder, trust, setup };
  return designAgent({ ...agent, worktree: true, permissions: 'edit' }, client, agents, store);
}

/** A set-up command as it is stored. The empty one stands for none. */
export function setupCommand(typed: string): string {
  if (typed.length <= MAX_SETUP_LENGTH && !typed.includes('\0')) return typed.trim();
  const rule = `A set-up command is text of at most ${MAX_SETUP_LENGTH} characters`;
  throw new HailtreeError('usage', `${rule}. Put the steps into a script, and name that.`);
}

/** An agent with a place of its own gives its fork one too: a new workspace, or a worktree with its files as they stand. */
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
  const place = {
    folder: cwd === workspace ? undefined : realFolder(cwd),
    worktreeFrom: worktree ? { forkOf: worktree } : undefined,
  };
  if (place.folder && !worktree) checkTrusted(place.folder, store);
  return { name, ...options, ...place, sessionId: null, copyOf: workspace, forkOf: transcript };
}

/** Notes each thing in `creation` and the journal as it makes it, by which a failure is undone. */
export async function buildAgent(
  blueprint: Blueprint,
  creation: Creation,
  journal: CreationJournal,
  git: GitOptions,
  { paths, store }: AgentContext,
): Promise<AgentRecord> {
  const { folder, worktreeFrom, setup, trust, instructions, copyOf, forkOf, ...fields } = blueprint;
  const { data, seed } = agentFolders(paths, fields.name);
  if (folder && worktreeFrom) {
    creation.checkout = await planWorktree(folder, fields.name, worktreeRoot(paths), worktreeFrom, git);
    journal.note(creation);
    await addWorktree(creation.checkout, git);
  }
  const workspace = claimWorkspace(workspaceRoot(git.env, paths), fields.name);
  journal.note(Object.assign(creation, { workspace }));
  furnishWorkspace(workspace, fields.name, instructions);
  if (copyOf) copyConfiguration(copyOf, workspace);
  fs.rmSync(seed, { force: true });
  if (forkOf) {
    // A copy, so that the fork starts from here whatever becomes of the original.
    makePrivateFolder(data);
    await fs.promises.copyFile(forkOf, seed, fs.constants.COPYFILE_FICLONE);
  }
  git.signal?.throwIfAborted();

  const { worktree = null, cwd = folder ?? workspace } = creation.checkout ?? {};
  if (worktree && setup !== undefined) store.rememberSetup(worktree.repository, setup);
  const command = worktree && store.setupOf(worktree.repository);
  const agent: AgentRecord = {
    ...fields,
    workspace,
    cwd,
    worktree,
    setup: command ? { command, error: null } : null,
    heldUntil: null,
    reported: {},
    createdAt: new Date().toISOString(),
  };
  store.saveAgent(agent, { adopted: true, trusts: trust ? folder : undefined });
  return agent;
}

function workspaceRoot(env: Environment, { home }: Paths): string {
  return hailtreePaths({ ...env, HAILTREE_HOME: home }).workspaces;
}

function worktreeRoot({ home }: Paths): string {
  return path.join(home, 'worktrees');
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
