import type { ASK_METHODS } from '../api/asks';
import type { RunnerContext, Service } from './service';

/** Puts the ask board before every surface. */
export function askService(context: RunnerContext): Service<typeof ASK_METHODS> {
  const { asks, log } = context;
  asks.onDidOpen((ask) => context.broadcast('ask/opened', ask));
  asks.onDidSettle(({ ask, settlement }) => {
    log.info(`Ask ${ask.id}: ${settlement.outcome}${settlement.by ? ` by ${settlement.by}` : ''}`);
    context.broadcast('ask/settled', { ask, settlement });
  });
  return {
    handlers: {
      'ask/list': () => asks.list(),
      'ask/answer': ({ id, user, ...answer }, { surface }) =>
        asks.answer(id, answer, user ? `${surface}:${user}` : surface),
    },
    busy: () => asks.list().length > 0,
    dispose: () => asks.list().forEach(({ id }) => asks.withdraw(id)),
  };
}
