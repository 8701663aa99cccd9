// What one runner asks of another that it follows. Calls go one way only, and surfaces make none of these.
import * as z from 'zod/mini';
import { askSchema } from '../conversation/event-schema';
import { listOf, place } from '../conversation/handles';
import { agentSchema } from './agents';
import { count, method, text, time } from './define';
import { planLimit } from './limits';
import { scheduleSchema } from './schedules';
import { sessionSchema } from './sessions';
import { queuedReply } from './terminal';

/** What is short and changes seldom, and so is sent whole whenever it has. */
export const standingSchema = z.object({
  schedules: listOf(scheduleSchema),
  replies: listOf(queuedReply),
  limits: listOf(planLimit),
  trusted: z.array(place),
  hasHook: z.boolean(),
  /** It has a Discord bridge of its own that announces its sessions. */
  hasBridge: z.boolean(),
});

const picture = z.object({
  /** Made anew by each runner. */
  runnerId: text,
  version: text.check(z.regex(/^[\w.+-]{1,40}$/)),
  now: time,
  sessions: listOf(sessionSchema),
  asks: listOf(askSchema),
  agents: listOf(agentSchema),
  standing: standingSchema,
});

/** How long nobody has used a machine's own windows and terminals. Null while somebody does. */
const presence = { idleMs: z.nullable(count) };

export type Standing = z.infer<typeof standingSchema>;
/** How often two linked machines tell each other of the user. It is their sign of life too. */
export const PULSE_MS = 8000;

export type Picture = z.infer<typeof picture>;

export const FOLLOW_METHODS = {
  /** All that a follower shows. What changes after it comes as events. */
  'follow/start': method('follow-machine').answers(picture),
  /** A sign of life, in which each end tells the other whether the user is there. */
  'follow/pulse': method('follow-machine', presence).answers(z.object(presence)),
  /** A call by one of the follower's own clients, which may do here what its surface may. */
  'guest/call': method('follow-machine', {
    guest: count,
    surface: text,
    method: text,
    params: z.unknown(),
  }).returns<unknown>(),
  'guest/leave': method('follow-machine', { guest: count }).answers(),
};

export interface FollowEvents {
  /** From `hailtree link` itself, once it has a runner. */
  'follow/ready': Record<never, never>;
  'follow/standing': Partial<Standing>;
}
