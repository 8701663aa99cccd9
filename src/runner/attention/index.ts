import type { RunnerContext, Service } from '../service';

export function attentionService(_context: RunnerContext): Service {
  return { handlers: {}, dispose: () => undefined };
}
