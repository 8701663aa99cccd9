import { createHash, randomUUID } from 'node:crypto';
import type { Run } from '../../api/agents';
import type { Forecast, Schedule, TypedTiming } from '../../api/schedules';
import { errorMessage, HailtreeError } from '../../base/errors';
import type { Environment } from '../../base/paths';
import { Serial } from '../../base/serial';
import { basicEnvironment } from '../../claude/environment';
import { LIMITS } from '../../conversation/limits';
import { oneLine } from '../../conversation/safe-text';
import type { AgentContext } from '../context';
import { Environments } from '../environments';
import { agentFolders, publicRun, type RunOptions, type RunRecord } from '../records';
import { checkMessage } from '../runs/inbox';
import type { ScheduleRecord } from './store';
import { dueAfter, inZone, parseTiming } from './timing';
import { HOUR_MS } from './typed-time';
import { forecast } from './words';

const MAX_FAILURES = 3;
/** As for cron(8), a clock that goes back by more than this was wrong before. Otherwise nothing is repeated. */
const CLOCK_CORRECTION_MS = 3 * HOUR_MS;

export interface NewSchedule extends TypedTiming, Pick<ScheduleRecord, 'prompt' | 'options'> {
  key?: string;
}

/** The agent that schedules send to. */
export interface Recipient {
  name: string;
  /** Its runs that are queued or running. */
  openRuns(): RunRecord[];
  send(message: { prompt: string; key?: string }, env: Environment, options: RunOptions): Promise<Run>;
  withdraw(runId: string): Promise<void>;
}

interface Entry {
  record: ScheduleRecord;
  env: Environment;
}

/** What a timing comes to for a client. Fails with `bad-schedule`. */
export function forecastOf(typed: TypedTiming, env: Environment, now: Date): Forecast {
  return inZone(env.TZ, () => {
    const timing = parseTiming(typed, now);
    return forecast(timing, dueAfter(timing, now), now);
  });
}

/** One agent's schedules. Each that is due becomes a message in its queue. */
export class Schedules {
  private readonly entries = new Map<string, Entry>();
  private readonly environments: Environments;
  private readonly steps = new Serial();
  private cancelLook: (() => void) | undefined;
  private isOpen = false;
  private published = '[]';

  constructor(
    private readonly agent: Recipient,
    private readonly context: AgentContext,
  ) {
    this.environments = new Environments(agentFolders(context.paths, agent.name).scheduleEnvironments);
  }

  get hasUpcoming(): boolean {
    return [...this.entries.values()].some(({ record }) => !record.paused);
  }

  /** Goes on from what is stored. One whose environment is gone gets the basic part of the runner's. */
  open(): void {
    for (const record of this.context.store.schedules.of(this.agent.name)) {
      this.entries.set(record.id, { record, env: this.environments.read(record.id) ?? basicEnvironment(process.env) });
    }
    this.environments.keepOnly([...this.entries.keys()]);
    this.isOpen = true;
    this.lookLater();
  }

  async close(): Promise<void> {
    this.isOpen = false;
    this.cancelLook?.();
    await this.steps.drained();
  }

  list(): Schedule[] {
    return [...this.entries.values()].map((entry) => this.describe(entry));
  }

  /** Fails as `add` would, and makes nothing. */
  check(request: NewSchedule, env: Environment): Forecast {
    checkMessage(request.prompt, []);
    if (this.entries.size >= LIMITS.schedules) {
      const message = `${this.agent.name} has ${LIMITS.schedules} schedules, which is the limit. Remove one first.`;
      throw new HailtreeError('too-many-schedules', message);
    }
    return forecastOf(request, env, this.context.clock.now());
  }

  add(request: NewSchedule, env: Environment): Promise<Schedule> {
    return this.step(() => {
      const { prompt, options, key } = request;
      // One that has run meanwhile gets the same id again, and its run's key then keeps it from running twice.
      const id = createHash('sha256')
        .update(`${this.agent.name} ${key ?? randomUUID()}`)
        .digest('hex')
        .slice(0, 8);
      const earlier = this.entries.get(id);
      if (earlier) return this.describe(earlier);
      this.check(request, env);
      const now = this.context.clock.now();
      const createdAt = now.toISOString();
      const timing = inZone(env.TZ, () => parseTiming(request, now));
      const fresh = { doneUntil: createdAt, rounds: 0, paused: false, failures: 0, problem: null };
      const record = { id, agent: this.agent.name, prompt, timing, options, createdAt, ...fresh };
      try {
        this.environments.save(id, env);
        this.context.store.schedules.save(record);
      } catch (error) {
        this.environments.remove(id);
        throw error;
      }
      this.entries.set(id, { record, env });
      return this.describe({ record, env });
    });
  }

  remove(id: string): Promise<Schedule> {
    return this.step(async () => {
      const entry = this.get(id);
      this.drop(id);
      await this.withdrawRuns(id);
      return this.describe(entry);
    });
  }

  pause(id: string): Promise<Schedule> {
    return this.step(async () => {
      const entry = this.get(id);
      this.save(entry, { paused: true });
      await this.withdrawRuns(id);
      return this.describe(entry);
    });
  }

  resume(id: string): Promise<Schedule> {
    return this.step(() => {
      const entry = this.get(id);
      if (entry.record.paused) this.advance(entry, { paused: false, failures: 0, problem: null });
      return this.describe(entry);
    });
  }

  runNow(id: string): Promise<Run> {
    return this.step(async () => {
      const entry = this.get(id);
      const now = this.context.clock.now();
      if ('at' in entry.record.timing) return this.runLast(entry, now);
      const queued = this.runsOf(id).find(({ status }) => status === 'queued');
      return queued ? publicRun(queued) : this.send(entry, now);
    });
  }

  /** For a run that has ended and is still to be stored. If that pauses its schedule, its error says so. */
  noteEnd(run: RunRecord): void {
    const entry = this.entries.get(run.options.schedule?.id ?? '');
    if (!entry || run.options.continuedBy || (run.status !== 'completed' && run.status !== 'failed')) return;
    const { record } = entry;
    record.failures = run.status === 'failed' ? record.failures + 1 : 0;
    if (record.failures >= MAX_FAILURES && !record.paused) {
      const problem = `The schedule ${record.id} has failed ${MAX_FAILURES} times in a row, so it is paused until you resume it. ${run.error}`;
      Object.assign(record, { paused: true, problem });
      Object.assign(run, { error: problem, errorCode: 'schedule-paused' });
    }
    this.step(() => this.entries.has(record.id) && this.save(entry, {})).catch((error) => this.warn(record, error));
  }

  /** A timer alone would miss sleep, a clock that is set, and another time zone. */
  private lookLater({ isRetry = false } = {}): void {
    const { clock, timings } = this.context;
    this.cancelLook?.();
    const times = [...this.entries.values()].map((entry) => this.dueOf(entry)?.getTime() ?? Infinity);
    const told = JSON.stringify(
      [...this.entries.values()].map(({ record }, index) => [record.id, times[index], record.failures]),
    );
    if (told !== this.published) this.context.emit('schedule/changed', { agent: this.agent.name });
    this.published = told;
    if (!this.isOpen || !this.hasUpcoming) return;
    const leftMs = Math.min(...times) - clock.now().getTime();
    const waitMs = leftMs > 0 ? Math.min(leftMs, timings.scheduleLook) : isRetry ? timings.scheduleLook : 0;
    this.cancelLook = clock.after(waitMs, () => void this.step(() => this.runDue(), { isRetry: leftMs <= 0 }));
  }

  private async runDue(): Promise<void> {
    const dues = [...this.entries.values()].map((entry) => ({ entry, due: this.dueOf(entry)?.getTime() ?? Infinity }));
    for (const { entry, due } of dues.sort((a, b) => a.due - b.due)) {
      if (due > this.context.clock.now().getTime() || !this.isOpen) return;
      // It stays due, and so is tried again.
      await this.runOnTime(entry, new Date(due)).catch((error) => this.warn(entry.record, error));
    }
  }

  /** The message goes first. After a crash between the two steps, its key keeps it from being sent again. */
  private async runOnTime(entry: Entry, due: Date): Promise<void> {
    const { id, timing, createdAt, rounds } = entry.record;
    if ('at' in timing) return void (await this.runLast(entry, due));
    if (this.runsOf(id).length === 0) await this.send(entry, due, `schedule:${id}:${createdAt}:${rounds}`);
    this.advance(entry);
  }

  private async runLast(entry: Entry, due: Date): Promise<Run> {
    const run = await this.send(entry, due, `schedule:${entry.record.id}`);
    this.drop(entry.record.id);
    return run;
  }

  private send({ record, env }: Entry, due: Date, key?: string): Promise<Run> {
    const { id, prompt, options } = record;
    return this.agent.send({ prompt, key }, env, { ...options, schedule: { id, dueAt: due.toISOString() } });
  }

  private dueOf({ record, env }: Entry): Date | undefined {
    if (record.paused) return undefined;
    const now = this.context.clock.now();
    if (Date.parse(record.doneUntil) > now.getTime() + CLOCK_CORRECTION_MS) record.doneUntil = now.toISOString();
    return inZone(env.TZ, () => dueAfter(record.timing, new Date(record.doneUntil)));
  }

  private describe(entry: Entry): Schedule {
    const { id, agent, prompt, timing, paused, failures, problem, createdAt } = entry.record;
    const due = this.dueOf(entry);
    const words = inZone(entry.env.TZ, () => forecast(timing, due, this.context.clock.now()));
    return { id, agent, prompt, ...words, paused, failures, problem, createdAt };
  }

  private advance(entry: Entry, changes: Partial<ScheduleRecord> = {}): void {
    this.save(entry, {
      ...changes,
      doneUntil: this.context.clock.now().toISOString(),
      rounds: entry.record.rounds + 1,
    });
  }

  private save({ record }: Entry, changes: Partial<ScheduleRecord>): void {
    this.context.store.schedules.save({ ...record, ...changes });
    Object.assign(record, changes);
  }

  private drop(id: string): void {
    this.context.store.schedules.delete(id);
    this.entries.delete(id);
    this.environments.remove(id);
  }

  private get(id: string): Entry {
    const entry = this.entries.get(id);
    if (entry) return entry;
    throw new HailtreeError(
      'schedule-not-found',
      `${this.agent.name} has no schedule with the id "${oneLine(id, 40)}".`,
    );
  }

  private runsOf(id: string): RunRecord[] {
    return this.agent.openRuns().filter(({ options }) => options.schedule?.id === id);
  }

  private async withdrawRuns(id: string): Promise<void> {
    for (const { runId } of this.runsOf(id)) await this.agent.withdraw(runId);
  }

  /** With `isRetry`, what is still due afterwards has failed, and waits a while. */
  private step<T>(work: () => T | Promise<T>, next = { isRetry: false }): Promise<T> {
    return this.steps.run(async () => {
      try {
        return await work();
      } finally {
        this.lookLater(next);
      }
    });
  }

  private warn({ id }: ScheduleRecord, error: unknown): void {
    this.context.log.warn(`Agent ${this.agent.name}: schedule ${id}: ${errorMessage(error)}`);
  }
}
