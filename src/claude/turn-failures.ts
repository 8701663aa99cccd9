import { asArray, asNumber, asObject, asString, type JsonObject } from '../base/json';
import { oneLine } from '../conversation/safe-text';

/** Why a run failed: a stable code, and a message that says what happened and what to do. */
export interface Failure {
  code: string;
  message: string;
  /** The API would refuse the next message in the same way. */
  isLasting?: boolean;
}

/** A subscription's limit that has been reached. */
export interface UsageLimit {
  resetsAt: number;
  /** False for a limit on one model. */
  forAllModels: boolean;
}

export const BAD_KEY: Failure = {
  code: 'bad-key',
  message:
    'The API refused the key or the login (401). Correct ANTHROPIC_API_KEY or run `claude auth login`, then send the message again.',
  isLasting: true,
};

export const SIGNED_OUT: Failure = {
  code: 'not-signed-in',
  message: 'Claude Code is not signed in. Run `claude auth login` in a terminal, or set ANTHROPIC_API_KEY.',
};

/** Explains a `result` that is an error. `apiError` is how the turn's last `assistant` frame named it. */
export function turnFailure(result: JsonObject, apiError: string | undefined, limit: UsageLimit | undefined): Failure {
  const texts = [result.result, ...asArray(result.errors)].flatMap((text) => asString(text) || []);
  const said = oneLine(texts.join(' '), 600) || 'no reason given';
  const status = asNumber(result.api_error_status);
  const failure = (code: string, message: string): Failure => ({ code, message });
  const lasting = (code: string, message: string): Failure => ({ code, message, isLasting: true });

  if (result.subtype === 'error_max_budget_usd') return failure('budget', said);
  if (result.startup_failure_reason === 'resume_target_not_found' || said.startsWith('No conversation found')) {
    return failure(
      'session-lost',
      `Claude Code cannot resume the conversation (${said}). Clear it to start a new one.`,
    );
  }
  if (limit) {
    const reset = formatTime(limit.resetsAt);
    return failure(
      'usage-limit',
      `The usage limit is reached and resets ${reset}. Send this again; it waits until then.`,
    );
  }
  if (status === 401) return BAD_KEY;
  if (apiError === 'authentication_failed' && !status) {
    return lasting(
      'not-signed-in',
      `Claude Code is not signed in (${said}). Run \`claude auth login\` in a terminal or set ANTHROPIC_API_KEY, then send the message again.`,
    );
  }
  if (status === 429 || apiError === 'rate_limit') {
    return failure(
      'rate-limit',
      `The API's rate limit is reached (${said}). Wait a minute and send the message again.`,
    );
  }
  if (status === 529 || apiError === 'overloaded') {
    return failure(
      'overloaded',
      `The API is overloaded (${said}). Try again in a few minutes, or choose another model.`,
    );
  }
  if (apiError === 'billing_error') return lasting('billing', `${said}. Check the account's billing, then try again.`);
  if (/prompt is too long/i.test(said)) {
    return failure('context-full', `The conversation no longer fits the model (${said}). Compact or clear it.`);
  }
  if (apiError && status && status < 500) {
    const message = `The API refused the request (${said}). Check the agent's model and the message.`;
    return { code: 'api-error', message, isLasting: status === 403 || status === 404 };
  }
  if (apiError)
    return failure('api-error', `The API failed (${said}). Check the connection and send the message again.`);
  return failure(
    'cli-error',
    `Claude Code could not finish (${said}). Send the message again, or run \`hailtree doctor\`.`,
  );
}

/** Reads a `rate_limit_event`. */
export function usageLimitOf(frame: JsonObject): UsageLimit | undefined {
  const { status, resetsAt, rateLimitType, isUsingOverage } = asObject(frame.rate_limit_info) ?? {};
  const time = new Date((asNumber(resetsAt) ?? NaN) * 1000).getTime();
  // With extra usage the plan's limit is reached too, but requests go on.
  if (status !== 'rejected' || isUsingOverage === true || Number.isNaN(time)) return undefined;
  return { resetsAt: time, forAllModels: rateLimitType === 'five_hour' || rateLimitType === 'seven_day' };
}

/** `at 14:30 CET`, or `on Mon 3 Mar at 14:30 CET`. The zone is there for whoever reads it on another machine. */
export function formatTime(time: number): string {
  const date = new Date(time);
  const clock = date.toLocaleTimeString('en-GB', { hour: '2-digit', minute: '2-digit', timeZoneName: 'short' });
  if (date.toDateString() === new Date().toDateString()) return `at ${clock}`;
  return `on ${date.toLocaleDateString('en-GB', { weekday: 'short', day: 'numeric', month: 'short' })} at ${clock}`;
}
