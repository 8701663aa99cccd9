import type { Ask, Settlement } from './asks';

export interface Tokens {
  input: number;
  output: number;
  cacheCreation: number;
  cacheRead: number;
}

export type RunStatus = 'queued' | 'running' | 'completed' | 'stopped' | 'failed' | 'interrupted';

export interface RunSummary {
  runId: string;
  status: RunStatus;
  /** Why it failed and what to do about it. */
  error: string | null;
  tokens: Tokens;
  /** This run's own cost. Null on a subscription, or when the CLI reported none. */
  costUsd: number | null;
  durationMs: number | null;
}

export type NoticeKind = 'retry' | 'compaction' | 'error' | 'interrupt' | 'command' | 'info';

interface InConversation {
  /** Unique within a conversation. An event that repeats an id updates the same entry. */
  id: string;
  /** For a subagent's events: the id of the tool call that started it. */
  parent?: string;
  /** When it was recorded. A stream's events may have no time. */
  at?: string;
}

/** What happens in a conversation, whether it comes from a live stream or from a transcript. */
export type ConversationEvent =
  /** What a person sent. For an agent's run, `id` is the run's id. */
  | (InConversation & { type: 'prompt'; text: string; attachments?: string[] })
  /** A whole block. It replaces the deltas with the same id. */
  | (InConversation & { type: 'text' | 'thinking'; text: string })
  | (InConversation & { type: 'delta'; block: 'text' | 'thinking'; text: string })
  | (InConversation & { type: 'tool-call'; name: string; input: Record<string, unknown> })
  /** `id` is the call's. `background` says that the work goes on, and that another result will follow. */
  | (InConversation & {
      type: 'tool-result';
      output: string;
      isError: boolean;
      background?: boolean;
      subagentId?: string;
    })
  | (InConversation & { type: 'notice'; kind: NoticeKind; text: string })
  | { type: 'ask'; ask: Ask }
  | { type: 'ask-settled'; id: string; settlement: Settlement }
  /** The model in use and how full its context is. Fields that are left out keep their value. */
  | { type: 'context'; model?: string; tokens?: number; window?: number }
  | { type: 'run-end'; run: RunSummary };
