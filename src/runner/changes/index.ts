import type { CHANGE_METHODS } from '../../api/changes';
import type { RunnerContext, Service } from '../service';
import type { AgentService } from '../agents';
import type { SessionService } from '../sessions';

export function changeService(
  context: RunnerContext,
  agents: AgentService,
  sessions: SessionService,
): Service<typeof CHANGE_METHODS> {
  return { handlers: {} };
}
