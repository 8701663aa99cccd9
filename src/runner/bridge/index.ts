import type { RunnerContext, Service } from '../service';

export function bridgeService(_context: RunnerContext): Service {
  return { handlers: {}, dispose: () => undefined };
}
