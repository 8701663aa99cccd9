import type { TERMINAL_METHODS } from '../../api/terminal';
import type { AgentService } from '../agents';
import type { AttentionService } from '../attention';
import type { Windows } from '../attention/windows';
import type { RunnerContext, Service } from '../service';
import type { SessionService } from '../sessions';
import { continueAsAgent } from './continue';
import { HookAsks } from './hook-asks';
import { Replies } from './replies';

interface Others {
  windows: Windows;
  agents: AgentService;
  sessions: SessionService;
  attention: AttentionService;
}

/** Lets sessions that run in terminals be answered and replied to from outside. */
export function terminalService(
  context: RunnerContext,
  { windows, agents, sessions, attention }: Others,
): Service<typeof TERMINAL_METHODS> {
  const asks = new HookAsks(context, attention.presence, sessions.marks);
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
