import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openDatabase } from '../../src/base/sqlite';
import { bareId, machineOf } from '../../src/conversation/machines';
import { linkRunner } from '../../src/setup/runner';
import { openDiscord } from '../support/bridge';
import { startMachine } from '../support/machine';
import { descendantsOf, startTime } from '../support/processes';
import { DIST } from '../support/project';
import { waitFor } from '../support/wait';

/** What any call may meet when processes die and others use the same agents. Anything else is a fault. */
const EXPECTED_REFUSALS =
  /^(runner-(lost|closing)|agent-(not-found|closing)|ask-(settled|not-found)|bridge-not-online|machine-(lost|unreachable))$/;
const QUIET_MS = 700;
export const SURFACES = ['editor', 'cli', 'discord'];

export async function openWorld(box, seed: number) {
  // A link, as installers make it, and one that can go away.
  const link = path.join(box.folder('installed'), 'claude');
  fs.symlinkSync(box.env.CLAUDE_PATH, link);
  Object.assign(box.env, { CLAUDE_PATH: link, SENDER: 'production' });
  const discord = await openDiscord(box);
  const devbox = await startMachine(box);
  // One model serves both, so its requests tell of every message.
  Object.assign(devbox.box.env, { ANTHROPIC_BASE_URL: box.api.url, SENDER: 'devbox' });
  devbox.setLogin();
  await devbox.add();
  const world = new World(box, discord, devbox, seed);
  world.editor.open();
  await waitFor('the bridge', async () => (await world.editor.call('bridge/status')).state === 'online');
  await world.discord.command('setup');
  return world;
}

/** A long run logs in more often than a day allows. */
function forgetLogins(box) {
  const database = openDatabase(box.paths.database);
  try {
    database.exec('DELETE FROM bridge_logins');
  } finally {
    database.close();
  }
}

/** The system under stress, and the record of what was done to it. */
class World {
  /** The connection that an editor window holds. Like a window, it starts the next runner and wants the bridge. */
  readonly editor;
  /** A client on the other machine itself, so that its audit does not rest on the link. */
  readonly there;
  /** The agents that nobody has tried to delete, by name: `{channelId}`. No name is used twice. */
  readonly agents = new Map();
  /** Every message that was sent: `{id, agent, surface, sender, isSent, isAcknowledged, isAudited}`. */
  readonly messages = [];
  /** The schedules that repeat. */
  readonly standing = [];
  /** The surfaces that may answer each ask, by its id. */
  readonly answerers = new Map();
  /** Every process that was seen below a runner, with its start. */
  readonly processes = new Map();
  readonly tally = new Map();
  readonly problems = [];
  private eventsHeard = 0;

  constructor(
    readonly box,
    readonly discord,
    readonly devbox,
    private seed: number,
  ) {
    this.editor = linkRunner(
      () => ({
        surface: 'editor',
        env: { ...box.env, SENDER: 'window' },
        configDirs: [box.configDir],
        allMachines: true,
      }),
      DIST,
    );
    this.there = linkRunner(() => ({ surface: 'cli', env: devbox.box.env, configDirs: [devbox.box.configDir] }), DIST);
    box.defer(() => this.there.dispose());
    box.defer(() => this.editor.dispose());
    this.editor.onDidConnect((runner) => {
      box.adopt(box.runnerPid());
      this.askForBridge(runner).catch(() => undefined);
      for (const name of this.agents.keys()) runner.call('agent/watch', { name }).catch(() => undefined);
    });
    for (const event of ['run/changed', 'agent/events', 'ask/opened']) this.editor.on(event, () => this.eventsHeard++);
    const ended = new Set();
    this.editor.on('run/changed', ({ runId, prompt, status, endedAt }) => {
      if (endedAt) ended.add(runId);
      else if (ended.has(runId)) this.problems.push(`Wrong: "${prompt}" had ended, and is ${status} again`);
    });
  }

  async runsOf(name: string) {
    const runs = await (machineOf(name) ? this.there : this.editor).call('run/list', { agent: bareId(name) });
    return runs.map((run) => ({ ...run, agent: name }));
  }

  random() {
    this.seed = (Math.imul(this.seed, 1664525) + 1013904223) >>> 0;
    return this.seed / 2 ** 32;
  }

  between(least: number, most: number) {
    return least + Math.floor(this.random() * (most - least + 1));
  }

  oneOf(items) {
    return items[this.between(0, items.length - 1)];
  }

  count(what: string) {
    this.tally.set(what, (this.tally.get(what) ?? 0) + 1);
  }

  /** Does one of `{name: [weight, act]}`. An act returns false when there is nothing for it to act on. */
  async perform(choices) {
    const names = Object.entries(choices).flatMap(([name, [weight]]) => Array(weight).fill(name));
    for (let wasDone = false; !wasDone;) {
      const name = this.oneOf(names);
      this.noteProcesses();
      wasDone = (await this.tolerate(name, () => choices[name][1](this))) !== false;
      if (wasDone) this.count(name);
    }
  }

  async tolerate(what: string, work) {
    try {
      return await work();
    } catch (error) {
      if (!EXPECTED_REFUSALS.test(error.code)) this.problems.push(`${what}: ${error.stack}`);
    }
  }

  /** Paced by the runner's events, faults fall into every phase of a run on a machine of any speed. */
  async letHappen(events: number) {
    const [target, deadline] = [this.eventsHeard + events, Date.now() + QUIET_MS];
    while (this.eventsHeard < target && Date.now() < deadline) await sleep(this.between(1, 20));
  }

  /** Waits for a runner, and spares the bridge the pauses that guard against a crash loop, which this is. */
  async heal() {
    const status = await waitFor('a runner', () => this.editor.call('bridge/status'));
    forgetLogins(this.box);
    if (status.pid === null) await this.tolerate('bridge/start', () => this.askForBridge(this.editor));
    // So is the link, which waits longer each time when it keeps breaking.
    const isLinked = async () => (await this.editor.call('machine/list', { retry: true, waitMs: 30_000 }))[0].reachable;
    await waitFor('the link', isLinked);
  }

  noteProcesses() {
    for (const box of [this.box, this.devbox.box]) {
      const runner = box.runnerPid();
      for (const pid of runner ? [runner, ...descendantsOf(runner)] : []) {
        this.processes.set(pid, startTime(pid));
        box.adopt(pid);
      }
    }
  }

  private askForBridge(runner) {
    forgetLogins(this.box);
    return runner.call('bridge/start', { token: this.discord.token, retry: true, machineName: 'stress' });
  }
}
