// The one place that starts git.
import { spawn } from 'node:child_process';
import { errorCode, errorMessage, HailtreeError } from '../base/errors';
import { type Environment, withoutSecrets } from '../base/paths';
import { killTree } from '../base/process-tree';
import { oneLine } from '../conversation/safe-text';

const TIMEOUT_VARIABLE = 'HAILTREE_GIT_TIMEOUT_SECONDS';
const TIMEOUT_SECONDS = 60;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const STDERR_LENGTH = 1000;
/** What a hook has left running may keep git's pipes open. */
const DRAIN_MS = 1000;

/** A client that runs inside a git hook has these, and they would lead git to that hook's repository. */
const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)$/;
/** Without the optional index lock, git cannot get in the way of a session's own. A file monitor is a program. */
const OPTIONS = ['--no-pager', '--no-optional-locks', '-c', 'core.fsmonitor=false'];
const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null'];
const NO_PROMPTS = { GIT_TERMINAL_PROMPT: '0', GCM_INTERACTIVE: 'never', GIT_EDITOR: 'false' };

export interface GitOptions {
  env: Environment;
  /** Ends git and all that it started. */
  signal?: AbortSignal;
  input?: string | Buffer;
  /** Lets the repository's hooks run. */
  hooks?: boolean;
  /** An index file to use in place of the checkout's own. */
  index?: string;
  /** Exit codes beside 0 that are an answer, and no failure. */
  okCodes?: number[];
}

/** Returns what git prints. Fails with `no-git`, `git-failed`, `git-timeout` or the reason of `signal`. */
export function gitBytes(folder: string, args: string[], options: GitOptions): Promise<Buffer> {
  const { env, signal, input, hooks, index, okCodes = [] } = options;
  const seconds = Number(env[TIMEOUT_VARIABLE]) > 0 ? Math.min(Number(env[TIMEOUT_VARIABLE]), 86_400) : TIMEOUT_SECONDS;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    // With `-C` rather than a working folder, Windows does not look for git.exe in the repository.
    const child = spawn('git', [...OPTIONS, ...(hooks ? [] : NO_HOOKS), '-C', folder, ...args], {
      env: { ...gitEnvironment(env), ...(index && { GIT_INDEX_FILE: index }) },
      // In a session of its own, neither it nor a hook has a terminal to ask on. Windows would open a console.
      detached: process.platform !== 'win32',
      windowsHide: true,
    });
    let failure: Error | undefined;
    const giveUp = (error: Error): void => {
      if (!failure && child.pid && child.exitCode === null && !child.signalCode) void killTree(child.pid);
      failure ??= error;
    };
    const abort = (): void => giveUp(signal?.reason as Error);
    let timer = setTimeout(() => giveUp(timedOut(args, folder, seconds)), seconds * 1000);
    signal?.addEventListener('abort', abort);

    const stdout: Buffer[] = [];
    let [size, stderr] = [0, ''];
    child.stdout.on('data', (chunk: Buffer) => {
      if ((size += chunk.length) <= MAX_OUTPUT_BYTES) stdout.push(chunk);
      else giveUp(failed(args, folder, `it printed more than ${MAX_OUTPUT_BYTES / 1024 / 1024} MB`));
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr = (stderr + text).slice(-STDERR_LENGTH)));
    child.stdin.on('error', () => undefined).end(input);

    child.on('error', (error) => {
      const noGit = new HailtreeError('no-git', 'git is not on PATH. Install it, or add its folder to PATH.');
      failure ??= errorCode(error) === 'ENOENT' ? noGit : failed(args, folder, errorMessage(error));
    });
    child.on('exit', () => {
      clearTimeout(timer);
      timer = setTimeout(
        () => [child.stdout, child.stderr].forEach((pipe) => pipe.destroy()),
        hooks ? DRAIN_MS : seconds * 1000,
      );
    });
    child.on('close', (code, killedBy) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      const reason = stderr.trim() || `it ended with ${killedBy ?? `code ${code}`}`;
      if (code !== 0 && !okCodes.includes(code ?? -1)) failure ??= failed(args, folder, reason);
      if (failure) reject(failure);
      else resolve(Buffer.concat(stdout));
    });
  });
}

export async function git(...call: Parameters<typeof gitBytes>): Promise<string> {
  return (await gitBytes(...call)).toString();
}

/** For a command that prints one line. */
export async function gitLine(...call: Parameters<typeof git>): Promise<string> {
  return (await git(...call)).replace(/\n$/, '');
}

/** For a command with `-z`. */
export async function gitList(...call: Parameters<typeof git>): Promise<string[]> {
  return (await git(...call)).split('\0').filter(Boolean);
}

/** Settings that outrank the user's files, for git and all that it starts. */
export function withConfig(options: GitOptions, config: Record<string, string>): GitOptions {
  const env = { ...options.env };
  let count = Number(env.GIT_CONFIG_COUNT) || 0;
  for (const [key, value] of Object.entries(config)) {
    env[`GIT_CONFIG_KEY_${count}`] = key;
    env[`GIT_CONFIG_VALUE_${count++}`] = value;
  }
  return { ...options, env: { ...env, GIT_CONFIG_COUNT: String(count) } };
}

/** For `catch`, where git's refusal is an answer and a time-out or a stop is none. */
export function ifGitRefuses<T>(answer: (error: unknown) => T): (error: unknown) => T {
  return (error) => {
    if (errorCode(error) !== 'git-failed') throw error;
    return answer(error);
  };
}

/** For git, and for a command that may run it. */
export function gitEnvironment(env: Environment): Environment {
  const kept = Object.entries(withoutSecrets(env)).filter(([name]) => !REPOSITORY_VARIABLES.test(name));
  return { ...Object.fromEntries(kept), ...NO_PROMPTS };
}

function failed([command]: string[], folder: string, reason: string): HailtreeError {
  return new HailtreeError('git-failed', `git ${command} failed in ${folder}: ${oneLine(reason, STDERR_LENGTH)}`);
}

function timedOut([command]: string[], folder: string, seconds: number): HailtreeError {
  return new HailtreeError(
    'git-timeout',
    `git ${command} did not finish within ${seconds} seconds in ${folder}, and was ended. If it needs longer, set ${TIMEOUT_VARIABLE}.`,
  );
}
