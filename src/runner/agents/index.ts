import type { RunnerContext, Service } from '../service';

export function agentService(_context: RunnerContext): Service {
  return { handlers: {}, dispose: () => undefined };
}
