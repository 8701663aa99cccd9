import type { Checked, Method, Result } from '../../api/methods';
import { byUrgency } from '../../sessions/order';
import { byNextTime } from '../agents/schedules';
import type { Mirror } from './mirror';

export type Gather = <T>(pick: (mirror: Mirror) => Iterable<T>) => T[];
type Join<M extends Method> = (own: Result<M>, gather: Gather, params: Checked<M>) => Result<M>;

const rows: Join<'session/list'> = (own, gather) =>
  [...own, ...gather(({ sessions }) => sessions.values())].sort(byUrgency);

const JOINS: { [M in Method]?: Join<M> } = {
  'session/watch': (own, gather) => rows(own, gather, {}),
  'session/list': rows,
  'ask/list': (own, gather) => [...own, ...gather(({ asks }) => asks.values())].sort(byCreation),
  'agent/list': (own, gather) => [...own, ...gather(({ agents }) => agents.values())],
  'reply/list': (own, gather) => [...own, ...gather(({ standing }) => standing.replies)].sort(byCreation),
  'folder/trusted': (own, gather) => [...own, ...gather(({ standing }) => standing.trusted)],
  'schedule/list': (own, gather, { agent }) =>
    agent === undefined ? [...own, ...gather(({ standing }) => standing.schedules)].sort(byNextTime) : own,
  'limits/list': (own, gather) => [
    ...own,
    ...gather(({ standing }) => standing.limits).filter(({ resetsAt }) => Date.parse(resetsAt) > Date.now()),
  ],
};

/** This machine's result, with the other machines' part if it is a list that they add to. */
export function withOthers(method: Method, params: unknown, own: unknown, gather: Gather): unknown {
  const join = JOINS[method] as ((own: unknown, gather: Gather, params: unknown) => unknown) | undefined;
  return join ? join(own, gather, params) : own;
}

function byCreation(a: { createdAt: string }, b: { createdAt: string }): number {
  return Date.parse(a.createdAt) - Date.parse(b.createdAt);
}
