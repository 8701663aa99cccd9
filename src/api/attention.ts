export interface AttentionMethods {
  /** When a person last used any editor window. Null while one is in use; the runner's start if there was none. */
  'attention/presence': () => { inactiveSince: string | null };
}

export interface AttentionEvents {
  'attention/presence': { inactiveSince: string | null };
}
