import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { TIMINGS } from '../../../src/agents/context';
import { connect } from '../../../src/api/client';
import { readRegistry } from '../../../src/claude/registry';
import { openStore } from '../../../src/runner/database';
import { Runner } from '../../../src/runner/runner';
import { allServices } from '../../../src/runner/services';
import { tool } from '../../support/mock-api';
import { descendantsOf, isAlive, signal } from '../../support/processes';
import { useSandbox } from '../../support/sandbox';
import { waitFor } from '../../support/wait';

let lastNumber = 0;

/** A sandbox for the surrounding `describe`, and a client of its runner that is connected before each test. */
export function useAgents({ each = false } = {}) {
  const box = useSandbox({ each });
  const agents = new Agents(box);
  beforeEach(() => agents.connect());
  afterEach(() => agents.client?.dispose());
  return { box, agents };
}

/** The same with the runner in this process, so that a test can shorten its `timings` and reach its `database`. */
export function useAgentsInProcess() {
  const box = useSandbox();
  const agents = new Agents(box);
  const timings = { ...TIMINGS };
  const inside = { timings, database: undefined };
  before(async () => {
    const { env, paths } = box;
    box.folder(paths.run);
    const { database } = Object.assign(inside, openStore(paths.database));
    const log = { info() {}, warn() {}, error() {} };
    const services = (context) => allServices(context, timings);
    const runner = new Runner({ env, paths, log, database, problems: [], services });
    box.defer(() => runner.close('the tests are over').then(() => database.close()));
    await runner.start();
  });
  beforeEach(async () => {
    Object.assign(timings, TIMINGS, { recheck: 50 });
    agents.use(await connect({ surface: 'cli', env: box.env, configDirs: [box.configDir] }));
  });
  afterEach(() => agents.client?.dispose());
  return { box, agents, inside };
}

/** Drives agents through the runner's API. */
export class Agents {
  client;
  /** The runner's events, in order: `{name, payload}`. */
  heard = [];

  constructor(private readonly box) {}

  async connect(surface = 'cli', env = {}) {
    return this.use(await this.box.connect(surface, env));
  }

  use(client) {
    this.client = client;
    this.heard = [];
    for (const name of ['agent/events', 'agent/changed', 'agent/deleted', 'agent/reset', 'run/changed', 'ask/opened']) {
      client.on(name, (payload) => this.heard.push({ name, payload }));
    }
    return this;
  }

  /** Another client, with its own surface and environment. */
  as(surface, env = {}) {
    return new Agents(this.box).connect(surface, env);
  }

  call(method, params = {}) {
    return this.client.call(method, params);
  }

  /** Creates and watches an agent. `settings` replaces its settings file. */
  async create({ settings = undefined, ...options } = {}) {
    const agent = await this.call('agent/create', { name: `agent-${++lastNumber}`, trust: true, ...options });
    if (settings) fs.writeFileSync(agent.settingsFile, JSON.stringify(settings));
    await this.call('agent/watch', agent);
    return agent;
  }

  get({ name }) {
    return this.call('agent/get', { name });
  }

  send(agent, prompt, options = {}) {
    return this.call('run/send', { agent: agent.name, prompt, ...options });
  }

  ended({ runId }) {
    return waitFor('the run to end', async () => {
      const run = await this.call('run/get', { runId });
      return run.endedAt && run;
    });
  }

  async run(agent, prompt, options = {}) {
    return this.ended(await this.send(agent, prompt, options));
  }

  /** A run that has to complete. `body` is its last request to the model, and `request` is that as text. */
  async complete(agent, prompt, options = {}) {
    const run = await this.run(agent, prompt, options);
    assert.equal(run.status, 'completed', run.error);
    const body = this.box.api.requests.findLast((request) => request.prompt.includes(prompt))?.body;
    return { ...run, body, request: JSON.stringify(body) };
  }

  /**
   * Lets the model make these tool calls one after another, and denies every ask. Each call has the result
   * `ran`, `asked` or `refused`, which has to be the one in its row.
   */
  async check(agent, rows: [expected: string, call: string][], options = {}) {
    const listener = this.client.on('ask/opened', (ask) => {
      if (ask.agent === agent.name) void this.call('ask/answer', { id: ask.id, decision: 'deny', message: 'ASKED' });
    });
    const prompt = rows.map(([, call]) => call).join('<<then>>');
    const run = await this.complete(agent, prompt, options).finally(() => listener.dispose());
    const results = this.events(run).filter(({ type }) => type === 'tool-result');
    const outcome = ({ isError, output }) => (!isError ? 'ran' : output.includes('ASKED') ? 'asked' : 'refused');
    const outputs = results.map(({ output }) => output);
    assert.deepEqual(
      results.map((result, index) => [outcome(result), rows[index][1]]),
      rows,
      `The results are ${results.map(outcome).join(', ')}:\n${outputs.join('\n')}`,
    );
    return { ...run, outputs };
  }

  /** Kills the runner and connects to the next. Returns the processes that were below the last one. */
  async killRunner(env = {}) {
    const pid = this.box.runnerPid();
    // Stopped, it starts no process that the list would miss.
    signal(pid, 'SIGSTOP');
    const left = descendantsOf(pid);
    left.forEach((each) => this.box.adopt(each));
    signal(pid, 'SIGKILL');
    await this.client.closed;
    await this.connect('cli', env);
    return left;
  }

  /** Changes the environment that this client's messages carry. */
  setEnv(env) {
    return this.call('client/update', { env: { ...this.box.env, ...env }, configDirs: [this.box.configDir] });
  }

  held(agent, reason) {
    return waitFor(`a hold for ${reason}`, async () => reason.test((await this.get(agent)).heldBecause));
  }

  ask(agent) {
    return waitFor('an ask', async () => (await this.call('ask/list')).find((ask) => ask.agent === agent.name));
  }

  /** The conversation events of a run, or of an agent. */
  events({ runId = undefined, name = undefined }) {
    return this.payloads('agent/events')
      .filter((batch) => (runId ? batch.runId === runId : batch.agent === name))
      .flatMap(({ events }) => events);
  }

  payloads(event) {
    return this.heard.filter(({ name }) => name === event).map(({ payload }) => payload);
  }

  streaming(run) {
    return waitFor('text', () => this.events(run).some(({ type }) => type === 'delta'));
  }

  /** The process that has the agent's session, by the CLI's own registry. */
  async pid(agent) {
    const { sessionId, configDir } = await this.get(agent);
    return (await readRegistry(configDir)).find((entry) => entry.sessionId === sessionId && isAlive(entry.pid))?.pid;
  }

  /** A Bash call that runs until `release`. The agent needs `allow: ['Bash']`. */
  longTool(agent, input = {}) {
    const name = `tool-${++lastNumber}`;
    const [pidFile, releaseFile] = [path.join(agent.cwd, `${name}.pid`), path.join(agent.cwd, `${name}.go`)];
    fs.writeFileSync(
      path.join(agent.cwd, `${name}.sh`),
      `(cat /proc/$$/winpid 2>/dev/null || echo $$) > ${name}.pid; until [ -e ${name}.go ]; do sleep 0.1; done`,
    );
    return {
      prompt: tool('Bash', { command: `sh ${name}.sh`, ...input }),
      release: () => fs.writeFileSync(releaseFile, ''),
      started: async () => {
        const pid = await waitFor('the tool to start', () => Number(fs.readFileSync(pidFile, 'utf8')));
        this.box.adopt(pid);
        return pid;
      },
    };
  }
}

export const bash = (command) => tool('Bash', { command });
export const read = (file) => tool('Read', { file_path: file });
export const write = (file) => tool('Write', { file_path: file, content: 'written' });

/** `it` is looked up at each call, since a worker that runs several files gets a new one for each. */
export const itOnUnix = (title, test) => (process.platform === 'win32' ? it.skip : it)(title, test);

export const SUBSCRIPTION = {
  ANTHROPIC_API_KEY: undefined,
  CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token-for-the-scripted-model',
};
export const ENDLESS = '<<slow 6000 50>>';
export const ALLOW_BASH = { permissions: { allow: ['Bash'] } };

export function refuses(promise, code, message = /./) {
  return assert.rejects(promise, { code, message });
}

export function assertFailed(run, errorCode, message) {
  assert.deepEqual([run.status, run.errorCode], ['failed', errorCode], run.error);
  assert.match(run.error, message);
}
