import type { RunnerApi } from './methods';

/**
 * Ends a terminal session whose conversation `agent` has just forked. The agent comes first so that a refused name or
 * folder leaves the session running, and it is removed again if the session does not end.
 */
export async function endForAgent(runner: RunnerApi, sessionId: string, agent: string): Promise<void> {
  try {
    await runner.call('terminal/end', { sessionId });
  } catch (error) {
    await runner.call('agent/delete', { name: agent });
    throw error;
  }
}
