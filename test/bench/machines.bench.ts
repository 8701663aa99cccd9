import { setTimeout as sleep } from 'node:timers/promises';
import { connectToAll, startMachine, untilReachable } from '../support/machine';
import { childrenOf } from '../support/processes';
import { createSandbox } from '../support/sandbox';
import { AT_PERMISSION, record, stageSession } from '../support/staged-session';
import { waitFor } from '../support/wait';
import { NO_ALERTS, openWorkbench } from '../support/workbench';
import { coreShare, median, memoryMb, percentile, report, timed } from './harness';
import { whenShown } from './tree';

const CHANGES = 40;
const MACHINES = 10;
const SESSIONS = 20;
/** Six pulses and four of ssh's own keep-alives. */
const IDLE_MS = 48_000;

export default async function () {
  for (const part of [inTheTree, manyMachines]) {
    const box = await createSandbox();
    await part(box).finally(() => box.dispose());
  }
}

function stage(box, title, cwd = box.folder('project')) {
  return stageSession(box, { cwd, records: [record.prompt(title), record.answer('Done')] });
}

const change = (session, n) => session.register(n % 2 ? { status: 'busy' } : AT_PERMISSION);

/** The two take turns, so that a busy moment falls on both alike. */
async function inTheTree(box) {
  const devbox = await startMachine(box);
  await devbox.add();
  const sessions = { Here: stage(box, 'Here'), There: stage(devbox.box, 'There') };
  const editor = await openWorkbench(box, { settings: NO_ALERTS, stock: true });
  await editor.showViews();
  await editor.unfold('Needs You', false);
  await editor.row('Sessions', 'There').waitFor();
  const times = { Here: [], There: [] };
  for (let n = 0; n < CHANGES; n++) {
    for (const [title, session] of Object.entries(sessions)) {
      await sleep(400);
      const shown = await whenShown(editor, title, n % 2 ? 'working' : 'permission');
      const start = Date.now();
      change(session, n);
      times[title].push((await shown()) - start);
    }
  }
  for (const [name, of] of Object.entries({ median, p95: (values) => percentile(values, 0.95) })) {
    const detail = `${of(times.There)} ms against ${of(times.Here)} ms, ${CHANGES} changes each`;
    report(`a remote change reaches the tree later by, ${name}`, of(times.There) - of(times.Here), 'ms', {
      atMost: 50,
      detail,
    });
  }
}

async function manyMachines(box) {
  const machines = [];
  for (let n = 0; n < MACHINES; n++) {
    const machine = await startMachine(box, `box-${n}`);
    await machine.add();
    machines.push(machine);
  }
  const client = await connectToAll(box);
  await client.call('session/watch');
  // As a window's, whose user is at it.
  await client.call('attention/window', { name: '', focused: true, active: true, pids: [] });
  for (const { name } of machines) await untilReachable(client, name);
  const [first] = machines;
  const bytesDuring = async (work) => {
    const before = first.heard();
    await work();
    return first.heard() - before;
  };
  const empty = await bytesDuring(() => sleep(IDLE_MS));

  const [[session]] = machines.map((machine) =>
    Array.from({ length: SESSIONS }, (_, n) => stage(machine.box, `Task ${n}`)),
  );
  const rows = async () => (await client.call('session/list')).filter(({ title }) => title).length;
  await waitFor('all rows', async () => (await rows()) === MACHINES * SESSIONS);
  await sleep(15_000);
  const runner = box.runnerPid();
  let share;
  const full = await bytesDuring(async () => (share = await coreShare(runner, () => sleep(IDLE_MS))));
  const what = `${MACHINES} machines of ${SESSIONS} sessions`;
  report(`${what} at rest, the runner's share of a core`, share, '%', { atMost: 0.5 });
  const ssh = childrenOf(runner).map((pid) => memoryMb(pid));
  report(`${what}, the runner's memory`, memoryMb(runner), 'MB', {
    atMost: 100,
    detail: `and ${median(ssh).toFixed(1)} MB for each ssh`,
  });
  const perMinute = (bytes) => Math.round((bytes * 60_000) / IDLE_MS);
  report(`traffic at rest, ${SESSIONS} sessions / none`, full / empty, 'x', {
    atMost: 1.25,
    detail: `${perMinute(full)} against ${perMinute(empty)} bytes a minute from one machine`,
  });
  const changed = await bytesDuring(async () => {
    for (let n = 0; n < CHANGES; n++) {
      change(session, n);
      await sleep(200);
    }
  });
  report('traffic for one change of one row', changed / CHANGES, 'bytes');

  first.freeze();
  const noticed = await timed(() => untilReachable(client, first.name, false));
  report('a frozen machine is called unreachable after', noticed / 1000, 's', { atMost: 30 });
}
