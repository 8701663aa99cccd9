import fs from 'node:fs';
import path from 'node:path';
import { asNumber, asString, parseObject } from '../base/json';
import type { Paths } from '../base/paths';

/** How to reach the runner. It is written anew by each one, to a file that only the user can read. */
export interface Address {
  pid: number;
  /** A Unix socket or a named pipe. */
  socket: string;
  secret: string;
}

export function addressFile(paths: Paths): string {
  return path.join(paths.run, 'runner.json');
}

/** The last runner's address. A runner that crashed leaves its own behind, so only connecting tells if it runs. */
export function readAddress(paths: Paths): Address | undefined {
  try {
    const fields = parseObject(fs.readFileSync(addressFile(paths), 'utf8'));
    const [pid, socket, secret] = [asNumber(fields?.pid), asString(fields?.socket), asString(fields?.secret)];
    return pid && socket && secret ? { pid, socket, secret } : undefined;
  } catch {
    return undefined;
  }
}
