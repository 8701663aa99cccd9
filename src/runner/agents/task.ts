import type { TASK_METHODS } from '../../api/agents';
import type { Service } from '../service';
import type { AgentService } from '.';

export function taskService(agents: AgentService): Service<typeof TASK_METHODS> {
  return { handlers: {} };
}
