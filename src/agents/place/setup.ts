import { spawn } from 'node:child_process';
import path from 'node:path';
import { errorMessage, HailtreeError } from '../../base/errors';
import { makePrivateFolder, writeFileAtomic } from '../../base/files';
import type { Environment } from '../../base/paths';
import { killTree } from '../../base/process-tree';
import { readSmallFile } from '../../base/small-files';
import { childEnvironment } from '../../claude/environment';
import { formatDuration } from '../../conversation/labels';
import { oneLine, plainText } from '../../conversation/safe-text';
import { gitEnvironment } from '../../git/run';
import type { AgentContext } from '../context';
import { agentFolders } from '../records';
import type { StoredAgent } from '../stored-agent';

const LOG_LENGTH = 64 * 1024;
const BATCH_MS = 100;
/** What it leaves running in the background may keep its pipes open. */
const DRAIN_MS = 1000;

/** Runs the command that makes an agent's worktree ready. The agent's record names it until it has succeeded. */
export class SetupRunner {
  private attempt: { stop: AbortController; ended: Promise<void> } | undefined;
  private output: string | undefined;
  private unsent = '';
  private cancelBatch: (() => void) | undefined;

  constructor(
    private readonly stored: StoredAgent,
    private readonly context: AgentContext,
    private readonly onDidChange: () => unknown,
  ) {}

  get isRunning(): boolean {
    return this.attempt !== undefined;
  }

  /** The end of what the last attempt has printed. */
  get log(): string {
    return this.output ?? readSmallFile(this.logFile) ?? '';
  }

  start(command: string, env: Environment): void {
    this.checkCanRetry();
    this.stored.record({ setup: { command, error: null } });
    this.output = '';
    this.context.emit('setup/output', { agent: this.stored.agent.name, text: '', isFirst: true });
    const stop = new AbortController();
    const ended = this.run(command, env, stop)
      .catch((error: unknown) => `did not start (${errorMessage(error)})`)
      .then((fault) => this.finish(command, fault));
    this.attempt = { stop, ended };
    this.onDidChange();
  }

  /** Returns the command. */
  checkCanRetry(): string {
    const { name, setup } = this.stored.agent;
    if (!setup) throw new HailtreeError('no-setup', `${name} waits for no set-up.`);
    if (this.attempt) throw new HailtreeError('agent-busy', `${name} is being set up. Wait, or stop it first.`);
    return setup.command;
  }

  /** `fault` ends the sentence "The set-up command…". */
  async stop(fault: string): Promise<void> {
    this.attempt?.stop.abort(fault);
    await this.attempt?.ended;
  }

  async skip(): Promise<void> {
    await this.stop('was skipped');
    this.stored.save({ setup: null });
    this.onDidChange();
  }

  /** The last runner may have left one half done. Only a person knows whether it is safe to repeat. */
  recover(): void {
    const { setup } = this.stored.agent;
    if (setup && !setup.error && !this.attempt) this.finish(setup.command, 'was cut short by the end of the runner');
  }

  private get logFile(): string {
    return agentFolders(this.context.paths, this.stored.agent.name).setupLog;
  }

  /** Gives what went wrong, if anything did. */
  private async run(command: string, env: Environment, stop: AbortController): Promise<string | undefined> {
    const { name, cwd, worktree } = this.stored.agent;
    const { ledger, clock, timings } = this.context;
    const isWindows = process.platform === 'win32';
    const child = spawn(command, {
      // The user has typed it for their own shell.
      shell: (!isWindows && env.SHELL) || true,
      cwd: worktree?.path ?? cwd,
      env: {
        ...gitEnvironment(childEnvironment(env)),
        HAILTREE_AGENT: name,
        HAILTREE_REPOSITORY: worktree?.repository,
      },
      stdio: ['ignore', 'pipe', 'pipe'],
      // In a session of its own it has no terminal to ask on. Windows would open a console.
      detached: !isWindows,
      windowsHide: true,
    });
    const pids = child.pid ? [child.pid] : [];
    const recorded = ledger.add(pids);
    const kill = (): void => pids.forEach((pid) => void killTree(pid));
    stop.signal.addEventListener('abort', kill);
    const silence = `printed nothing for ${formatDuration(timings.stall)}, and was ended`;
    const watchSilence = (): (() => void) => clock.after(timings.stall, () => stop.abort(silence));
    let cancelSilence = watchSilence();
    for (const pipe of [child.stdout, child.stderr]) {
      pipe.setEncoding('utf8').on('data', (text: string) => {
        cancelSilence();
        cancelSilence = watchSilence();
        this.print(text);
      });
    }
    try {
      return await new Promise((resolve, reject) => {
        child.on('error', reject).once('exit', (code, killedBy) => {
          stop.signal.removeEventListener('abort', kill);
          const how = killedBy ? `was ended by ${killedBy}` : `exited with code ${code}`;
          const settle = (): void => resolve(code === 0 ? undefined : String(stop.signal.reason ?? how));
          const timer = setTimeout(settle, DRAIN_MS);
          child.once('close', () => (clearTimeout(timer), settle()));
        });
      });
    } finally {
      // Read on and dropped, so that a server that it has started is not ended by a closed pipe.
      for (const pipe of [child.stdout, child.stderr]) pipe.removeAllListeners('data');
      cancelSilence();
      await recorded;
      ledger.forget(pids);
      ledger.write();
    }
  }

  private print(text: string): void {
    this.unsent = (this.unsent + text).slice(-LOG_LENGTH);
    this.cancelBatch ??= this.context.clock.after(BATCH_MS, () => this.sendBatch());
  }

  private sendBatch(): void {
    // A progress bar goes back to the start of its line.
    const text = plainText(this.unsent.replace(/\r\n?/g, '\n'));
    this.cancelBatch?.();
    [this.unsent, this.cancelBatch] = ['', undefined];
    this.output = (this.log + text).slice(-LOG_LENGTH);
    if (text) this.context.emit('setup/output', { agent: this.stored.agent.name, text, isFirst: false });
  }

  private finish(command: string, fault: string | undefined): void {
    const { log, clock } = this.context;
    this.sendBatch();
    this.attempt = undefined;
    try {
      makePrivateFolder(path.dirname(this.logFile));
      writeFileAtomic(this.logFile, this.log);
      this.output = undefined;
    } catch (error) {
      log.warn(`The output of a set-up cannot be kept: ${errorMessage(error)}`);
    }
    const error = `The set-up command "${oneLine(command, 80)}" ${fault}. Messages wait until it is retried or skipped.`;
    this.stored.record({ setup: fault ? { command, error, failedAt: clock.now().toISOString() } : null });
    this.onDidChange();
  }
}
