// Schedules that repeat, on an agent that nobody stops or deletes.
import { sendOnce } from '../../src/api/send-once';

const AGENT = 'standing';
const MINUTE_MS = 60_000;

export async function addStandingSchedule(world) {
  if (world.standing.length === 0) await world.editor.call('agent/create', { name: AGENT });
  const prompt = `Standing job ${world.standing.length}`;
  world.standing.push(await sendOnce(world.editor, 'schedule/add', { agent: AGENT, prompt, every: '1m' }));
}

/** Each time that has been due has one run, and the model has not been asked more often. */
export async function auditStanding(world) {
  const now = Date.now();
  const runs = await world.editor.call('run/list', { agent: AGENT });
  world.tally.set('audited runs of repeating schedules', runs.length);
  return world.standing.flatMap(({ prompt, createdAt }) => {
    const own = runs.filter((run) => run.prompt === prompt);
    const minutes = own.map(({ schedule }) => (Date.parse(schedule.dueAt) - Date.parse(createdAt)) / MINUTE_MS);
    const due = Array.from({ length: Math.floor((now - Date.parse(createdAt)) / MINUTE_MS) }, (_, index) => index + 1);
    const asked = world.box.api.requests.filter((request) => request.prompt.trim() === prompt).length;
    if (minutes.join() !== due.join()) return `Wrong: "${prompt}" ran at the minutes [${minutes}] of [${due}]`;
    if (own.some(({ endedAt }) => !endedAt)) return `Stuck: "${prompt}"`;
    return asked > own.length ? `Doubled: "${prompt}" reached the model ${asked} times in ${own.length} runs` : [];
  });
}

export function endStanding(world) {
  return world.editor.call('agent/delete', { name: AGENT });
}
