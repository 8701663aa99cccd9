import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { readRegistry } from '../../../src/claude/registry';
import { tool } from '../../support/mock-api';
import { isAlive } from '../../support/processes';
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

  /** A run that has to complete. `request` is the last one that it made to the model, as text. */
  async complete(agent, prompt, options = {}) {
    const run = await this.run(agent, prompt, options);
    assert.equal(run.status, 'completed', run.error);
    return { ...run, request: JSON.stringify(this.box.api.requests.at(-1)?.body) };
  }

  /** Lets the model call a tool, answers any ask with `decision`, and tells what came of it. */
  async useTool(agent, name, input, { decision = 'deny', ...options } = {}) {
    const asks = [];
    const listener = this.client.on('ask/opened', (ask) => {
      if (ask.agent !== agent.name) return;
      asks.push(ask);
      void this.call('ask/answer', { id: ask.id, decision });
    });
    const { runId } = await this.complete(agent, tool(name, input), options).finally(() => listener.dispose());
    const { output, isError } = this.events({ runId }).find(({ type }) => type === 'tool-result');
    return { asked: asks.length > 0, ask: asks[0], output, isError };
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
    fs.writeFileSync(path.join(agent.cwd, `${name}.sh`), `echo $$ > ${name}.pid; until [ -e ${name}.go ]; do sleep 0.1; done`);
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

export const ENDLESS = '<<slow 6000 50>>';
export const ALLOW_BASH = { permissions: { allow: ['Bash'] } };

export function refuses(promise, code, message = /./) {
  return assert.rejects(promise, { code, message });
}

export function assertFailed(run, errorCode, message) {
  assert.deepEqual([run.status, run.errorCode], ['failed', errorCode], run.error);
  assert.match(run.error, message);
}
