import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import spawn from 'cross-spawn';
import { errorMessage, HailtreeError } from '../../base/errors';
import { makePrivateFolder, writeFileAtomic } from '../../base/files';
import { asArray, asObject, asString, isObject, type JsonObject } from '../../base/json';
import { droppedProjectSettings, rejectedSetting, workspaceFiles } from '../../claude/agent-settings';
import { NAME_THE_CLI } from '../../claude/find-cli';
import { badSettings } from '../../claude/settings-file';
import { STREAM_ARGS, StreamClient } from '../../claude/stream-client';
import { type Signal, StreamReader } from '../../claude/stream-reader';
import { oneLine, plainText } from '../../conversation/safe-text';
import type { AgentRecord } from '../records';
import type { ProcessLedger } from './ledger';
import type { Plan } from './plan';
import { ToolTracker } from './tool-tracker';
import { killTree, signal } from './tree';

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
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly tools: ToolTracker | undefined;
  private stderr = '';
  private hasExited = false;

  constructor(
    public plan: Plan,
    extraArgs: string[],
    ledger: ProcessLedger,
    onSignal: (signal: Signal) => void,
  ) {
    for (const [file, content] of Object.entries(plan.files)) {
      makePrivateFolder(path.dirname(file));
      writeFileAtomic(file, content);
    }
    this.child = spawn(plan.cli, [...STREAM_ARGS, ...plan.args, ...extraArgs], {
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
      for (const signal of this.reader.read(frame)) onSignal(signal);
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

  /** Waits until the CLI is up and has accepted all of the agent's settings. It makes no call to the model. */
  async greet(workspace: string): Promise<AgentRecord['reported']> {
    const [greeting, report] = await Promise.all([
      this.stream.request('initialize'),
      this.stream.request('get_settings'),
    ]);
    const rejected = rejectedSetting(this.plan.wanted, this.plan.settingsFile, report);
    if (rejected) throw badSettings(workspaceFiles(workspace).settings, `Claude Code does not accept ${rejected}`);
    const { projectSettingsFile: shared } = this.plan;
    const dropped = shared && droppedProjectSettings(shared, report);
    if (dropped) throw badSettings(shared, `Claude Code ignores all of it, also its deny rules (${dropped})`);
    return { subscription: isSubscription(asObject(greeting.account) ?? {}), commands: commandsIn(greeting) };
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
    const lines = plainText(this.stderr).trim().split('\n').slice(-STDERR_LINES).join('\n');
    return new HailtreeError(
      'cli-crashed',
      `Claude Code ${how} before it finished. The conversation is kept: send a message to go on, and run \`hailtree doctor\` if this happens again.${lines && ` Its last words:\n${lines}`}`,
    );
  }
}

/** A key, a bearer token for a gateway and a cloud provider are all billed by use. */
function isSubscription({ subscriptionType, apiKeySource, tokenSource }: JsonObject): boolean {
  const hasKey = apiKeySource !== undefined && apiKeySource !== 'none';
  return subscriptionType !== undefined || (!hasKey && /^claude\.ai$|OAUTH/.test(asString(tokenSource) ?? ''));
}

function commandsIn(greeting: JsonObject): { name: string; description: string }[] {
  return asArray(greeting.commands)
    .filter(isObject)
    .flatMap(({ name, description }) =>
      typeof name === 'string' ? [{ name: oneLine(name), description: oneLine(asString(description) ?? '') }] : [],
    );
}
