import type { RunnerContext, Service } from '../service';

export function terminalService(_context: RunnerContext): Service {
  return { handlers: {}, dispose: () => undefined };
}
