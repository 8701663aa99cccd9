import { abbreviateHome } from '../../base/paths';
import { agentStatus, timeAgo } from '../../client/agent-labels';
import { listRuns } from '../../client/paging';
import { readerOf } from '../../client/stand-in';
import { cacheHitRate, formatCount, formatDuration, formatUsd, totalTokens } from '../../conversation/labels';
import { withRunner } from '../connection';
import { hint } from '../machine';
import { type OutputOptions, print, printJson, printJsonList } from '../output';
import type { Column, Style, TableCell } from '../table';
import { workColumns } from '../work/columns';

export interface LimitOptions extends OutputOptions {
  limit?: number;
}

const STYLES: Record<string, Style> = {
  working: 'green',
  running: 'green',
  waiting: 'red',
  failed: 'red',
  interrupted: 'red',
  held: 'yellow',
  queued: 'yellow',
};

export async function list({ json }: OutputOptions): Promise<void> {
  const agents = await withRunner((runner) => runner.call('agent/list'));
  if (json) return printJson(agents);
  if (agents.length === 0) return print(hint('There is no agent yet. `hailtree agent create NAME` makes one.'));
  const work = workColumns(agents);
  await table(
    [
      { title: 'NAME' },
      { title: 'STATE' },
      ...work.columns,
      { title: 'PERMISSIONS', optional: true },
      { title: 'MODEL', minWidth: 12, optional: true },
      { title: 'LAST RUN', optional: true },
      { title: 'FOLDER', minWidth: 16, keepEnd: true },
    ],
    agents.map((agent) => [
      agent.name,
      { text: agentStatus(agent), style: STYLES[agent.state] },
      ...work.cellsOf(agent),
      agent.permissions,
      agent.model ?? 'default',
      agent.lastRunAt ? timeAgo(agent.lastRunAt) : 'never',
      abbreviateHome(agent.cwd, process.env),
    ]),
  );
}

export async function runs(name: string, { limit, json }: LimitOptions): Promise<void> {
  const all = await withRunner(async (runner) => {
    const listed = await listRuns(readerOf(runner), name, limit || undefined);
    if (json) await printJsonList(listed, ({ runId }) => runner.call('run/get', { runId }));
    return listed;
  });
  if (json) return;
  if (all.length === 0) return print(`${name} has had no run yet.`);
  // On a subscription no run has a cost.
  const hasCost = all.some(({ costUsd }) => costUsd !== null);
  await table(
    [
      { title: 'SENT', align: 'right' },
      { title: 'STATUS' },
      { title: 'TIME', align: 'right', optional: true },
      { title: 'TOKENS', align: 'right' },
      { title: 'CACHED', align: 'right', optional: true },
      ...(hasCost ? [{ title: 'COST', align: 'right' } as const] : []),
      { title: 'FROM', optional: true },
      { title: 'PROMPT', minWidth: 16 },
    ],
    all.map(({ createdAt, status, durationMs, tokens, costUsd, origin, schedule, promptStart }) => {
      const hitRate = cacheHitRate(tokens);
      return [
        timeAgo(createdAt),
        { text: status, style: STYLES[status] },
        durationMs === null ? null : formatDuration(durationMs),
        formatCount(totalTokens(tokens)),
        hitRate === null ? null : `${Math.round(hitRate * 100)}%`,
        ...(hasCost ? [costUsd === null ? null : formatUsd(costUsd)] : []),
        schedule?.isLate ? `${origin}, late` : origin,
        promptStart,
      ];
    }),
  );
  const last = all.at(-1);
  if (last?.error) print(`\nThe last run: ${last.error}`);
}

async function table(columns: Column[], rows: TableCell[][]): Promise<void> {
  (await import('../table')).printTable(columns, rows);
}
