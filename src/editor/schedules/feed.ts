import * as vscode from 'vscode';
import type { Schedule } from '../../api/schedules';
import { Cell } from '../../base/cell';
import { coalesce } from '../../base/coalesce';
import { machineOf } from '../../conversation/machines';
import type { Host } from '../host';
import { offerAutostart } from '../setup/autostart-offer';

/** A schedule tells in words how far off its next time is. */
const TICK_MS = 60_000;

/** All schedules, for as long as a runner has told of them. */
export function followSchedules(host: Host): Cell<Schedule[]> {
  const { runner } = host;
  const schedules = new Cell<Schedule[]>([]);
  let hasHadAny: boolean | undefined;
  const read = coalesce(async () => {
    if (!runner.current?.announces('schedule/list')) return;
    schedules.set(await runner.current.call('schedule/list'));
    // Also for one that an agent has made.
    const hasAny = schedules.value.some(({ agent }) => !machineOf(agent));
    const isFirst = hasHadAny === false && hasAny;
    if (isFirst && vscode.window.state.focused) host.background('Offering autostart', offerAutostart(host));
    hasHadAny ||= hasAny;
  });
  const update = (): void => host.background('Listing the schedules', read());
  runner.onDidConnect(update);
  runner.on('schedule/changed', update);
  runner.on('agent/deleted', update);
  const ticker = setInterval(() => schedules.value.length > 0 && update(), TICK_MS);
  host.own({ dispose: () => clearInterval(ticker) });
  return schedules;
}
