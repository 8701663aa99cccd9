import { setTimeout as sleep } from 'node:timers/promises';
import type { MACHINE_METHODS } from '../../api/machines';
import { HailtreeError } from '../../base/errors';
import { isSessionId } from '../../claude/config-dir';
import { bareId, idOn } from '../../conversation/machines';
import { readConfig, writeConfig } from '../../sessions/config';
import { entryFrom, entryProblem, type MachineEntry, MAX_MACHINES } from '../../sessions/machine-entry';
import { withId } from '../../sessions/session-id';
import type { Presence } from '../attention/presence';
import type { ConfigService } from '../config';
import type { RunnerContext, Service } from '../service';
import { Audience } from './audience';
import type { FollowedMachine } from './machine';
import type { Machines } from './machines';
import { MachineRouter } from './router';

const FIND_MS = 15_000;

/** Follows other machines for the clients that ask for them. */
export function machineService(
  context: RunnerContext,
  machines: Machines,
  presence: Presence,
  config: ConfigService,
): Service<typeof MACHINE_METHODS> {
  let pulsing: NodeJS.Timeout | undefined;

  async function pulse(isDue: boolean): Promise<void> {
    if (!machines.all.some(({ status }) => status.reachable)) return;
    const idleMs = await presence.idleMs();
    for (const machine of machines.all) machine.pulse(idleMs, isDue);
  }

  presence.onDidMove(() => void pulse(false));
  machines.onDidChange(({ machine, change }) => {
    if (change === 'lost') context.log.warn(machine.unreachable().message);
    if (change === 'reached') void presence.idleMs().then((idleMs) => machine.pulse(idleMs, false));
    // One timer for all, so that an idle runner wakes once between them.
    if (change === 'reached') pulsing ??= setInterval(() => void pulse(true), presence.pulseMs);
  });

  function save(entries: MachineEntry[]): void {
    writeConfig(context.env, 'machines', entries);
    config.publish();
  }

  function checkNew({ name }: MachineEntry): MachineEntry[] {
    const known = readConfig(context.env).machines;
    const twin = known.find((each) => each.name.toLowerCase() === name.toLowerCase());
    if (twin)
      throw new HailtreeError(
        'machine-exists',
        `There is a machine named ${twin.name} already. Remove it first, or choose another name.`,
      );
    if (known.length >= MAX_MACHINES)
      throw new HailtreeError(
        'too-many-machines',
        `Hailtree follows at most ${MAX_MACHINES} machines. Remove one first.`,
      );
    return known;
  }

  return {
    router: new MachineRouter(machines, new Audience(context, machines)),
    handlers: {
      'machine/list': async ({ waitMs, retry }, peer) => {
        const tries = machines.of(peer).map((machine) => (retry ? machine.tryNow() : machine.judged()));
        if (waitMs) await Promise.race([Promise.all(tries), pause(waitMs)]);
        return machines.list();
      },
      'machine/add': async (typed, { env }) => {
        const entry = entryFrom(typed);
        const problem = entryProblem(entry);
        if (problem) throw new HailtreeError('usage', problem);
        checkNew(entry);
        const machine = await machines.probe(entry, env);
        save([...checkNew(entry), entry]);
        return machine;
      },
      'machine/remove': ({ name }) => {
        const { entry } = machines.get(name.trim());
        save(readConfig(context.env).machines.filter((each) => each.name !== entry.name));
        return machines.list();
      },
      'machine/find': async ({ id }, peer) => {
        const all = machines.of(peer);
        const holders = (): FollowedMachine[] => all.filter((machine) => machine.status.reachable && has(machine, id));
        // Only the start of an id can be on two machines.
        const isWhole = (): boolean => holders().some((machine) => has(machine, id, { whole: true }));
        const tries = all.map((machine) => machine.judged().then(() => isWhole() || Promise.reject(new Error())));
        await Promise.race([Promise.any(tries).catch(() => undefined), pause(FIND_MS)]);
        const [first, other] = holders();
        if (first && other) {
          throw new HailtreeError(
            'session-ambiguous',
            `Both ${first.name} and ${other.name} have that id. Write it as ${idOn(first.name, id)}.`,
          );
        }
        return {
          machine: first?.name ?? null,
          unreachable: all.flatMap(({ name, status }) => (status.reachable ? [] : name)),
        };
      },
    },
    dispose: () => {
      clearInterval(pulsing);
      machines.dispose();
    },
  };
}

function has({ name, mirror }: FollowedMachine, id: string, { whole = false } = {}): boolean {
  const rows = [...mirror.sessions.values()].map(({ sessionId, formerId }) => ({
    sessionId: sessionId && bareId(sessionId),
    formerId: formerId && bareId(formerId),
  }));
  const there = idOn(name, id);
  const hasSession = (!whole || isSessionId(id)) && withId(rows, id).length > 0;
  return mirror.asks.has(there) || mirror.standing.replies.some((reply) => reply.id === there) || hasSession;
}

function pause(ms: number): Promise<void> {
  return sleep(ms, undefined, { ref: false });
}
