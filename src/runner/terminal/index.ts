import type { TERMINAL_METHODS } from '../../api/terminal';
import type { AgentService } from '../agents';
import type { Windows } from '../attention/windows';
import type { RunnerContext, Service } from '../service';
import { continueAsAgent } from './continue';
import { HookAsks } from './hook-asks';
import { Replies } from './replies';

/** Lets sessions that run in terminals be answered and replied to from outside. */
export function terminalService(
  context: RunnerContext,
  windows: Windows,
  agents: AgentService,
): Service<typeof TERMINAL_METHODS> {
  const asks = new HookAsks(context);
  const replies = new Replies(context, windows);
  return {
    handlers: {
      'terminal/ask': (call, peer) => asks.relay(call, peer),
      'terminal/reply': (reply, peer) => replies.send(reply, peer),
      'terminal/end': ({ sessionId }, peer) => replies.end(sessionId, peer),
      'terminal/continue': (request, peer) => continueAsAgent(request, peer, replies, agents),
    },
    dispose: async () => {
      asks.dispose();
      await replies.dispose();
    },
  };
}
