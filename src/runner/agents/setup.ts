import type { SETUP_METHODS } from '../../api/agents';
import type { Service } from '../service';
import type { AgentService } from '.';

export function setupService(agents: AgentService): Service<typeof SETUP_METHODS> {
  return { handlers: {} };
}
