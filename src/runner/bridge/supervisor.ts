import { type ChildProcess, spawn } from 'node:child_process';
import path from 'node:path';
import type { BridgeConfig, BridgeReport, BridgeStatus } from '../../api/bridge';
import { Cell } from '../../base/cell';
import { errorMessage, HailtreeError } from '../../base/errors';
import { nodeRuntime } from '../../base/runtime';
import { SQLITE_BINDING_VARIABLE, sqliteBindingPath } from '../../base/sqlite';
import { discordApi } from '../../discord-app/application';
import { discordTimings } from '../../discord-app/timings';
import type { Peer, RunnerContext } from '../service';

const OFF: BridgeStatus = { state: 'off', problem: null, problemCode: null, bot: null, server: null, pid: null };
const LAST_RESTART_MS = 60_000;
/** A bridge that lived this long was not in a crash loop. */
const STEADY_MS = 60_000;
/** A bridge that fails this often in a row, by itself and before it is online, will do so again. */
const MAX_FALSE_STARTS = 3;
const EXIT_TIMEOUT_MS = 3000;

export interface Wish extends BridgeConfig {
  token: string;
}

interface Running {
  child: ChildProcess;
  wish: Wish;
  ended: Promise<void>;
  isEnding: boolean;
  peer?: Peer;
}

/** Keeps one bridge process running for as long as there is a wish for one. */
export class Supervisor {
  readonly status = new Cell(OFF);

  private wish: Wish | undefined;
  private running: Running | undefined;
  private restartTimer: NodeJS.Timeout | undefined;
  private restarts = 0;
  private falseStarts = 0;

  constructor(private readonly context: Pick<RunnerContext, 'bundles' | 'paths' | 'log'>) {}

  /** The bridge's connection to the runner. */
  get peer(): Peer | undefined {
    return this.running?.isEnding ? undefined : this.running?.peer;
  }

  /** Starts, reconfigures or ends the bridge. After a failure it starts again only for a new login, or with `retry`. */
  set(wish: Wish | undefined, retry = false): void {
    const isNewLogin = !wish || !this.wish || loginOf(wish) !== loginOf(this.wish);
    this.wish = wish;
    if (isNewLogin || (retry && this.status.value.state !== 'online')) {
      clearTimeout(this.restartTimer);
      this.falseStarts = 0;
      this.restarts = 0;
      this.status.set(wish ? { ...OFF, state: 'connecting' } : OFF);
      // The next one starts when this one has ended, so that there are never two logins.
      if (this.running) this.end(this.running);
      else if (wish) this.start(wish);
    } else if (wish && this.running) {
      this.running.wish = wish;
      this.peer?.notify('bridge/config', configOf(wish));
    }
  }

  attach(pid: number, peer: Peer): BridgeConfig {
    if (this.running?.child.pid !== pid || this.running.peer) {
      throw new HailtreeError('not-the-bridge', 'Only the process that the runner started can act as the bridge.');
    }
    this.running.peer = peer;
    return configOf(this.running.wish);
  }

  report(report: BridgeReport): void {
    if (report.state === 'online') this.falseStarts = 0;
    if (report.problem && report.problem !== this.status.value.problem) this.context.log.warn(report.problem);
    this.status.set({ ...report, pid: this.running?.child.pid ?? null });
  }

  async dispose(): Promise<void> {
    this.set(undefined);
    await this.running?.ended;
  }

  private start(wish: Wish): void {
    const { bundles, paths, log } = this.context;
    let runtime: string;
    try {
      runtime = nodeRuntime(wish.context.env);
    } catch (error) {
      return this.giveUp('runtime-gone', errorMessage(error));
    }
    const child = spawn(runtime, [path.join(bundles, 'bridge.js')], {
      cwd: paths.home,
      env: {
        ...wish.context.env,
        HAILTREE_HOME: paths.home,
        ELECTRON_RUN_AS_NODE: '1',
        [SQLITE_BINDING_VARIABLE]: sqliteBindingPath(),
      },
      windowsHide: true,
      stdio: ['pipe', 'ignore', 'pipe'],
    });
    log.info(`The Discord bridge starts as process ${child.pid}`);
    // Arguments and environments can be read by other processes, and a pipe cannot.
    child.stdin.on('error', () => undefined).write(`${wish.token}\n`);

    let lastWords = '';
    child.stderr.setEncoding('utf8').on('data', (text: string) => (lastWords = (lastWords + text).slice(-2000)));
    child.on('error', (error) => (lastWords = errorMessage(error)));
    const startedAt = performance.now();
    const ended = new Promise<void>((resolve) => {
      child.on('close', (code, signal) => {
        log.info(`The Discord bridge ended (${signal ?? code}) ${lastWords.replaceAll(wish.token, '[token]')}`.trim());
        if (performance.now() - startedAt > STEADY_MS) this.restarts = 0;
        if (code && this.status.value.state !== 'online') this.falseStarts++;
        this.afterEnd();
        resolve();
      });
    });
    this.running = { child, wish, ended, isEnding: false };
    this.status.set({ ...this.status.value, pid: child.pid ?? null });
  }

  /** Closing its stdin asks the bridge to log out, on every system. */
  private end(running: Running): void {
    if (running.isEnding) return;
    running.isEnding = true;
    running.child.stdin?.end();
    const timer = setTimeout(() => running.child.kill('SIGKILL'), EXIT_TIMEOUT_MS);
    void running.ended.then(() => clearTimeout(timer));
  }

  private giveUp(problemCode: string, problem: string): void {
    this.context.log.error(problem);
    this.status.set({ ...OFF, state: 'failed', problemCode, problem });
  }

  private afterEnd(): void {
    const wasAsked = this.running?.isEnding;
    this.running = undefined;
    if (!this.wish) return;
    if (wasAsked) return this.start(this.wish);

    const status = { ...this.status.value, pid: null };
    if (status.state === 'failed') return this.status.set(status);
    if (this.falseStarts >= MAX_FALSE_STARTS) {
      const log = path.join(this.context.paths.logs, 'runner.log');
      const problem = `The bridge cannot start, as when its Node or Hailtree's files were removed; ${log} has its last words. Run \`hailtree runner stop\`, and start the bridge again.`;
      return this.giveUp('bridge-cannot-start', problem);
    }
    const crash = {
      problemCode: 'bridge-crashed',
      problem: `The bridge ended and is being started again. If this goes on, see the logs in ${this.context.paths.logs}.`,
    };
    this.status.set(
      status.state === 'connecting' && status.problem ? status : { ...status, ...crash, state: 'connecting' },
    );
    const { restartMs } = discordTimings(this.wish.context.env);
    const waitMs = Math.min(restartMs * 2 ** this.restarts++, LAST_RESTART_MS);
    this.restartTimer = setTimeout(() => this.wish && this.start(this.wish), waitMs);
  }
}

/** What a running bridge cannot change. */
function loginOf({ token, context, proxy }: Wish): string {
  return JSON.stringify([discordApi(context.env), token, proxy?.address, proxy?.exceptions]);
}

function configOf({ settings, context, proxy }: Wish): BridgeConfig {
  return { settings, context, proxy };
}
