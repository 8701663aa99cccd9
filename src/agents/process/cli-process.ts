import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import spawn from 'cross-spawn';
import { errorMessage, HailtreeError } from '../../base/errors';
import { makePrivateFolder, writeFileAtomic } from '../../base/files';
import type { JsonObject } from '../../base/json';
import { killTree, signal } from '../../base/process-tree';
import { NAME_THE_CLI } from '../../claude/find-cli';
import { STREAM_ARGS, StreamClient } from '../../claude/stream-client';
import { type Signal, StreamReader } from '../../claude/stream-reader';
import type { Failure } from '../../claude/turn-failures';
import { plainText } from '../../conversation/safe-text';
import type { ProcessLedger } from './ledger';
import type { Plan } from './plan';
import { ToolTracker } from './tool-tracker';

const STDERR_LENGTH = 4000;
const STDERR_LINES = 6;
const EXIT_TIMEOUT_MS = 4000;
/** A tool that inherited the CLI's pipes would keep them open for as long as it lives. */
const DRAIN_MS = 1000;

/** One `claude` process in the long-lived mode, from its start until nothing of it is left. */
export class CliProcess {
  readonly stream: StreamClient;
  readonly reader = new StreamReader(randomUUID());
  /** Settles, with why it ended, once the process and its tools have gone. */
  readonly ended: Promise<HailtreeError>;
  /** When it last printed anything. */
  heardAt = performance.now();
  /** The end of what it printed there. */
  stderr = '';
  /** False where a policy keeps a saved rule from stopping the next ask. */
  takesRules = true;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly tools: ToolTracker | undefined;
  private isUp = false;
  private hasExited = false;
  /** Why it gave up before it was up, as when it cannot resume. */
  private refusal: Failure | undefined;

  constructor(
    public plan: Plan,
    args: string[],
    ledger: ProcessLedger,
    onSignal: (signal: Signal) => void,
  ) {
    for (const [file, content] of Object.entries(plan.files)) {
      makePrivateFolder(path.dirname(file));
      writeFileAtomic(file, content);
    }
    this.child = spawn(plan.cli, [...STREAM_ARGS, ...args], {
      cwd: plan.cwd,
      env: plan.env,
      // It leads a process group, so that its MCP servers can be ended with it. Windows would open a console.
      detached: process.platform !== 'win32',
      windowsHide: true,
    }) as ChildProcessWithoutNullStreams;
    const exited = this.exited();
    const { pid, stdin, stdout, stderr } = this.child;
    stderr.setEncoding('utf8').on('data', (text: string) => (this.stderr = (this.stderr + text).slice(-STDERR_LENGTH)));
    this.stream = new StreamClient(stdin, stdout, (frame) => {
      this.heardAt = performance.now();
      for (const signal of this.reader.read(frame)) {
        if (!this.isUp && signal.type === 'result') this.refusal = signal.failure;
        else onSignal(signal);
      }
    });

    const recorded = ledger.add(pid ? [pid] : []);
    this.tools = pid ? new ToolTracker(pid, ledger) : undefined;
    this.ended = exited.then(async (error) => {
      await recorded;
      await this.tools?.end();
      for (const pipe of [stdin, stdout, stderr]) pipe.destroy();
      this.stream.fail(error);
      return error;
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  /** Waits until the CLI is up, and returns what it says of itself and its settings. It makes no call to the model. */
  async greet(): Promise<{ greeting: JsonObject; report: JsonObject }> {
    const { stream } = this;
    const [greeting, report] = await Promise.all([stream.request('initialize'), stream.request('get_settings')]);
    this.isUp = true;
    return { greeting, report };
  }

  expectTool(): void {
    this.tools?.expectTool();
  }

  /** An idle CLI ends when its input does, with its transcript complete. A busy one would first finish its turn. */
  async stop({ idle }: { idle: boolean }): Promise<void> {
    const { pid } = this;
    const kill = (): void => void (pid && !this.hasExited && killTree(pid));
    if (idle) this.child.stdin.end();
    else if (process.platform === 'win32') kill();
    else this.child.kill('SIGTERM');
    const timer = setTimeout(kill, EXIT_TIMEOUT_MS);
    await this.ended;
    clearTimeout(timer);
  }

  private exited(): Promise<HailtreeError> {
    const { child, plan } = this;
    return new Promise((resolve) => {
      child.on('error', (error) => {
        const cause = fs.existsSync(plan.cwd) ? errorMessage(error) : `${plan.cwd} no longer exists`;
        resolve(
          new HailtreeError('cli-broken', `${plan.cli} did not start: ${cause}. Install it again and ${NAME_THE_CLI}.`),
        );
      });
      child.once('exit', (code, killedBy) => {
        this.hasExited = true;
        if (child.pid && process.platform !== 'win32') signal(-child.pid, 'SIGKILL');
        const settle = (): void =>
          resolve(this.crash(killedBy ? `was ended by ${killedBy}` : `exited with code ${code}`));
        const timer = setTimeout(settle, DRAIN_MS);
        child.once('close', () => (clearTimeout(timer), settle()));
      });
    });
  }

  private crash(how: string): HailtreeError {
    if (this.refusal) return new HailtreeError(this.refusal.code, this.refusal.message);
    const lines = plainText(this.stderr).trim().split('\n').slice(-STDERR_LINES).join('\n');
    const fault = this.isUp
      ? `Claude Code ${how} before it finished. The conversation is kept: send a message to go on, and run \`hailtree doctor\` if this happens again.`
      : `Claude Code ${how} as it started. Run \`hailtree doctor\` if this happens again.`;
    return new HailtreeError('cli-crashed', `${fault}${lines && ` Its last words:\n${lines}`}`);
  }
}
