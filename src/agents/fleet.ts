import type { Agent, Deletion, ListedRun, NewAgent, Run, Task } from '../api/agents';
import type { ClientContext } from '../api/runner';
import type { Schedule } from '../api/schedules';
import { errorMessage, HailtreeError } from '../base/errors';
import type { Environment } from '../base/paths';
import { Serial } from '../base/serial';
import type { UsageLimit } from '../claude/turn-failures';
import { foldAgentName } from '../conversation/agent-name';
import { listedRun } from '../conversation/run-events';
import { oneLine } from '../conversation/safe-text';
import { formerStartingPoint } from '../git/starting-point';
import type { Worktree } from '../git/worktree';
import type { AgentContext } from './context';
import { HostedAgent } from './hosted-agent';
import { type Blueprint, buildAgent, designAgent, designFork, designTask } from './place/create';
import { type Creation, CreationJournal } from './place/creations';
import { carryOut, planDeletion } from './place/delete';
import { DeletionJournal } from './place/erase';
import { type AgentRecord, type Claim, publicRun } from './records';
import type { Sender } from './runs/queue';
import { endedWith, type Outcome, STOPPED } from './runs/turn';
import type { RunRange } from './store';

const RUNNING_AT_ONCE = 4;
/** How long git may hold up the runner's start. */
const RECOVERY_MS = 5000;

const CRASHED: Outcome = {
  status: 'interrupted',
  failure: {
    code: 'runner-ended',
    message:
      'The runner ended during this run. The message is not sent again, since part of the work may be done. Send a message to go on.',
  },
};

type FirstMessage = (hosted: HostedAgent) => Promise<unknown>;

/** All agents. It decides whose message starts next. */
export class Fleet {
  private readonly agents = new Map<string, HostedAgent>();
  /** Deleting and choosing take several steps, during which no other may claim the same name, path or session. */
  private readonly changes = new Serial();
  private readonly beingBuilt = new Map<Blueprint, Promise<unknown>>();
  private readonly closing = new AbortController();
  private readonly deletions: DeletionJournal;
  private readonly creations: CreationJournal;
  private isScheduled = false;

  constructor(private readonly context: AgentContext) {
    this.deletions = new DeletionJournal(context.paths, context.log);
    this.creations = new CreationJournal(context);
    for (const agent of context.store.agents()) this.add(agent);
  }

  get isBusy(): boolean {
    return this.context.store.hasUnsaved || [...this.agents.values()].some((hosted) => hosted.isBusy);
  }

  get hasUpcomingSchedules(): boolean {
    return [...this.agents.values()].some(({ schedules }) => schedules.hasUpcoming);
  }

  /** Takes over from the last runner. `env` is this one's own. */
  async recover(env: Environment): Promise<void> {
    const { store, ledger, log, clock } = this.context;
    await ledger.endLeftovers();
    if (await this.deletions.finish((name) => !this.agents.has(name))) store.compact();
    const git = { env, signal: AbortSignal.timeout(RECOVERY_MS) };
    for (const name of await this.creations.undoLeftovers(git)) this.agents.delete(name);
    for (const { runId, agent, status } of store.openRuns()) {
      const cutShort = status === 'running' && store.run(runId);
      if (!cutShort) {
        this.get(agent).queue.restore(runId, env);
        continue;
      }
      const { transcripts, agent: record } = this.get(agent);
      store.recordRun({ ...cutShort, ...endedWith(CRASHED, clock.now()), sessionId: record.sessionId });
      log.warn(`Agent ${agent}: run ${runId} was interrupted`);
      await transcripts.keep().catch((error: unknown) => log.warn(errorMessage(error)));
    }
    for (const { name } of this.records().filter(({ worktree }) => worktree && !worktree.base)) {
      await this.worktreeOf(name, env, git.signal).catch((error: unknown) => log.warn(errorMessage(error)));
    }
    for (const hosted of this.agents.values()) hosted.resume();
  }

  follow(sender: Sender): void {
    for (const hosted of this.agents.values()) hosted.follow(sender);
  }

  list(): Agent[] {
    return [...this.agents.keys()].sort().map((name) => this.get(name).describe());
  }

  schedules(): Schedule[] {
    return [...this.agents.values()].flatMap(({ schedules }) => schedules.list());
  }

  get(name: string): HostedAgent {
    const hosted = this.agents.get(foldAgentName(name));
    if (hosted) return hosted;
    throw new HailtreeError(
      'agent-not-found',
      `There is no agent named "${oneLine(name, 60)}". \`hailtree agent list\` shows the agents, and \`hailtree agent create\` makes one.`,
    );
  }

  /** An agent's worktree with its base and target, which are worked out for one of an older version. */
  async worktreeOf(name: string, env: Environment, signal = this.closing.signal): Promise<Required<Worktree>> {
    const hosted = this.get(name);
    const { worktree, createdAt, cwd } = hosted.agent;
    if (!worktree) {
      const message = `${hosted.agent.name} works in ${cwd} itself, and has no worktree or branch of its own.`;
      throw new HailtreeError('no-worktree', message);
    }
    const { base, target = null } = worktree;
    if (base) return { ...worktree, base, target };
    const found = await formerStartingPoint(worktree, new Date(createdAt), { env, signal });
    // Meanwhile it may have been deleted, which saving would undo, or have got its own.
    if (this.get(name) === hosted && hosted.agent.worktree === worktree) {
      hosted.stored.record({ worktree: { ...found, ...worktree } });
      hosted.publish();
    }
    return this.worktreeOf(name, env, signal);
  }

  run(runId: string): Run {
    const stored = this.context.store.run(runId);
    if (!stored) throw new HailtreeError('run-not-found', `No run has the id ${oneLine(runId, 60)}.`);
    const running = this.agents.get(stored.agent)?.running;
    return publicRun(running?.runId === runId ? running : stored);
  }

  /** Oldest first. */
  runsOf(name: string, range: RunRange): ListedRun[] {
    const { agent, running } = this.get(name);
    return this.context.store
      .runStarts(agent.name, range)
      .map((run) => listedRun(publicRun(run.runId === running?.runId ? running : run)));
  }

  create(request: NewAgent, client: ClientContext): Promise<Agent> {
    return this.welcome(client, (claims) => designAgent(request, client, claims, this.context.store));
  }

  /** `send` gives the new agent its first message, without which it is taken back. */
  startTask(task: Task, client: ClientContext, send: FirstMessage): Promise<Agent> {
    return this.welcome(client, (claims) => designTask(task, client, claims, this.context), send);
  }

  fork(name: string, newName: string, client: ClientContext): Promise<Agent> {
    return this.welcome(client, async (claims) => {
      const { agent, transcripts } = this.get(name);
      if (agent.worktree) await this.worktreeOf(name, client.env);
      return designFork(agent, transcripts.current(), newName, claims, this.context.store);
    });
  }

  delete(name: string, options: { keepMemory?: boolean; dryRun?: boolean }, client: ClientContext): Promise<Deletion> {
    const { keepMemory = false, dryRun = false } = options;
    return this.changes.run(async () => {
      const hosted = this.get(name);
      const { agent } = hosted;
      const { env, configDirs } = client;
      const others = this.places().filter((other) => other.name !== agent.name);
      const request = { keepMemory, others, env, configDirs, signal: this.closing.signal, activity: hosted.activity() };
      const plan = (): ReturnType<typeof planDeletion> => planDeletion(agent, request, this.context);
      await hosted.checkNotHeld();
      if (dryRun) return carryOut(await plan(), this.deletions, { dryRun });

      hosted.withdrawAll();
      // The plan waits for the process to end, since until then it may start a session or change its worktree.
      await hosted.close(STOPPED);
      try {
        const deletion = await carryOut(await plan(), this.deletions, { dryRun });
        this.agents.delete(agent.name);
        this.context.log.info(`Agent ${agent.name}: deleted`);
        this.context.emit('agent/deleted', { name: agent.name });
        return deletion;
      } catch (error) {
        this.add(agent).resume();
        throw error;
      } finally {
        this.schedule();
      }
    });
  }

  /** Ends the running turns. Queued messages stay on disk for the next runner. */
  async dispose(): Promise<void> {
    const failure = {
      code: 'runner-stopped',
      message: 'The runner was stopped during this run. Send a message to go on.',
    };
    this.closing.abort(
      new HailtreeError('runner-closing', 'The runner was stopped before git had finished. Try again.'),
    );
    await Promise.all([...this.agents.values()].map((hosted) => hosted.close({ status: 'interrupted', failure })));
    await this.changes.drained();
    await Promise.all(this.beingBuilt.values());
  }

  private async welcome(
    { env }: ClientContext,
    design: (claims: Claim[]) => Blueprint | Promise<Blueprint>,
    send?: FirstMessage,
  ): Promise<Agent> {
    const { building } = await this.changes.run(async () => {
      const blueprint = await design([...this.records(), ...this.beingBuilt.keys()]);
      // A repository's hook can make this take long, so nothing else waits for it.
      const building = this.build(blueprint, env, send).finally(() => this.beingBuilt.delete(blueprint));
      this.beingBuilt.set(
        blueprint,
        building.catch(() => undefined),
      );
      return { building };
    });
    const hosted = await building;
    this.context.log.info(`Agent ${hosted.agent.name}: created`);
    await hosted.transcripts.keep().catch((error: unknown) => this.context.log.warn(errorMessage(error)));
    hosted.publish();
    return hosted.describe();
  }

  /** Makes all of it or nothing. */
  private async build(blueprint: Blueprint, env: Environment, send?: FirstMessage): Promise<HostedAgent> {
    const { name } = blueprint;
    const creation: Creation = { name, isTask: !!send };
    let hosted: HostedAgent | undefined;
    try {
      const git = { env, signal: this.closing.signal };
      hosted = this.add(await buildAgent(blueprint, creation, this.creations, git, this.context));
      hosted.setUp(env);
      hosted.schedules.open();
      hosted.publish();
      await send?.(hosted);
    } catch (error) {
      if (hosted) {
        await hosted.close(STOPPED);
        this.context.store.deleteAgent(name);
        this.agents.delete(name);
        this.context.emit('agent/deleted', { name });
      }
      await this.creations.undo(creation, { env });
      throw error;
    }
    this.creations.end(creation);
    return hosted;
  }

  private add(agent: AgentRecord): HostedAgent {
    const hosted = new HostedAgent(agent, this.context, {
      onDidChange: () => this.schedule(),
      onUsageLimit: (limit) => this.holdAccount(agent, limit),
    });
    this.agents.set(agent.name, hosted);
    return hosted;
  }

  /** The limit is the account's, so the other agents on it need not each lose a message to find out. */
  private holdAccount(limited: AgentRecord, { resetsAt, forAllModels }: UsageLimit): void {
    for (const hosted of this.agents.values()) {
      const { configDir, reported, model } = hosted.agent;
      const isAffected =
        configDir === limited.configDir && reported.subscription && (forAllModels || model === limited.model);
      if (hosted.agent === limited || isAffected) hosted.holdUntil(resetsAt);
    }
  }

  /** It waits for the current call to end, so that a sender has its answer before the run's first event. */
  private schedule(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    setImmediate(() => {
      this.isScheduled = false;
      const agents = [...this.agents.values()];
      let active = agents.filter((hosted) => hosted.isActive).length;
      const ready = agents.flatMap((hosted) => (hosted.next ? [{ hosted, message: hosted.next }] : []));
      for (const { hosted, message } of ready.sort((a, b) => a.message.position - b.message.position)) {
        if (active >= runningAtOnce(message.env)) continue;
        active++;
        hosted.start(message);
      }
    });
  }

  private places(): { name: string; folders: string[] }[] {
    return [
      ...this.records().map(({ name, cwd, workspace }) => ({ name, folders: [cwd, workspace] })),
      ...[...this.beingBuilt.keys()].map(({ name, folder }) => ({ name, folders: folder ? [folder] : [] })),
    ];
  }

  private records(): AgentRecord[] {
    return [...this.agents.values()].map(({ agent }) => agent);
  }
}

function runningAtOnce(env: Environment): number {
  const limit = Number(env.HAILTREE_MAX_RUNNING_AGENTS);
  return Number.isInteger(limit) && limit > 0 ? limit : RUNNING_AT_ONCE;
}
