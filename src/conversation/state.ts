import type { AskKind } from './asks';

export type SessionState = 'needs-input' | 'working' | 'idle';

/** Why a session needs input or, for the last four, why it is idle. */
export type Reason = AskKind | 'error' | 'dialog' | 'finished' | 'limit' | 'suspended' | 'unknown' | 'unreachable';

interface ReasonWords {
  /** What holds the session's work up until a person acts, if anything does. */
  blocks?: 'ask' | 'error';
  /** A codicon. */
  icon: string;
  /** Beside the session's name. */
  status: string;
  /** In a notification, where that differs. It stays on screen, so it tells of the past. */
  news?: string;
  /** Before "since 10:42". */
  waiting: string;
}

export const REASONS: Record<Reason, ReasonWords> = {
  permission: {
    blocks: 'ask',
    icon: 'shield',
    status: 'needs permission',
    news: 'asked for permission',
    waiting: 'Waiting for permission',
  },
  question: {
    blocks: 'ask',
    icon: 'question',
    status: 'has a question',
    news: 'asked a question',
    waiting: 'Waiting for the answer to a question',
  },
  plan: {
    blocks: 'ask',
    icon: 'checklist',
    status: 'has a plan to approve',
    news: 'proposed a plan',
    waiting: 'Waiting for a plan to be approved',
  },
  form: {
    blocks: 'ask',
    icon: 'note',
    status: 'has a form to fill in',
    news: 'sent a form',
    waiting: 'Waiting for a form to be filled in',
  },
  error: { blocks: 'error', icon: 'error', status: 'stopped on an error', waiting: 'Stopped by an error' },
  dialog: { icon: 'window', status: 'shows a dialog', news: 'stopped at a dialog', waiting: 'Waiting at a dialog' },
  finished: { icon: 'pass-filled', status: 'finished', waiting: 'Finished' },
  limit: { icon: 'watch', status: 'at a usage limit', waiting: 'At a usage limit' },
  suspended: { icon: 'debug-pause', status: 'suspended', waiting: 'Suspended, with no change' },
  unknown: { icon: 'eye-closed', status: 'cannot be read', waiting: 'Running' },
  unreachable: { icon: 'debug-disconnect', status: 'unreachable', waiting: 'Not seen' },
};

/** A newer runner may give a reason that this version does not know. It then passes for some dialog. */
export function wordsFor(reason: Reason): ReasonWords {
  return REASONS[reason] ?? REASONS.dialog;
}

/** Whether this reason always holds a session up. A dialog may or may not, so ask a row for its `blocked`. */
export function isBlocked(reason: Reason | null): boolean {
  return reason !== null && wordsFor(reason).blocks !== undefined;
}

export function waitsForAnswer(reason: Reason | null): boolean {
  return reason !== null && wordsFor(reason).blocks === 'ask';
}
