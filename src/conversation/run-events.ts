import type { ConversationEvent, RunSummary } from './events';
import { formatDuration } from './labels';
import { oneLine } from './safe-text';

interface SentMessage {
  runId: string;
  origin: string;
  prompt: string;
  attachments: string[];
  createdAt: string;
}

interface ScheduledRun {
  runId: string;
  startedAt: string | null;
  schedule?: { id: string; dueAt: string; isLate: boolean } | null;
  continues?: string | null;
}

/** None for a run that nobody prompted. */
export function promptOf({ runId, origin, prompt, attachments, createdAt }: SentMessage): ConversationEvent[] {
  return origin === 'background' ? [] : [{ type: 'prompt', id: runId, text: prompt, attachments, at: createdAt }];
}

/** Says that nobody has typed a run's prompt just now, and how late it is. */
export function scheduleNotice({ runId, schedule, startedAt, continues }: ScheduledRun): ConversationEvent[] {
  if (!schedule || continues) return [];
  const delay = formatDuration(Date.parse(startedAt ?? schedule.dueAt) - Date.parse(schedule.dueAt));
  const text = `Sent by the schedule ${schedule.id}${schedule.isLate ? `, ${delay} late` : ''}.`;
  return [{ type: 'notice', id: `${runId}:schedule`, kind: 'info', text }];
}

export function runEnd({
  runId,
  status,
  error,
  tokens,
  costUsd,
  durationMs,
  continuedBy,
}: RunSummary): ConversationEvent {
  return {
    type: 'run-end',
    run: { runId, status, error, tokens, costUsd, durationMs, ...(continuedBy && { continuedBy }) },
  };
}

/** A run with only the starts of its texts. */
export function listedRun<Run extends { prompt: string; text: string }>({
  prompt,
  text,
  ...run
}: Run): Omit<Run, 'prompt' | 'text'> & { promptStart: string; textStart: string } {
  return { ...run, promptStart: oneLine(prompt), textStart: oneLine(text) };
}
