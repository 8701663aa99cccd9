import { describeSessions } from './describe';
import { Scanner } from './scanner';
import type { LiveSession, SessionOptions } from './session';

/** The sessions that are live now, most urgent first. */
export async function listSessions(options: SessionOptions): Promise<LiveSession[]> {
  const scanner = new Scanner(options);
  let scan = await scanner.scan();
  if (scan.settlesInMs > 0) {
    await new Promise((resolve) => setTimeout(resolve, scan.settlesInMs + 1));
    scan = await scanner.scan();
  }
  return describeSessions(scan.found, scan.marks, options.quietMs);
}
