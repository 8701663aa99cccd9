export type SessionState = 'needs-input' | 'working' | 'idle';

/** Why a session needs input. */
export type Reason = 'permission' | 'question' | 'plan' | 'error' | 'dialog' | 'finished';

/** Whether the session's work is held up until a person acts. */
export function isBlocked(reason: Reason | null): boolean {
  return reason === 'permission' || reason === 'question' || reason === 'plan' || reason === 'error';
}
