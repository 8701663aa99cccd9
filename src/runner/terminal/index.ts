import type { TERMINAL_METHODS } from '../../api/terminal';
import type { AgentService } from '../agents';
import type { AttentionService } from '../attention';
import type { Windows } from '../attention/windows';
import type { RestoreService } from '../restore';
import type { RunnerContext, Service } from '../service';
import type { SessionService } from '../sessions';
import { continueAsAgent } from './continue';
import { Courier } from './courier';
import { HookAsks } from './hook-asks';
import { Replies } from './replies';
import { ReplyQueue } from './reply-queue';

interface Others {
  windows: Windows;
  agents: AgentService;
  sessions: SessionService;
  attention: AttentionService;
  restore: RestoreService;
}

/** Lets sessions that run in terminals be answered and replied to from outside. */
export function terminalService(
  context: RunnerContext,
  { windows, agents, sessions, attention, restore }: Others,
): Service<typeof TERMINAL_METHODS> {
  const asks = new HookAsks(context, attention.presence, sessions.marks);
  const queue = new ReplyQueue(context, sessions, (session, reply) => replies.deliver(session, reply));
  const replies: Replies = new Replies(context, new Courier(windows, attention.terminals), queue, restore.marks);
  return {
    handlers: {
      'terminal/ask': (call, peer) => asks.relay(call, peer),
      'terminal/reply': (reply, peer) => replies.send(reply, peer),
      'reply/list': () => queue.list(),
      'reply/withdraw': ({ id }) => queue.withdraw(id),
      'terminal/end': ({ sessionId }, peer) => replies.end(sessionId, peer),
      'terminal/continue': (request, peer) => continueAsAgent(request, peer, replies, agents),
    },
    start: () => queue.start(),
    isNeeded: () => !queue.isEmpty,
    dispose: async () => {
      asks.dispose();
      await queue.dispose();
      await replies.dispose();
    },
  };
}
