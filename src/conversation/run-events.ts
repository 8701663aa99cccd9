import type { ConversationEvent, RunSummary } from './events';

interface SentMessage {
  runId: string;
  origin: string;
  prompt: string;
  attachments: string[];
  createdAt: string;
}

/** None for a run that nobody prompted. */
export function promptOf({ runId, origin, prompt, attachments, createdAt }: SentMessage): ConversationEvent[] {
  return origin === 'background' ? [] : [{ type: 'prompt', id: runId, text: prompt, attachments, at: createdAt }];
}

export function runEnd({ runId, status, error, tokens, costUsd, durationMs }: RunSummary): ConversationEvent {
  return { type: 'run-end', run: { runId, status, error, tokens, costUsd, durationMs } };
}
