import fs from 'node:fs';
import path from 'node:path';
import spawn from 'cross-spawn';
import { errorMessage, HailtreeError } from '../base/errors';
import { asString, parseObject } from '../base/json';
import type { Environment } from '../base/paths';
import { compareVersions } from '../base/version';
import { oneLine } from '../conversation/safe-text';
import { cliEnvironment } from './environment';
import { findCli, NAME_THE_CLI } from './find-cli';

/** Older ones silently ignore `blockReadsOutsideWorkingDirectories`, which keeps an agent's reads in its folders. */
export const MIN_CLI_VERSION = '2.1.257';

const TIMEOUT_MS = 30_000;
const MAX_OUTPUT_LENGTH = 100_000;

export interface Cli {
  path: string;
  version: string;
}

/** Finds a CLI that can run agents. Fails with `cli-not-found`, `cli-broken` or `cli-too-old`. */
export async function checkCli(env: Environment): Promise<Cli> {
  const cli = findCli(env);
  const version = await cliVersion(cli, env);
  if (compareVersions(version, MIN_CLI_VERSION) >= 0) return { path: cli, version };
  throw new HailtreeError(
    'cli-too-old',
    `Agents need Claude Code ${MIN_CLI_VERSION} or later, and ${cli} is ${version}. Run \`claude update\`, or install a newer one and ${NAME_THE_CLI}.`,
  );
}

export interface SignIn {
  signedIn: boolean;
  /** As the CLI names it: `claude.ai`, `api_key`… */
  method: string | null;
}

/** Asks the CLI whether it has a login or a key. Hailtree never sees either, so a wrong key shows only in a run. */
export async function checkSignIn(cli: string, env: Environment): Promise<SignIn> {
  const { stdout, stderr } = await output(cli, ['auth', 'status'], env);
  const status = parseObject(stdout);
  if (!status) throw broken(cli, `\`auth status\` printed "${oneLine(stderr || stdout)}"`);
  return { signedIn: status.loggedIn === true, method: asString(status.authMethod) ?? null };
}

/** The last version that each CLI reported. An update changes the file, and with it the stamp. */
const versions = new Map<string, { stamp: string; version: string }>();

async function cliVersion(cli: string, env: Environment): Promise<string> {
  const { ino, size, mtimeMs } = fs.statSync(cli);
  const stamp = `${ino} ${size} ${mtimeMs}`;
  const known = versions.get(cli);
  if (known?.stamp === stamp) return known.version;

  const { stdout, stderr } = await output(cli, ['--version'], env);
  const version = /^(\d+\.\d+\.\d+)\S* \(Claude Code\)/m.exec(stdout)?.[1];
  if (!version) throw broken(cli, `\`--version\` printed "${oneLine(stderr || stdout)}"`);
  // A shim stays the same when the CLI behind it is updated, so a version that is too old is asked for again.
  if (compareVersions(version, MIN_CLI_VERSION) >= 0) versions.set(cli, { stamp, version });
  return version;
}

function output(cli: string, args: string[], env: Environment): Promise<{ stdout: string; stderr: string }> {
  return new Promise((resolve, reject) => {
    const child = spawn(cli, args, {
      cwd: path.dirname(cli),
      env: cliEnvironment(env, cli),
      stdio: ['ignore', 'pipe', 'pipe'],
      windowsHide: true,
    });
    const printed = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name]?.setEncoding('utf8').on('data', (text: string) => {
        printed[name] = (printed[name] + text).slice(0, MAX_OUTPUT_LENGTH);
      });
    }
    const timer = setTimeout(() => {
      child.kill('SIGKILL');
      reject(broken(cli, `it did not answer within ${TIMEOUT_MS / 1000} seconds`));
    }, TIMEOUT_MS);
    child.on('error', (error) => (clearTimeout(timer), reject(broken(cli, errorMessage(error)))));
    child.on('close', () => (clearTimeout(timer), resolve(printed)));
  });
}

function broken(cli: string, why: string): HailtreeError {
  return new HailtreeError(
    'cli-broken',
    `${cli} does not work as Claude Code: ${why}. Install Claude Code again and ${NAME_THE_CLI}.`,
  );
}
