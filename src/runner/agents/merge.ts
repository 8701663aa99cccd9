import type { MERGE_METHODS } from '../../api/merge';
import type { RunnerContext, Service } from '../service';
import type { AgentService } from '.';

export function mergeService(context: RunnerContext, agents: AgentService): Service<typeof MERGE_METHODS> {
  return { handlers: {} };
}
