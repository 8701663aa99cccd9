import { asNumber, asObject, asString, type JsonObject } from '../base/json';

export interface LimitFigure {
  window: string;
  /** From 0 to 1. */
  used: number;
  resetsAt: number;
  /** Claude Code would warn of it. */
  isWarned: boolean;
}

/** Reads a `rate_limit_event`. At its top it names the window that matters most, and it may lack the list of all. */
export function limitFiguresIn(frame: JsonObject): LimitFigure[] {
  const info = asObject(frame.rate_limit_info) ?? {};
  const windows = { ...asObject(info.unifiedWindows) };
  const foremost = asString(info.rateLimitType);
  if (foremost) windows[foremost] = { ...info, ...asObject(windows[foremost]), status: info.status };
  return Object.entries(windows).flatMap(([window, figure]) => {
    const { utilization, resetsAt: seconds, status } = asObject(figure) ?? {};
    const used = status === 'rejected' ? 1 : asNumber(utilization);
    const resetsAt = new Date((asNumber(seconds) ?? NaN) * 1000).getTime();
    if (used === undefined || Number.isNaN(resetsAt) || !/^\w{1,40}$/.test(window)) return [];
    return { window, used: Math.min(Math.max(used, 0), 1), resetsAt, isWarned: status === 'allowed_warning' };
  });
}
