import fs from 'node:fs';
import path from 'node:path';
import { makePrivateFolder } from './files';

/** Log lines say what happened. They never hold prompts, model output or secrets. */
export interface Log {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

const MAX_LOG_BYTES = 1_000_000;

/** Appends to `file`. At the size cap it becomes `<file>.1`, so a log never takes more than twice the cap. */
export function fileLog(file: string, maxBytes = MAX_LOG_BYTES): Log {
  const writer = (level: string) => (message: string) => {
    try {
      const size = fs.statSync(file, { throwIfNoEntry: false })?.size;
      if (size === undefined) makePrivateFolder(path.dirname(file));
      else if (size >= maxBytes) fs.renameSync(file, `${file}.1`);
      fs.appendFileSync(file, `${new Date().toISOString()} ${level} ${message}\n`, { mode: 0o600 });
    } catch {
      // A full disk must not take down the work that is being logged.
    }
  };
  return { info: writer('info'), warn: writer('warn'), error: writer('error') };
}
