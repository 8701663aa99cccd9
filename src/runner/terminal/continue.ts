import { checkMessage } from '../../agents/runs/inbox';
import { demand } from '../../api/capabilities';
import type { Checked, Result } from '../../api/methods';
import type { AgentService } from '../agents';
import type { Peer } from '../service';
import type { Replies } from './replies';

/**
 * The agent is made before the session is ended, so that a refused name or folder leaves the session running. If the
 * session does not end, the agent goes again, and so does an agreement to its folder that came with it.
 */
export async function continueAsAgent(
  { sessionId, name, trust, prompt, key }: Checked<'terminal/continue'>,
  peer: Peer,
  replies: Replies,
  { handlers, store }: AgentService,
): Promise<Result<'terminal/continue'>> {
  if (trust) demand(peer.surface, 'trust-folders');
  checkMessage(prompt, []);
  const session = await replies.findEndable(sessionId, peer);
  const trustedBefore = store.trustedFolders();
  const agent = await handlers['agent/create']({ name, fromSession: session.sessionId, fork: true, trust }, peer);
  try {
    await replies.end(session.sessionId, peer);
  } catch (error) {
    await handlers['agent/delete']({ name: agent.name }, peer);
    if (!trustedBefore.includes(agent.cwd)) store.distrustFolder(agent.cwd);
    throw error;
  }
  return { agent, run: await handlers['run/send']({ agent: agent.name, prompt, key }, peer) };
}
