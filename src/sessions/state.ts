import { mayShowForm, type RegistryEntry, waitOf } from '../claude/registry';
import type { Tail } from '../claude/tail';
import type { Step, ToolCall } from '../claude/tail-notes';
import type { Reason, SessionState } from '../conversation/state';
import type { HeldAsk } from './marks';
import type { Unreadable } from './unreadable';

export const DEFAULT_QUIET_MS = 10 * 60_000;

/** The CLI writes its status at once, and its transcript some 100 ms later. */
const FLUSH_MS = 170;
/** Between two chained turns the status is `idle` for some 20 ms. */
const BLIP_MS = 40;
/** A status may be newer than the scan that reads it. One from further in the future means that the clock was set. */
const MAX_SCAN_MS = 1000;
/** The CLI goes on a minute or two after a usage limit is lifted. */
const CONTINUE_WITHIN_MS = 10 * 60_000;

export interface Evidence {
  /** When the process started. */
  startedAt: number;
  entry?: RegistryEntry;
  tail?: Pick<Tail, 'step' | 'at' | 'limitedUntil'>;
  /** The calls that have no result yet, in the order in which they ask for permission. */
  openCalls: ToolCall[];
  held?: HeldAsk;
  unreadable?: Unreadable;
  isSuspended?: boolean;
  /** It leads a team, and it and all its members wait. */
  isTeamAtRest?: boolean;
}

export interface Verdict {
  state: SessionState;
  reason: Reason | null;
  since?: number;
  /** The call that is running or waits for an answer. */
  call?: ToolCall;
  /** The turn has ended with an answer that the user did not already have on screen when they resumed the session. */
  isNews?: boolean;
  /** Its dialog is not one that the user opened, and holds its work up. */
  isHeldUp?: boolean;
  limitedUntil?: number;
}

/** The table in docs/sessions.md: the state comes from the registry where it has one, the detail from the transcript. */
export function decideState(evidence: Evidence, now: number, quietMs: number): Verdict {
  const verdict = stateIfRunning(evidence, now, quietMs);
  if (!evidence.isSuspended) return verdict;
  // Its entry stays as it was, but it neither works nor takes an answer.
  return { state: 'idle', reason: 'suspended', since: verdict.since, isNews: verdict.isNews };
}

function stateIfRunning(evidence: Evidence, now: number, quietMs: number): Verdict {
  const { entry, tail, openCalls, held, unreadable, isTeamAtRest } = evidence;
  const [firstCall] = openCalls;
  const askingCall = openCalls.find(asksByItself);

  if (held) {
    const { kind, label, since } = held;
    return { state: 'needs-input', reason: kind, since, call: { id: '', askKind: kind, label } };
  }
  if (unreadable) return unreadableState(unreadable);
  if (entry?.status === 'busy' && !isTeamAtRest) {
    return { state: 'working', reason: null, since: entry.statusUpdatedAt ?? tail?.at, call: firstCall };
  }
  if (entry?.status === 'waiting') {
    return { state: 'needs-input', since: entry.statusUpdatedAt ?? tail?.at, ...waitState(entry, openCalls) };
  }

  const since = tail?.at;
  const isQuiet = now - lastActivity(evidence) >= quietMs;
  if (!entry?.status) {
    if (askingCall) return { state: 'needs-input', reason: askingCall.askKind, since, call: askingCall };
    if (isMidTurn(tail?.step)) {
      // It may as well sit at a permission prompt, which leaves no record, so the call stays in view.
      return { state: isQuiet ? 'idle' : 'working', reason: null, since, call: firstCall };
    }
  }
  // The promise to go on ends with the process that made it.
  if (tail?.limitedUntil && !isResumed(evidence)) return limitState(tail.limitedUntil, since, now);
  if (tail?.step === 'error') return { state: 'needs-input', reason: 'error', since };
  if (tail?.step !== 'answer') return { state: 'idle', reason: null, since };
  const isNews = !isResumed(evidence);
  return isQuiet
    ? { state: 'idle', reason: null, since, isNews }
    : { state: 'needs-input', reason: 'finished', since, isNews };
}

function waitState(entry: RegistryEntry, openCalls: ToolCall[]): Pick<Verdict, 'reason' | 'call' | 'isHeldUp'> {
  const wait = waitOf(entry);
  const [firstCall] = openCalls;
  if (wait === 'permission') return { reason: firstCall?.askKind ?? 'permission', call: firstCall };
  const askingCall = openCalls.find(asksByItself);
  if (askingCall) return { reason: askingCall.askKind, call: askingCall };
  const formCall = wait === 'input' ? openCalls.find(mayShowForm) : undefined;
  if (formCall) return { reason: 'form', call: formCall };
  return { reason: 'dialog', call: firstCall, isHeldUp: wait !== 'own-dialog' };
}

/** A question or a plan waits for a person whatever the permissions. */
function asksByItself({ askKind }: ToolCall): boolean {
  return askKind !== 'permission';
}

function unreadableState({ screen, since }: Unreadable): Verdict {
  return screen && screen.kind !== 'prompt'
    ? { state: 'needs-input', reason: 'dialog', since, isHeldUp: screen.kind === 'dialog' }
    : { state: 'idle', reason: 'unknown', since };
}

function limitState(limitedUntil: number, since: number | undefined, now: number): Verdict {
  const overdueAt = Math.max(limitedUntil, since ?? 0) + CONTINUE_WITHIN_MS;
  // Its wait for a person begins only then, and is news then.
  if (now >= overdueAt) return { state: 'needs-input', reason: 'error', since: overdueAt };
  return { state: 'idle', reason: 'limit', since, limitedUntil };
}

/**
 * For how much longer the evidence should not be believed. Without this, a question would first pass for a dialog, and
 * a turn that has finished for one that was interrupted.
 */
export function unsettledMs({ entry, tail, openCalls }: Evidence, now: number): number {
  const age = now - (entry?.statusUpdatedAt ?? 0);
  if (!entry?.status || entry.status === 'busy' || age < -MAX_SCAN_MS) return 0;
  const isTranscriptBehind =
    entry.status === 'waiting'
      ? openCalls.length === 0 && waitOf(entry) !== 'own-dialog'
      : isMidTurn(tail?.step) || (entry.promptedAt ?? 0) > (tail?.at ?? 0);
  const doubtMs = isTranscriptBehind ? FLUSH_MS : entry.status === 'waiting' ? 0 : BLIP_MS;
  return Math.max(0, doubtMs - Math.max(0, age));
}

export function isMidTurn(step: Step | undefined): boolean {
  return step === 'prompt' || step === 'tool-call' || step === 'tool-result' || step === 'mid-turn';
}

function lastActivity(evidence: Evidence): number {
  // Resuming a session writes the registry, but does not make an old answer new.
  return Math.max(evidence.tail?.at ?? 0, isResumed(evidence) ? 0 : (evidence.entry?.statusUpdatedAt ?? 0));
}

/** Whether all of the conversation happened before this process took it up. */
function isResumed({ entry, tail, startedAt }: Evidence): boolean {
  return tail?.at !== undefined && tail.at < (entry?.sessionSince ?? entry?.startedAt ?? startedAt);
}
