import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { errorCode } from '../../base/errors';

const CHECK_MS = 500;

/** Calls `listener` once stdout's reader has left. Node itself would tell only at the next write, which may be hours off. */
export function whenReaderLeaves(listener: () => void): void {
  const stdout = fs.fstatSync(1);
  if (stdout.isFile() || stdout.isCharacterDevice()) return;
  if (process.platform === 'linux' && stdout.isFIFO()) {
    // Linux lets an empty write to a broken pipe pass, and Node cannot poll one. GNU's tail does, and ends by SIGPIPE.
    const args = ['-f', '/dev/null', `--pid=${process.pid}`, `--sleep-interval=${CHECK_MS / 1000}`];
    const tail = spawn('tail', args, { stdio: ['ignore', 'inherit', 'ignore'] });
    tail.on('error', () => undefined).on('exit', (_, signal) => signal === 'SIGPIPE' && listener());
    process.on('exit', () => tail.kill());
    return;
  }
  setInterval(() => fs.write(1, '', (error) => errorCode(error) === 'EPIPE' && listener()), CHECK_MS).unref();
}
