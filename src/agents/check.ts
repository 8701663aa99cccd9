import type { Environment } from '../base/paths';
import type { AgentContext } from './context';
import { withBareCli } from './process/bare-cli';
import type { AgentRecord } from './records';

/** What would keep the agent's next run from starting. Only the CLI itself knows which settings it accepts. */
export function checkAgent(agent: AgentRecord, env: Environment, context: AgentContext): Promise<string | null> {
  return withBareCli(agent, { env, args: ['--no-session-persistence'] }, context, () => null).catch(
    (error: unknown) => context.explain('Checking an agent', error).message,
  );
}
