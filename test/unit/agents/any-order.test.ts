import assert from 'node:assert/strict';
import fc from 'fast-check';
import { TIMINGS } from '../../../src/agents/context';
import { AGENT_TRANSITIONS } from '../../../src/agents/life';
import { Machine } from '../../../src/agents/machine';
import { idle, usePlans, World } from './world';

/** For a longer search: HAILTREE_TEST_ORDERS=20000 HAILTREE_TEST_SEED=2. */
const SEARCH = {
  seed: Number(process.env.HAILTREE_TEST_SEED ?? 1),
  numRuns: Number(process.env.HAILTREE_TEST_ORDERS ?? 100),
};
const PROMPTS = ['answer', 'stream', 'ask', 'queued', 'task', 'subagent', 'limit', '401', '403', '/clear'];
const VARIANTS = [
  {},
  {},
  { origin: 'cli' },
  { env: { OTHER: '1' } },
  { allowedTools: ['Read'] },
  { now: true },
  { now: true },
];
const FAULTS = ['diesAtStart', 'hangsAtStart', 'ignoresInterrupt', 'ignoresEnd'];
const REFUSALS = ['agent-busy', 'agent-closing', 'no-conversation', 'session-live', 'usage'];

/** One agent, and all that can happen to it. No event waits for what it starts. */
class Play {
  /** The runs that were acknowledged, in order. */
  readonly sent = [];
  /** Those that a person asked to end. */
  readonly unwanted = new Set();
  unanswered = 0;

  constructor(
    readonly world: World,
    readonly name,
  ) {}

  get agent() {
    return this.world.fleet.get(this.name);
  }

  async send(n) {
    const [prompt, variant] = [PROMPTS[n % PROMPTS.length], VARIANTS[Math.floor(n / PROMPTS.length) % VARIANTS.length]];
    await this.call(this.world.queue(this.agent, prompt, variant).then(({ runId }) => this.sent.push(runId)));
  }

  withdraw(n) {
    const open = this.sent.filter((runId) => !this.world.run({ runId }).endedAt);
    const runId = open[n % open.length];
    this.unwanted.add(runId);
    void this.call(this.agent.stopRun(runId));
  }

  stop() {
    for (const runId of this.sent) this.unwanted.add(runId);
    void this.call(this.agent.stop());
  }

  steer(n) {
    const { runIds } = this.agent.queue;
    void this.call((async () => this.agent.steer(runIds[n % runIds.length] ?? ''))());
  }

  step() {
    this.world.cli?.step();
  }

  /** Its set-up has failed, or is skipped. */
  setUp() {
    const { agent } = this;
    if (agent.agent.setup) return void this.call(agent.setup.skip());
    if (!agent.life.is('idle')) return;
    agent.stored.record({ setup: { command: 'false', error: 'The set-up has failed.' } });
    agent.resume();
  }

  clear() {
    void this.call((async () => this.agent.clear())());
  }

  lend() {
    void this.call((async () => this.agent.lend())());
  }

  update(n) {
    this.agent.update({ model: n % 2 ? 'haiku' : null });
  }

  /** Another agent has met the account's limit. */
  limit() {
    this.agent.holdUntil(this.world.clock.now().getTime() + 2000);
  }

  answer() {
    const [ask] = this.world.asks.list();
    if (ask) this.world.asks.answer(ask.id, { decision: 'allow' }, 'editor');
  }

  finish() {
    this.world.cli?.finish();
  }

  speakUp() {
    this.world.cli?.speakUp();
  }

  crash() {
    this.world.cli?.kill();
  }

  fault(n) {
    const { faults } = this.world;
    faults[FAULTS[n % FAULTS.length]] = !faults[FAULTS[n % FAULTS.length]];
  }

  terminal(n) {
    const { terminal, clock } = this.world;
    terminal.pid = terminal.pid ? undefined : 4242;
    if (n % 2) terminal.saidAt = new Date(clock.now().getTime() + 1).toISOString();
  }

  time(n) {
    const spans = [0, TIMINGS.recheck, 1000, TIMINGS.interrupt, TIMINGS.loan];
    // An agent that waits for a terminal looks twice a second, and half an hour of that would only take time.
    const long = this.agent.life.is('away', 'held') ? [] : [TIMINGS.idle, TIMINGS.stall + TIMINGS.silence];
    const all = [...spans, ...long];
    return this.world.clock.advance(all[n % all.length], idle);
  }

  settle() {
    return this.world.done();
  }

  close() {
    void this.call(this.world.fleet.dispose());
  }

  async restart() {
    await this.world.restart();
  }

  /** Mends all, and gives each turn what it waits for, until the agent has nothing left to do. */
  async playOut() {
    const { world } = this;
    for (const fault of FAULTS) world.faults[fault] = false;
    world.terminal.pid = undefined;
    if (this.agent.life.is('closing', 'closed')) await this.restart();
    await this.agent.setup.skip();
    for (let round = 0; round < 500 && world.fleet.isBusy; round++) {
      await world.done();
      // Only a person ends the wait after a refusal of the account, and a turn that stays silent.
      this.update(0);
      this.answer();
      this.finish();
      if (this.agent.running?.prompt === 'queued') this.withdraw(this.openIndexOf(this.agent.running));
      await world.pass(this.agent.life.is('starting', 'working') ? TIMINGS.idle : TIMINGS.interrupt);
    }
    assert.equal(world.fleet.isBusy, false, `It is still ${this.agent.life.state.name}`);
    assert.deepEqual(world.asks.list(), []);
  }

  private openIndexOf({ runId }) {
    return this.sent.filter((each) => !this.world.run({ runId: each }).endedAt).indexOf(runId);
  }

  private call(promise) {
    this.unanswered++;
    return promise
      .catch((error) => REFUSALS.includes(error.code) || this.world.errors.push(error))
      .then(() => this.unanswered--);
  }
}

const WEIGHTS = {
  send: 10,
  withdraw: 2,
  stop: 2,
  steer: 2,
  step: 2,
  setUp: 1,
  clear: 2,
  lend: 2,
  update: 1,
  limit: 1,
  answer: 2,
  finish: 3,
  speakUp: 2,
  crash: 2,
  fault: 2,
  terminal: 2,
  time: 5,
  close: 1,
  restart: 1,
};
const event = fc.record({
  name: fc.constantFrom(...Object.entries(WEIGHTS).flatMap(([name, weight]) => Array(weight).fill(name))),
  n: fc.noBias(fc.nat(999)),
  /** How many times something arrives from the disk or a process before the next event. */
  arrivals: fc.constantFrom(0, 1, 2, 3, 4, 5, 6, 7, 9, 100, 100, 100, 100),
});

function checkRuns({ world, sent, unwanted }: Play) {
  const changes = world.payloads('run/changed');
  for (const runId of new Set([...sent, ...changes.map((run) => run.runId)])) {
    const statuses = changes.filter((run) => run.runId === runId).map(({ status }) => status);
    assert.match(statuses.join(), /^(queued,){0,2}(running,)?(completed|failed|stopped|interrupted)$/, 'It ends once');
    const { status, startedAt, now } = world.run({ runId });
    assert.equal(status, statuses.at(-1), 'It is stored as it was told');
    if (!sent.includes(runId)) continue;
    const deliveries = world.delivered.filter((each) => each === runId).length;
    assert.ok(status === 'completed' ? deliveries === 1 : deliveries <= 1, `It was sent ${deliveries} times`);
    assert.ok(startedAt || unwanted.has(runId), 'Only a message that is withdrawn never starts');
    const isWaitedFor = world.awaited.has(runId);
    // One that is sent now counts as started once the turn that it missed has ended.
    assert.ok(deliveries === 1 || !startedAt || isWaitedFor || now, 'Only a command is told of a failed start');
  }
  for (const [index, runId] of world.delivered.entries()) {
    const passed = world.delivered
      .slice(index)
      .filter((later) => sent.includes(later) && sent.indexOf(later) < sent.indexOf(runId));
    const { now, continues } = world.run({ runId });
    const mayPass = world.awaited.has(runId) || now || continues;
    assert.ok(passed.length === 0 || mayPass, 'Only a message that is waited for, sent now or continued passes others');
  }
}

function checkAgent({ world, agent }: Play) {
  const { heldBecause, queued } = agent.describe();
  const { state } = agent.life;
  if (heldBecause && !/terminal|another Claude Code|usage limit|set-up/.test(heldBecause))
    assert.ok(queued > 0, heldBecause);
  if (state.message) assert.ok(agent.queue.runIds.includes(state.message.runId), 'It waits for a queued message');
  if (world.asks.list().length > 0) assert.ok(world.alive.length > 0, 'An ask has a process to hear the answer');
  assert.deepEqual(world.errors, []);
}

describe('an agent under events in any order', () => {
  const box = usePlans();
  const visited = new Set();
  const { enter } = Machine.prototype;
  before(() => {
    Machine.prototype.enter = function (next) {
      if (this.transitions === AGENT_TRANSITIONS) visited.add(next.name);
      enter.call(this, next);
    };
  });
  after(() => (Machine.prototype.enter = enter));

  it('ends each run once, keeps their order, has one process at most, and leaves nothing behind', async function () {
    this.timeout(SEARCH.numRuns * 1000);
    const holds = fc.asyncProperty(fc.array(event, { maxLength: 40, size: 'max' }), async (events) => {
      const world = new World(box);
      const play = new Play(world, (await world.create()).agent.name);
      for (const { name, n, arrivals } of events) {
        await play[name](n);
        for (let count = 0; count < arrivals; count++) {
          await idle();
          checkAgent(play);
          if (!world.deliver(n + count, 1 + ((n + count) % 12))) break;
        }
      }
      await play.playOut();
      checkRuns(play);
      await world.dispose();
      assert.equal(play.unanswered, 0, 'Every call is answered');
    });
    await fc.assert(holds, SEARCH);
    assert.deepEqual([...visited].sort(), Object.keys(AGENT_TRANSITIONS).sort(), 'The orders reach every state');
  });
});
