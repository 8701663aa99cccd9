// Uses agents from three surfaces and on two machines at once while processes and connections are killed,
// then audits what is left.
// The seed fixes the dice. What they hit also depends on the machine's timing, so no two runs are quite alike.
import { waitFor } from '../support/wait';
import { ACTIONS, answerEverything, askOnEverySurface, keepAgents } from './actions';
import { auditAgents, auditCoverage, countAudited } from './audit';
import { FAULTS, FAULTS_THAT_SPARE_THE_RUNNER } from './faults';
import { footprint, MAX_GROWTH, probeMemory } from './footprint';
import { auditLeftovers, auditRemovedHome } from './leftovers';
import { addStandingSchedule, auditStanding, endStanding } from './standing';
import { openWorld } from './world';

const MAX_ACTIONS_AT_ONCE = 4;
const FAULTS_A_SCHEDULE = 15;
const DRAIN_MS = 180_000;
/** Growth shows only in a runner that lives long, so the last part of the faults leaves it alone. */
const SPARED_SHARE = 0.35;

const rounded = (number) => Number(number.toFixed(1));

export async function stress(box, { faults, seed, onFault = (count) => count }) {
  probeMemory(box);
  const world = await openWorld(box, seed);
  const pending = new Set();
  const lastRunnerFrom = Math.ceil(faults * (1 - SPARED_SHARE));
  const warmFrom = Math.ceil((lastRunnerFrom * 3 + faults) / 4);
  let warm;

  await keepAgents(world);
  await askOnEverySurface(world);
  for (let count = 1; count <= faults; count++) {
    await keepAgents(world);
    if (count % FAULTS_A_SCHEDULE === 1) await addStandingSchedule(world);
    for (let actions = world.between(2, 6); actions > 0; actions--) {
      while (pending.size >= MAX_ACTIONS_AT_ONCE) await Promise.race(pending);
      const action = world.perform(ACTIONS).finally(() => pending.delete(action));
      pending.add(action);
      await world.letHappen(world.between(0, 6));
    }
    await world.perform(count <= lastRunnerFrom ? FAULTS : FAULTS_THAT_SPARE_THE_RUNNER);
    await world.heal();
    if (count === warmFrom) warm = await footprint(box);
    onFault(count);
  }

  await Promise.all(pending);
  await waitFor('every message to be dealt with', () => settled(world), DRAIN_MS).catch((error) => {
    world.problems.push(...(error.cause?.problems ?? [error.message]));
  });
  const end = await footprint(box);
  const memory = Object.keys(end).map((unit) => `${rounded(warm[unit])} to ${rounded(end[unit])} ${unit}`);
  for (const [unit, limit] of Object.entries(MAX_GROWTH)) {
    if (end[unit] - warm[unit] > limit) world.problems.push(`The runner grew by more than ${limit} ${unit}.`);
  }
  await endStanding(world);
  for (const name of world.agents.keys()) countAudited(world, name, await world.runsOf(name));
  world.problems.push(...auditCoverage(world), ...(await auditLeftovers(world)), ...(await auditRemovedHome(world)));
  return { tally: world.tally, memory: memory.join(', '), problems: world.problems };
}

/** Passes once the audit finds nothing. What it still finds when the time is up is the verdict. */
async function settled(world) {
  await world.heal();
  await answerEverything(world);
  const problems = [...(await auditAgents(world)), ...(await auditStanding(world))];
  if (problems.length > 0) throw Object.assign(new Error('Not yet.'), { problems });
  return true;
}
