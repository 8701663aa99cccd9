import { method } from './define';

/** How much of a subscription's allowance is used, as an agent's stream last told. */
export interface PlanLimit {
  /** The Claude config folder. */
  account: string;
  /** `five_hour`, `seven_day`, or another that Claude Code names. */
  window: string;
  /** From 0 to 1. */
  used: number;
  resetsAt: string;
  seenAt: string;
}

export const LIMIT_METHODS = {
  /** Those that have not been reset since they were seen. */
  'limits/list': method('use-agents').returns<PlanLimit[]>(),
  /** Those that are near, each only once until it resets, whoever asks. So a client asks only while it has its user's eye. */
  'limits/take-warnings': method('use-agents').returns<PlanLimit[]>(),
};

export interface LimitEvents {
  'limits/changed': { limits: PlanLimit[] };
}
