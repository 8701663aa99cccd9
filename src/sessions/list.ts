import { Scanner } from './scanner';
import type { LiveSession, SessionOptions } from './session';

/** The sessions that are live now, most urgent first. */
export async function listSessions(options: SessionOptions): Promise<LiveSession[]> {
  const scanner = new Scanner(options);
  const { sessions, settlesInMs } = await scanner.scan();
  if (settlesInMs === 0) return sessions;
  await new Promise((resolve) => setTimeout(resolve, settlesInMs + 1));
  return (await scanner.scan()).sessions;
}
