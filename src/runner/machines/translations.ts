// What another machine may say, and how its handles change on the way in and out.
import * as z from 'zod/mini';
import { agentSchema, runSchema } from '../../api/agents';
import { flag, optionalText, text } from '../../api/define';
import { standingSchema } from '../../api/follow';
import type { Events } from '../../api/methods';
import { sessionSchema } from '../../api/sessions';
import { queuedReply, replyOutcome } from '../../api/terminal';
import { askSchema, eventList, settlementSchema } from '../../conversation/event-schema';
import { handle, listOf, rowKey, type Translation } from '../../conversation/handles';
import { idOn, pathOn, THIS_MACHINE } from '../../conversation/machines';

/** All other events are dropped, such as those that would have a window type into a terminal. */
export const NEWS = {
  'session/changed': z.object({ changed: listOf(sessionSchema), gone: z.array(rowKey) }),
  'ask/opened': askSchema,
  'ask/settled': z.object({ ask: askSchema, settlement: settlementSchema }),
  'agent/changed': agentSchema,
  'agent/deleted': z.object({ name: handle }),
  'agent/reset': z.object({ name: handle, wasOpened: flag }),
  'run/changed': runSchema,
  'setup/output': z.object({ agent: handle, text, isFirst: z.boolean() }),
  'reply/concluded': z.intersection(z.object({ reply: queuedReply }), replyOutcome),
  'conversation/events': z.object({ id: text, events: eventList, runId: z.nullish(handle), end: optionalText }),
  'conversation/reset': z.object({ id: text }),
  'follow/standing': z.partial(standingSchema),
} satisfies { [E in keyof Events]?: z.ZodMiniType<Events[E]> };

export type News = { [E in keyof typeof NEWS]: { event: E; payload: Events[E] } }[keyof typeof NEWS];

export function isNews(event: unknown): event is News['event'] {
  return typeof event === 'string' && Object.hasOwn(NEWS, event);
}

/** Surfaces put handles into labels, buttons' ids and lines to paste, so each is made short and plain. */
export function arrivingFrom(machine: string): Translation {
  return {
    machine,
    handle: (id) => idOn(machine, id.slice(0, 40).replace(/[^\w.-]/g, '_')),
    entry: (id) => idOn(machine, id),
    key: (key) => idOn(machine, key.replace(`${THIS_MACHINE}/`, '').slice(0, 70)),
    place: (file) => pathOn(machine, file),
  };
}
