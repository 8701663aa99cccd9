import { setTimeout as sleep } from 'node:timers/promises';
import type { Definition } from '../../api/define';
import type { Picture } from '../../api/follow';
import type { Machine } from '../../api/machines';
import { type Method, METHODS, type Params, type Result } from '../../api/methods';
import { Emitter } from '../../base/emitter';
import { errorCode, errorMessage, HailtreeError } from '../../base/errors';
import { asObject } from '../../base/json';
import type { Environment } from '../../base/paths';
import { translate } from '../../conversation/handles';
import type { MachineEntry } from '../../sessions/machine-entry';
import { MachineConnection } from './connection';
import { LinkFailure } from './failures';
import { Mirror } from './mirror';
import { arrivingFrom, isNews, NEWS, type News } from './translations';

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 30_000;
const RETRY_IN_VAIN_MS = 600_000;
/** After a few links in a row that did not last this long, the next is waited for longer each time. */
const STEADY_MS = 5000;
const FREE_FLAPS = 3;
const SILENT_PULSES = 3;
const CONNECT_MS = 25_000;
const CLOSING_MS = 2000;

/** When it was last seen, and with which version. */
export type Sighting = Pick<Machine, 'seenAt' | 'version'>;

export interface Surroundings {
  env(): Environment;
  /** Why this runner must not be followed under this name, if it must not. */
  objection(runnerId: string, name: string): string | undefined;
}

/** A machine that is followed: its link, which it keeps up while it is wanted, and what is known of it. */
export class FollowedMachine {
  private readonly news = new Emitter<News>();
  readonly onNews = this.news.event;
  private readonly changed = new Emitter<'reached' | 'lost' | 'tried'>();
  readonly onDidChange = this.changed.event;
  readonly mirror = new Mirror((news) => this.news.fire(news));
  runnerId: string | undefined;
  /** Until when somebody is known to have been at that machine itself. */
  usedAt = 0;
  /** How far its clock is ahead of this one. */
  aheadMs = 0;
  /** From the start of a try until its ssh has ended. */
  private connection: MachineConnection | undefined;
  private trying: Promise<void> | undefined;
  private isReachable = false;
  private isWanted = false;
  private isDisposed = false;
  /** Its runner has said that it ends, so the link is as good as lost. */
  private isClosing = false;
  /** `hailtree runner stop` there holds until a person here asks for something. */
  private isStopped = false;
  private problem: string | null = null;
  private retryMs = FIRST_RETRY_MS;
  private flaps = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    readonly entry: MachineEntry,
    readonly sighting: Sighting,
    private readonly surroundings: Surroundings,
  ) {}

  get name(): string {
    return this.entry.name;
  }

  get status(): Machine {
    const { entry, isReachable: reachable, sighting, problem, mirror, aheadMs } = this;
    const seenAt = reachable ? null : sighting.seenAt;
    const { hasHook } = mirror.standing;
    return { ...entry, reachable, version: sighting.version, problem, seenAt, hasHook, aheadMs };
  }

  open(): void {
    if (!this.isWanted) void this.tryNow();
  }

  close(): void {
    [this.isWanted, this.problem] = [false, null];
    clearTimeout(this.timer);
    this.connection?.close('nobody follows it.');
  }

  /** Closes it for good. */
  dispose(): void {
    this.isDisposed = true;
    this.close();
  }

  /** For a person who waits. It settles when the try has ended, either way. */
  async tryNow(): Promise<void> {
    if (this.isClosing) await Promise.race([this.connection?.ended, sleep(CLOSING_MS, undefined, { ref: false })]);
    // That try would start no runner.
    if (this.isStopped) await this.trying;
    if (this.isDisposed) return;
    [this.isWanted, this.isStopped, this.flaps] = [true, false, 0];
    await this.attempt();
  }

  /** Settles once its first try has ended. */
  async judged(): Promise<void> {
    if (this.problem === null) await this.trying;
  }

  /** Settles once it is reachable, or after `ms`. */
  async reachedWithin(ms: number): Promise<boolean> {
    const deadline = new AbortController();
    const listener = this.onDidChange((change) => change === 'reached' && deadline.abort());
    await sleep(ms, undefined, { signal: deadline.signal, ref: false }).catch(() => undefined);
    listener.dispose();
    return this.isReachable;
  }

  /** A call of the link's own, or with `answerOf` one that carries a guest's. The result is checked and translated. */
  async call<M extends Method>(method: M, params: Params<M>, answerOf: Method = method): Promise<Result<M>> {
    if (!this.isReachable) await this.judged();
    if (!this.isReachable || !this.connection) throw this.unreachable();
    return this.checked(answerOf, await this.connection.call(method, params)) as Result<M>;
  }

  /** `isDue` for the regular ones, by which silence is counted. */
  pulse(idleMs: number | null, isDue: boolean): void {
    const { connection } = this;
    if (!this.isReachable || !connection) return;
    if (connection.silence === 0) this.sighting.seenAt = new Date().toISOString();
    if (isDue && ++connection.silence >= SILENT_PULSES) return connection.close('it has stopped answering.');
    this.call('follow/pulse', { idleMs }).then(
      (there) => (this.usedAt = there.idleMs === null ? Infinity : Date.now() - there.idleMs),
      () => undefined,
    );
  }

  unreachable(): HailtreeError {
    return new HailtreeError('machine-unreachable', this.problem ?? `${this.name} has not answered yet.`);
  }

  private attempt(): Promise<void> {
    clearTimeout(this.timer);
    if (this.isReachable) return Promise.resolve();
    return (this.trying ??= this.connect().finally(() => (this.trying = undefined)));
  }

  private async connect(): Promise<void> {
    const options = { mayStart: !this.isStopped };
    const connection = new MachineConnection(this.entry, this.surroundings.env(), options, (event, payload) =>
      this.receive(event, payload),
    );
    this.connection = connection;
    const startedAt = Date.now();
    const ended = connection.ended.then((failure) => this.lose(failure, connection, Date.now() - startedAt));
    const hung = `no answer came in ${CONNECT_MS / 1000} seconds. Check that \`ssh ${this.entry.ssh} echo ok\` works in a terminal.`;
    const patience = setTimeout(() => connection.close(hung), CONNECT_MS);
    try {
      await connection.ready;
      await this.follow(connection);
    } catch (error) {
      // Where the link itself has failed, its end says why.
      if (!(error instanceof LinkFailure) && errorCode(error) !== 'machine-lost') connection.close(errorMessage(error));
      await ended;
    } finally {
      clearTimeout(patience);
    }
  }

  private async follow(connection: MachineConnection): Promise<void> {
    const picture = this.checked('follow/start', await connection.call('follow/start', {})) as Picture;
    const objection = this.surroundings.objection(picture.runnerId, this.name);
    if (objection) {
      connection.close(objection, true);
      throw await connection.ended;
    }
    const wasReachable = this.isReachable;
    Object.assign(this.sighting, { version: picture.version, seenAt: new Date().toISOString() });
    [this.runnerId, this.isReachable, this.isStopped, this.problem] = [picture.runnerId, true, false, null];
    // In whole seconds, so that the way here does not count.
    this.aheadMs = Math.trunc((Date.parse(picture.now) - Date.now()) / 1000) * 1000 || 0;
    this.mirror.replace(picture);
    this.checkSize();
    if (!wasReachable) this.changed.fire('reached');
  }

  private lose(failure: LinkFailure, connection: MachineConnection, lastedMs: number): void {
    const wasReachable = this.isReachable;
    if (wasReachable && connection.silence < SILENT_PULSES) this.sighting.seenAt = new Date().toISOString();
    if (wasReachable) {
      this.flaps = lastedMs > STEADY_MS ? 0 : this.flaps + 1;
      this.retryMs = Math.min(FIRST_RETRY_MS * 2 ** Math.max(0, this.flaps - FREE_FLAPS), LAST_RETRY_MS);
    }
    [this.connection, this.isReachable, this.isClosing] = [undefined, false, false];
    const stopped = `${this.name} cannot be reached: its runner was stopped there. A message to it, or Reconnect, starts another.`;
    this.problem = !this.isWanted ? null : this.isStopped ? stopped : failure.message;
    if (this.problem === null || this.mirror.isOverfull) this.mirror.clear();
    else if (wasReachable) this.mirror.lose(this.problem, this.sighting.seenAt ?? '');
    if (this.isWanted) {
      const delayMs = failure.needsPerson && !this.isStopped ? RETRY_IN_VAIN_MS : this.retryMs;
      this.timer = setTimeout(() => void this.attempt(), delayMs);
      this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
    }
    this.changed.fire(wasReachable ? 'lost' : 'tried');
  }

  private receive(event: string, payload: unknown): void {
    const { connection } = this;
    // What comes before the picture is in it.
    if (!this.isReachable || !connection) return;
    if (event === 'runner/closing') [this.isClosing, this.isStopped] = [true, asObject(payload)?.reason === 'stopped'];
    // Its accounts may be others now.
    if (event === 'config/changed') this.follow(connection).catch(() => undefined);
    if (!isNews(event)) return;
    const { data } = translate<unknown>(NEWS[event], payload, arrivingFrom(this.name));
    if (data) this.mirror.apply({ event, payload: data } as News);
    if (event !== 'conversation/events') this.checkSize();
  }

  private checkSize(): void {
    if (this.mirror.isOverfull)
      this.connection?.close('it tells of more sessions, agents or asks than Hailtree keeps.', true);
  }

  private checked(method: Method, answer: unknown): unknown {
    const { answer: schema } = METHODS[method] as Definition;
    const result = schema && translate(schema, answer, arrivingFrom(this.name));
    if (result?.success) return result.data;
    throw new HailtreeError(
      'bad-answer',
      `What ${this.name} answered to ${method} is not understood. Give both machines the same version of Hailtree.`,
    );
  }
}
