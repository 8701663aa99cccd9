import type { Schedule, TypedTiming } from '../../api/schedules';
import { oneLine } from '../../conversation/safe-text';
import { readBarePrompt } from '../agents/message';
import { offerAutostart } from '../autostart/offer';
import { withRunner } from '../connection';
import { hint } from '../machine';
import { type OutputOptions, print, printJson, warn } from '../output';

export interface AddOptions extends OutputOptions, Omit<TypedTiming, 'when'> {}

export async function add(agent: string, typed: string | undefined, { json, ...timing }: AddOptions): Promise<void> {
  const prompt = await readBarePrompt(typed, 'A schedule');
  const { schedule, isFirst } = await withRunner(async (runner) => ({
    schedule: await runner.call('schedule/add', { agent, prompt, ...timing }),
    isFirst: (await runner.call('schedule/list')).length === 1,
  })).catch((error: unknown) => {
    // The shell's history does not have it.
    if (prompt !== typed) warn(`Nothing was scheduled. The prompt was:\n${prompt}\n`);
    throw error;
  });
  if (json) return printJson(schedule);
  print(`Scheduled ${described(schedule)}. It runs ${schedule.next}.`);
  if (isFirst) await offerAutostart();
}

export async function list(agent: string | undefined, { json }: OutputOptions): Promise<void> {
  const schedules = await withRunner((runner) => runner.call('schedule/list', { agent }));
  if (json) return printJson(schedules);
  if (schedules.length === 0) return print(hint('There is no schedule. `hailtree schedule add` makes one.'));
  (await import('../table')).printTable(
    [
      { title: 'ID' },
      { title: 'AGENT' },
      { title: 'WHEN', minWidth: 12 },
      { title: 'NEXT', minWidth: 18 },
      { title: 'PROMPT', minWidth: 12 },
    ],
    schedules.map(({ id, agent, when, next, problem, prompt }) => [
      id,
      agent,
      when,
      { text: next, style: problem ? 'red' : undefined },
      oneLine(prompt),
    ]),
  );
  for (const { problem } of schedules) if (problem) print(`\n${problem}`);
}

export function remove(id: string, options: OutputOptions): Promise<void> {
  return change(
    'schedule/remove',
    id,
    options,
    (each) => `Removed ${described(each)}. Its prompt was:\n${each.prompt}`,
  );
}

export function pause(id: string, options: OutputOptions): Promise<void> {
  return change('schedule/pause', id, options, (each) => `Paused ${described(each)}.`);
}

export function resume(id: string, options: OutputOptions): Promise<void> {
  return change('schedule/resume', id, options, (each) => `Resumed ${described(each)}. It runs ${each.next}.`);
}

export async function run(id: string, { json }: OutputOptions): Promise<void> {
  await withRunner(async (runner) => {
    const queued = await runner.call('schedule/run', { id });
    if (json) return printJson(queued);
    const isLeft = (await runner.call('schedule/list')).some((each) => each.id === queued.schedule?.id);
    print(hint(`Queued${isLeft ? '' : ', in place of its one time'}. \`hailtree wait ${queued.agent}\` waits for it.`));
  });
}

async function change(
  method: `schedule/${'remove' | 'pause' | 'resume'}`,
  id: string,
  { json }: OutputOptions,
  outcome: (schedule: Schedule) => string,
): Promise<void> {
  const schedule = await withRunner((runner) => runner.call(method, { id }));
  if (json) printJson(schedule);
  else print(outcome(schedule));
}

function described({ id, agent, when }: Schedule): string {
  return `${id} for ${agent}, ${when}`;
}
