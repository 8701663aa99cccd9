import { Scanner } from './scanner';
import type { LiveSession, SessionOptions } from './session';

/** The sessions that are live now, most urgent first. */
export async function listSessions(options: SessionOptions): Promise<LiveSession[]> {
  return (await new Scanner(options).scan()).sessions;
}
