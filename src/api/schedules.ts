import * as z from 'zod/mini';
import { handle } from '../conversation/handles';
import { runSchema } from './agents';
import { count, flag, method, optionalText, text, textOrNull, time, timeOrNull } from './define';

/** When a schedule is due, as a person types it. Exactly one is given, or it fails with `bad-schedule`. */
const timing = {
  /** Five fields, as in crontab(5), or a name such as `@daily`. */
  cron: optionalText,
  /** `90m`, `1h 30m`, `2 days` */
  every: optionalText,
  /** Once: `in 10m`, `14:30`, `tomorrow 9am`, `friday 17:00`, `2027-01-31 08:00`, or ISO 8601 with an offset. */
  at: optionalText,
  /** Any of the three, for a surface with one box. An interval starts with `every`. */
  when: optionalText,
};

const identified = { id: handle };

export type TypedTiming = z.infer<z.ZodMiniObject<typeof timing>>;

/** A timing in words. */
const forecast = z.object({
  /** `at 09:00, Monday through Friday`, `every 2 hours`, `once` */
  when: text,
  /** Null while it is paused. It is in the past for one that is about to run. */
  nextAt: timeOrNull,
  /** `tomorrow at 09:00 (in 14 hours)`, or `paused` */
  next: text,
});

export const scheduleSchema = z.object({
  id: handle,
  agent: handle,
  prompt: text,
  ...forecast.shape,
  paused: z.boolean(),
  /** How many of its last runs have failed in a row. */
  failures: count,
  /** Why it has paused itself, until it is resumed. */
  problem: textOrNull,
  createdAt: time,
});

export type Forecast = z.infer<typeof forecast>;
export type Schedule = z.infer<typeof scheduleSchema>;

export const SCHEDULE_METHODS = {
  /** Its runs get this client's environment. It fails with `bad-schedule` or `too-many-schedules`. */
  'schedule/add': method('use-agents', {
    agent: handle,
    prompt: text,
    ...timing,
    /** As in a message. */
    ownCommands: flag,
    /** One that repeats an earlier one's key is not made again, nor run again if it was for once. */
    key: optionalText,
  }).answers(scheduleSchema),
  /** What a timing would come to, by the clock of the agent's machine. It makes nothing. */
  'schedule/forecast': method('use-agents', { ...timing, agent: z.optional(handle) }).answers(forecast),
  /** The next one first. */
  'schedule/list': method('use-agents', { agent: z.optional(handle) }).answers(z.array(scheduleSchema)),
  /** Here and below, `id` may be an unambiguous start. Its run that is still queued is withdrawn. */
  'schedule/remove': method('use-agents', identified).answers(scheduleSchema),
  'schedule/pause': method('use-agents', identified).answers(scheduleSchema),
  /** What was due meanwhile is left out, except for one that runs only once. */
  'schedule/resume': method('use-agents', identified).answers(scheduleSchema),
  /** An extra run, also while it is paused, unless one is queued already. One that runs only once is used up by it. */
  'schedule/run': method('use-agents', identified).answers(runSchema),
};

export interface ScheduleEvents {
  /** One of the agent's schedules was made, changed or removed, or has a new next time. */
  'schedule/changed': { agent: string };
}
