import fs from 'node:fs';
import path from 'node:path';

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
      // Only its own folder, or a line would bring back a home that was removed.
      if (!fs.existsSync(path.dirname(file))) fs.mkdirSync(path.dirname(file), { mode: 0o700 });
      if ((fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0) >= maxBytes) fs.renameSync(file, `${file}.1`);
      fs.appendFileSync(file, `${new Date().toISOString()} ${level} ${message}\n`, { mode: 0o600 });
    } catch {
      // A full disk must not take down the work that is being logged.
    }
  };
  return { info: writer('info'), warn: writer('warn'), error: writer('error') };
}
