// What a terminal session's transcript tells of a usage limit, and of going on after it.
import { asNumber, asObject, type JsonObject } from '../base/json';

/** When the limit that an `assistant` record reports is lifted, in milliseconds. */
export function limitResetOf(record: JsonObject): number | undefined {
  const seconds = record.apiError === 'usage_limit_reached' && asNumber(asObject(record.quotaLimits)?.resetsAt);
  return seconds ? seconds * 1000 : undefined;
}

/** Whether a notice promises that the CLI goes on by itself or takes that back. Only its words tell. */
export function promisesToContinue(notice: string): boolean | undefined {
  if (/^Automatic continue /.test(notice)) return false;
  return /(?:set to|will) continue automatically/.test(notice) ? true : undefined;
}
