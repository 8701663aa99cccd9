import type { ListedRun } from '../../api/agents';
import { listRuns } from '../../client/paging';
import { LIMITS } from '../../conversation/limits';
import type { Bridge } from '../bridge';
import { hasPausedSchedule } from '../schedules/posts';

/** How many turns from other surfaces, and how many of schedules, are posted after the bridge was off. */
const OTHER_TURNS = 10;
const SCHEDULED_TURNS = 50;

/** The runs that an agent's channel lacks: those to post, and a line about the rest if there are more. */
export async function backlogOf(
  bridge: Bridge,
  agent: string,
  isShown: (run: ListedRun) => boolean,
): Promise<{ runs: ListedRun[]; note?: string }> {
  const runs = await missingRuns(bridge, agent, isShown);
  const isNeeded = (run: ListedRun): boolean =>
    !run.endedAt ||
    run.origin === 'discord' ||
    Boolean(run.sent?.length) ||
    hasPausedSchedule(run) ||
    Boolean(bridge.records.get('run', run.runId));
  const posted = new Set([
    ...turnsOf(runs.filter(isNeeded)),
    ...turnsOf(runs.filter((run) => !isNeeded(run) && isScheduled(run))).slice(-SCHEDULED_TURNS),
  ]);
  const others = turnsOf(runs.filter((run) => !isScheduled(run))).filter((turn) => !posted.has(turn));
  for (const turn of others.slice(-OTHER_TURNS)) posted.add(turn);

  const skipped = runs.filter((run) => !posted.has(turnOf(run)));
  return { runs: runs.filter((run) => posted.has(turnOf(run))), note: skippedNote(skipped) };
}

/** Looks back until it meets a run that the channel has, since a schedule can make any number of them. */
async function missingRuns(
  { runner }: Bridge,
  agent: string,
  isShown: (run: ListedRun) => boolean,
): Promise<ListedRun[]> {
  for (let limit = LIMITS.queuedMessages * 2; ; limit *= 4) {
    const runs = await listRuns(runner, agent, limit);
    const [oldest] = runs;
    if (!oldest || runs.length < limit || isShown(oldest)) return runs.filter((run) => !isShown(run));
  }
}

function skippedNote(skipped: ListedRun[]): string | undefined {
  if (skipped.length === 0) return undefined;
  const scheduled = skipped.filter(isScheduled).length;
  const share = scheduled > 0 ? `, ${scheduled} of them scheduled` : '';
  return `-# ${skipped.length} more from the time when the bridge was off${share}: see /agent-history.`;
}

function isScheduled({ origin }: ListedRun): boolean {
  return origin === 'schedule';
}

/** The runs of one turn are shown or skipped together, since only the first has the answer. */
function turnOf({ joined, runId }: ListedRun): string {
  return joined ?? runId;
}

function turnsOf(runs: ListedRun[]): string[] {
  return [...new Set(runs.map(turnOf))];
}
