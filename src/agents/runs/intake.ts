import type { Message, RunOrigin } from '../../api/agents';
import { HailtreeError } from '../../base/errors';
import { LIMITS } from '../../conversation/limits';
import type { AgentContext } from '../context';
import { checkOpen } from '../life';
import type { AgentParts } from '../parts';
import { newRun, type RunOptions, type RunRecord } from '../records';
import { checkMessage, removeAttachments, saveAttachments } from './inbox';
import type { Sender } from './queue';
import { checkCanJoin } from './steering';

export interface Arrival {
  message: Omit<Message, 'agent'>;
  origin: RunOrigin;
  sender: Sender;
  /** Those that are not the sender's to choose. */
  imposed: RunOptions;
}

/** Puts a message on disk and in the queue with all its files, or refuses it. */
export async function takeIn(
  { agent, queue, life }: AgentParts,
  { message, origin, sender, imposed }: Arrival,
  { clock }: AgentContext,
): Promise<RunRecord> {
  const {
    prompt,
    attachments = [],
    key = null,
    allowedTools,
    disallowedTools,
    maxBudgetUsd,
    now,
    plan,
    ownCommands,
  } = message;
  if (queue.length >= LIMITS.queuedMessages) {
    const limit = `${agent.name} has ${LIMITS.queuedMessages} queued messages, which is the limit`;
    throw new HailtreeError('queue-full', `${limit}. Wait for some to finish, or stop the agent.`);
  }
  checkMessage(prompt, attachments);
  const options = { allowedTools, disallowedTools, maxBudgetUsd, now, plan, ownCommands, ...imposed };
  if (now) checkCanJoin(options);
  const saved = await saveAttachments(agent.workspace, attachments);
  const run = newRun(agent.name, origin, {
    prompt,
    attachments: saved,
    key,
    options,
    createdAt: clock.now().toISOString(),
  });
  try {
    checkOpen(life, agent.name);
    queue.add(run, sender);
  } catch (error) {
    await removeAttachments(saved);
    throw error;
  }
  return run;
}
