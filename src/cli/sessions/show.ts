import { counted } from '../../conversation/labels';
import { markId } from '../../sessions/marks';
import { printConversation } from '../agents/history';
import type { LimitOptions } from '../agents/list';
import { withRunner } from '../connection';
import { hint } from '../machine';
import { warn } from '../output';

export async function show(target: string, options: LimitOptions): Promise<void> {
  await withRunner(async (runner) => {
    const { agent, transcript, session } = await runner.call('session/find', { target });
    await printConversation(
      runner,
      agent ? { agent } : transcript ? { transcript } : null,
      agent ?? 'The session',
      options,
    );
    // By the row from before the reading, so that an answer that came meanwhile stays unread.
    if (session?.unread && session.since) {
      await runner.call('attention/read', { waits: [{ sessionId: markId(session), since: session.since }] });
    }
    if (session?.queuedReplies && !options.json) {
      warn(hint(`\nQueued: ${counted(session.queuedReplies, 'message')} of yours. \`hailtree replies\` shows them.`));
    }
  });
}
