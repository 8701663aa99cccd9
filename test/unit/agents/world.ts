import assert from 'node:assert/strict';
import path from 'node:path';
import { setImmediate as tick } from 'node:timers/promises';
import { AskBoard } from '../../../src/agents/ask-board';
import { INSTALLED_CLAUDE, TIMINGS } from '../../../src/agents/context';
import { Fleet } from '../../../src/agents/fleet';
import { ProcessLedger } from '../../../src/agents/process/ledger';
import { AgentStore } from '../../../src/agents/store';
import { hailtreePaths } from '../../../src/base/paths';
import { openPlainDatabase } from '../../../src/base/sqlite';
import { checkCli } from '../../../src/claude/check-cli';
import { MIGRATIONS } from '../../../src/runner/database';
import { explainFailure } from '../../../src/runner/failures';
import { useSandbox } from '../../support/sandbox';
import { FakeClock } from './fake-clock';
import { ReplayedCli } from './replayed-cli';

export const SUBSCRIPTION = { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token' };

let lastNumber = 0;
let idling;

/** A sandbox for the surrounding `describe`. Plans are real, so the pinned CLI is asked for its version, once. */
export function usePlans() {
  const box = useSandbox();
  before(() => checkCli(box.env));
  return box;
}

/** Gives each test a world with one agent. Afterwards nothing may be left of it. */
export function useWorld(take: (world: World, agent) => void) {
  const box = usePlans();
  let world;
  beforeEach(async () => {
    world = new World(box);
    take(world, await world.create());
  });
  afterEach(() => world.dispose());
  return box;
}

/** A real fleet, with a store in memory, among replayed processes and under a fake clock. */
export class World {
  clock = new FakeClock();
  readonly database = openPlainDatabase(':memory:');
  asks = new AskBoard();
  context;
  readonly env;
  fleet;
  /** The fleet's events, in order: `{name, payload}`. */
  readonly heard = [];
  /** What was logged as an error, such as a move that life.ts does not allow. */
  readonly errors = [];
  readonly unknownKinds = [];
  readonly processes: ReplayedCli[] = [];
  /** The ids of the runs that reached a process, in order. */
  readonly delivered = [];
  /** The runs that a command waits for. */
  readonly awaited = new Set();
  /** The sessions that have a transcript. */
  readonly sessions = new Set();
  readonly terminal = { pid: undefined, saidAt: '' };
  readonly faults = { diesAtStart: false, hangsAtStart: false, ignoresInterrupt: false, ignoresEnd: false };
  /** Answers from the disk that are still to arrive. */
  private readonly reads = [];

  constructor(box) {
    const root = box.folder(`world-${++lastNumber}`);
    const CLAUDE_CONFIG_DIR = box.folder(path.join(root, 'claude'));
    this.env = { ...box.env, CLAUDE_CONFIG_DIR, HAILTREE_HOME: path.join(root, 'hailtree') };
    const paths = hailtreePaths(this.env);
    const log = { info() {}, warn() {}, error: (text) => this.errors.push(text) };
    this.database.exec(`PRAGMA foreign_keys = ON; ${MIGRATIONS.join(';')}`);
    this.context = {
      paths,
      log,
      asks: this.asks,
      store: new AgentStore(this.database, log),
      ledger: new ProcessLedger(paths, log),
      clock: this.clock,
      timings: TIMINGS,
      claude: {
        plan: (...args) => this.later(() => INSTALLED_CLAUDE.plan(...args)),
        spawn: (plan, args) => this.spawn(plan, args),
        transcripts: (agent) => this.transcriptsOf(agent),
      },
      emit: (name, payload) => this.heard.push({ name, payload }),
      explain: (during, error) => explainFailure(during, error, { log, paths }),
      countUnknown: (kind) => this.unknownKinds.push(kind),
      isAwaited: (_, runId) => this.awaited.has(runId),
    };
    this.fleet = new Fleet(this.context);
  }

  /** The newest process. */
  get cli() {
    return this.processes.at(-1);
  }

  get alive() {
    return this.processes.filter(({ isAlive }) => isAlive);
  }

  /** A client, with these changes to its environment. */
  client(env = {}) {
    return { env: { ...this.env, ...env }, configDirs: [this.env.CLAUDE_CONFIG_DIR] };
  }

  async create(options = {}) {
    const { name } = await this.done(this.fleet.create({ name: `agent-${++lastNumber}`, ...options }, this.client()));
    return this.fleet.get(name);
  }

  /** Queues a message, and lets nothing else happen. One from `cli` is waited for, as by `hailtree run`. */
  async queue(agent, prompt, { origin = 'editor', env = {}, sender = this.client(env), ...message } = {}) {
    const run = await agent.send({ prompt, ...message }, origin, sender);
    if (origin === 'cli') this.awaited.add(run.runId);
    return run;
  }

  /** Sends a message, and returns its run as it is once nothing more happens. */
  async send(agent, prompt, options = {}) {
    return this.run(await this.done(this.queue(agent, prompt, options)));
  }

  async complete(agent, prompt, options = {}) {
    const run = await this.send(agent, prompt, options);
    assert.equal(run.status, 'completed', run.error ?? agent.describe().heldBecause);
    return run;
  }

  run({ runId }) {
    return this.fleet.run(runId);
  }

  /** All runs, oldest first. */
  runs() {
    const rows = this.database.prepare('SELECT id AS runId FROM agent_runs ORDER BY position').all();
    return rows.map((row) => this.run(row));
  }

  statuses(...runs) {
    return runs.map((run) => this.run(run).status);
  }

  payloads(event) {
    return this.heard.filter(({ name }) => name === event).map(({ payload }) => payload);
  }

  /** The conversation events of a run, or all. */
  events(run?) {
    return this.payloads('agent/events')
      .filter(({ runId }) => !run || runId === run.runId)
      .flatMap(({ events }) => events);
  }

  notices(run) {
    return this.events(run).flatMap(({ type, text }) => (type === 'notice' ? text : []));
  }

  /** Lets all happen that takes no time, and returns what `promise` gives. */
  async done(promise?) {
    promise?.catch(() => undefined);
    do await idle();
    while (this.deliver(0, Infinity));
    return promise;
  }

  /** Lets up to `count` things arrive from one of the sources that have any: the disk, or a process. */
  deliver(choice, count) {
    const sources = [this.reads, ...this.processes.map(({ pending }) => pending)].filter(({ length }) => length > 0);
    for (const arrive of sources[choice % sources.length]?.splice(0, count) ?? []) arrive();
    return sources.length > 0;
  }

  /** Lets one thing arrive at a time until `check` holds, and leaves the rest on its way. */
  async until(check) {
    for (await idle(); !check(); await idle()) assert.ok(this.deliver(0, 1), 'Nothing more is on its way');
  }

  async pass(ms) {
    await this.done();
    await this.clock.advance(ms, () => this.done());
  }

  /** Closes the fleet, however its processes resist, and sees that nothing of it is left. */
  async close() {
    const closing = this.fleet.dispose();
    let isClosed = false;
    void closing.then(() => (isClosed = true));
    await this.done();
    for (let seconds = 0; !isClosed && seconds < 60; seconds++) await this.pass(1000);
    const left = { processes: this.alive.length, timers: this.clock.timers.size, asks: this.asks.list().length };
    assert.deepEqual({ isClosed, ...left }, { isClosed: true, processes: 0, timers: 0, asks: 0 });
  }

  /** As a stop of the runner and the start of the next. */
  async restart() {
    await this.close();
    this.fleet = new Fleet(this.context);
    await this.done(this.fleet.recover(this.env));
  }

  /** As a runner that is killed, and the next one with these variables. Nothing reaches the last fleet any more. */
  async crash(env = {}) {
    await idle();
    this.reads.length = this.processes.length = 0;
    const time = this.clock.now();
    [this.clock, this.asks] = [new FakeClock(), new AskBoard()];
    this.clock.set(time);
    this.context = { ...this.context, clock: this.clock, asks: this.asks };
    this.fleet = new Fleet(this.context);
    await this.done(this.fleet.recover({ ...this.env, ...env }));
  }

  async dispose() {
    await this.close();
    this.context.store.dispose();
    this.database.close();
    assert.deepEqual([this.errors, this.unknownKinds], [[], []]);
  }

  /** Returns whether the message is only offered, and so reaches the model when the process takes it up. */
  onMessage({ uuid }) {
    const { status, options } = this.database.prepare('SELECT status, options FROM agent_runs WHERE id = ?').get(uuid);
    if (status === 'queued' && JSON.parse(options).offeredAt) return true;
    if (status !== 'running') this.errors.push(`A process was sent a message that is stored as ${status}`);
    this.delivered.push(uuid);
    return false;
  }

  private spawn(plan, args) {
    const cli = new ReplayedCli(this, plan, args);
    // A check of the settings has a process of its own, which has no session.
    const writers = [...this.alive, cli].filter((other) => !other.args.includes('--no-session-persistence'));
    if (writers.filter((other) => other.plan.cwd === plan.cwd).length > 1) this.errors.push('Two processes at once');
    this.processes.push(cli);
    return cli;
  }

  private transcriptsOf(agent) {
    const file = () => (this.sessions.has(agent.sessionId) ? `${agent.sessionId}.jsonl` : undefined);
    return {
      current: file,
      original: file,
      keep: () => this.later(() => undefined),
      restore: () => this.later(() => file() !== undefined),
      wasContinued: ({ time }) => this.later(() => this.terminal.saidAt > time),
      hasMessage: ({ runId }) => this.later(() => this.delivered.includes(runId)),
      holder: () => this.later(() => (agent.sessionId ? this.terminal.pid : undefined)),
    };
  }

  private later(read) {
    return new Promise((resolve) => this.reads.push(resolve)).then(read);
  }
}

/** Waits until this process has nothing left to do but what it is given. */
export function idle() {
  // Two that waited apart would each take the other for work.
  return (idling ??= (async () => {
    do await tick();
    while (process.getActiveResourcesInfo().some((kind) => /^(Immediate|FSReq|CloseReq)/.test(kind)));
    idling = undefined;
  })());
}

export function assertFailed(run, errorCode, message) {
  assert.deepEqual([run.status, run.errorCode], ['failed', errorCode], run.error);
  assert.match(run.error, message);
}

export function assertHeld(agent, reason) {
  const { state, heldBecause } = agent.describe();
  assert.equal(state, 'held');
  assert.match(heldBecause, reason);
}
