import * as z from 'zod/mini';
import { checked, type RunnerContext, type Service } from '../service';
import { HookAsks } from './hook-asks';
import { Replies } from './replies';
import { Windows } from './windows';

const PID = z.int().check(z.positive());
const HOOK_CALL = z.object({
  request: z.record(z.string(), z.unknown()),
  pid: PID,
  configDir: z.string(),
  startedAt: z.number(),
});
const SESSION = z.object({ sessionId: z.string() });
const REPLY = z.extend(SESSION, { text: z.string() });
const FOUND = z.object({ searchId: z.number(), terminalPid: z.nullable(PID) });

/** Lets sessions that run in terminals be answered and replied to from outside. */
export function terminalService(context: RunnerContext): Service {
  const asks = new HookAsks(context);
  const windows = new Windows(context);
  const replies = new Replies(context, windows);
  return {
    handlers: {
      'terminal/ask': (params, peer) => asks.relay(checked(HOOK_CALL, params), peer),
      'terminal/reply': (params, peer) => replies.send(checked(REPLY, params), peer),
      'terminal/end': (params, peer) => replies.end(checked(SESSION, params).sessionId, peer),
      'terminal/found': (params, peer) => windows.found(checked(FOUND, params), peer),
    },
    dispose: async () => {
      asks.dispose();
      await replies.dispose();
    },
  };
}
