import type { RunnerApi } from './methods';

/**
 * Ends a terminal session whose conversation `agent` has just forked. The agent comes first so that a refused name or
 * folder leaves the session running. If the session does not end, the agent is removed again, and so is the agreement
 * to its folder unless that is among `trustedBefore`.
 */
export async function endForAgent(
  runner: RunnerApi,
  sessionId: string,
  agent: string,
  trustedBefore?: string[],
): Promise<void> {
  try {
    await runner.call('terminal/end', { sessionId });
  } catch (error) {
    const { cwd: folder } = await runner.call('agent/get', { name: agent });
    await runner.call('agent/delete', { name: agent });
    const isNew = trustedBefore?.includes(folder) === false && (await runner.call('folder/trusted')).includes(folder);
    if (isNew) await runner.call('folder/distrust', { folder });
    throw error;
  }
}
