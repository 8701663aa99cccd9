import { forecastOf, type Schedules } from '../../agents/schedules/schedules';
import { may } from '../../api/capabilities';
import type { Schedule, SCHEDULE_METHODS } from '../../api/schedules';
import { HailtreeError } from '../../base/errors';
import { oneLine } from '../../conversation/safe-text';
import type { Service } from '../service';
import type { AgentService } from '.';

export function scheduleService({ fleet, clock }: AgentService): Service<typeof SCHEDULE_METHODS> {
  /** Makes the handler of a method that takes a schedule's id. */
  function byId<T>(act: (schedules: Schedules, id: string) => T): (params: { id: string }) => T {
    return (params) => {
      const typed = params.id.trim().toLowerCase();
      const [found, other] = fleet.schedules().filter(({ id }) => typed && id.startsWith(typed));
      if (found && !other) return act(fleet.get(found.agent).schedules, found.id);
      const start = `"${oneLine(typed, 40)}"`;
      if (found)
        throw new HailtreeError('ambiguous-schedule', `Several schedules' ids start with ${start}. Give more of it.`);
      throw new HailtreeError(
        'schedule-not-found',
        `No schedule's id starts with ${start}. It may have run, or been removed.`,
      );
    };
  }

  return {
    handlers: {
      'schedule/add': ({ agent, ownCommands, ...request }, { surface, env }) => {
        const options = { verbatim: !may(surface, 'send-commands'), ownCommands };
        return fleet.get(agent).schedules.add({ ...request, options }, env);
      },
      'schedule/forecast': ({ agent, ...timing }, { env }) => forecastOf(timing, env, clock.now()),
      'schedule/list': ({ agent }) =>
        (agent === undefined ? fleet.schedules() : fleet.get(agent).schedules.list()).sort(byNextTime),
      'schedule/remove': byId((schedules, id) => schedules.remove(id)),
      'schedule/pause': byId((schedules, id) => schedules.pause(id)),
      'schedule/resume': byId((schedules, id) => schedules.resume(id)),
      'schedule/run': byId((schedules, id) => schedules.runNow(id)),
    },
    isNeeded: () => fleet.hasUpcomingSchedules,
  };
}

export function byNextTime(a: Schedule, b: Schedule): number {
  const [first, second] = [a, b].map(({ nextAt, createdAt }) => nextAt ?? `~${createdAt}`) as [string, string];
  return first < second ? -1 : Number(first > second);
}
