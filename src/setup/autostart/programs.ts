import { execFile } from 'node:child_process';
import { type Environment, withoutSecrets } from '../../base/paths';

const TIMEOUT_MS = 20_000;

/** Runs a program to its end. `failure` says why it did not succeed. */
export function runProgram(
  program: string,
  args: string[],
  env: Environment,
): Promise<{ stdout: string; failure?: string }> {
  return new Promise((resolve) => {
    execFile(program, args, { env: withoutSecrets(env), timeout: TIMEOUT_MS }, (error, stdout, stderr) => {
      if (!error) return resolve({ stdout });
      const failure = error.code === 'ENOENT' ? `there is no ${program}` : stderr || error.message;
      resolve({ stdout, failure: failure.trim().replace(/\.$/, '') });
    });
  });
}
