import { readRegistryEntry, registeredPids } from '../claude/registry';
import { Scanner } from './scanner';
import type { SessionOptions } from './session';

/** What the explorer met in live sessions and skipped. Much of it means that Claude Code is newer than Hailtree. */
export interface Unknowns {
  /** How many live sessions were looked at. */
  sessions: number;
  /** How often each unknown registry status occurs. */
  statuses: Record<string, number>;
  /** How often each unknown record type occurs at the ends of the transcripts. */
  records: Record<string, number>;
  /** Transcript lines and registry entries that are not JSON. */
  damaged: number;
}

export async function countUnknowns(options: SessionOptions): Promise<Unknowns> {
  const holders = (await new Scanner(options).scan()).found.map(({ holder }) => holder);
  const tails = holders.flatMap(({ transcript }) => transcript?.tail ?? []);
  const entries = await Promise.all(
    options.configDirs.flatMap((folder) => registeredPids(folder).map((pid) => readRegistryEntry(folder, pid))),
  );
  return {
    sessions: holders.length,
    statuses: sum(holders.flatMap(({ entry }) => (entry?.unknownStatus ? [[entry.unknownStatus, 1] as const] : []))),
    records: sum(tails.flatMap((tail) => [...tail.unknownTypes])),
    damaged: tails.reduce((count, tail) => count + tail.damagedLines, entries.filter((entry) => !entry).length),
  };
}

function sum(counts: (readonly [string, number])[]): Record<string, number> {
  const totals = new Map<string, number>();
  for (const [name, count] of counts) totals.set(name, (totals.get(name) ?? 0) + count);
  return Object.fromEntries(totals);
}
