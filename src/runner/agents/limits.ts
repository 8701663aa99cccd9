import type { LIMIT_METHODS } from '../../api/limits';
import type { Service } from '../service';
import type { AgentService } from '.';

export function limitService({ store, clock }: AgentService): Service<typeof LIMIT_METHODS> {
  return {
    handlers: {
      'limits/list': () => store.limits.list(clock.now()),
      'limits/take-warnings': () => store.limits.takeWarnings(clock.now()),
    },
  };
}
