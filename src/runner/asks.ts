import * as z from 'zod/mini';
import { checked, type RunnerContext, type Service } from './service';

const ANSWER = z.object({
  id: z.string(),
  user: z.optional(z.string()),
  decision: z.enum(['allow', 'always', 'deny']),
  message: z.optional(z.string()),
  choices: z.optional(z.array(z.array(z.string()))),
});

/** Puts the ask board before every surface. */
export function askService(context: RunnerContext): Service {
  const { asks, log } = context;
  asks.onDidOpen((ask) => context.broadcast('ask/opened', ask));
  asks.onDidSettle(({ ask, settlement }) => {
    log.info(`Ask ${ask.id}: ${settlement.outcome}${settlement.by ? ` by ${settlement.by}` : ''}`);
    context.broadcast('ask/settled', { ask, settlement });
  });
  return {
    handlers: {
      'ask/list': () => asks.list(),
      'ask/answer': (params, { surface }) => {
        const { id, user, ...answer } = checked(ANSWER, params);
        asks.answer(id, answer, user ? `${surface}:${user}` : surface);
      },
    },
    busy: () => asks.list().length > 0,
    dispose: () => asks.list().forEach(({ id }) => asks.withdraw(id)),
  };
}
