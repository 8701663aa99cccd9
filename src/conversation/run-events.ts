import type { ConversationEvent, RunSummary } from './events';
import { oneLine } from './safe-text';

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

/** A run with only the starts of its texts. */
export function listedRun<Run extends { prompt: string; text: string }>({
  prompt,
  text,
  ...run
}: Run): Omit<Run, 'prompt' | 'text'> & { promptStart: string; textStart: string } {
  return { ...run, promptStart: oneLine(prompt), textStart: oneLine(text) };
}
