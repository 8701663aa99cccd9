import type { RunnerApi } from '../../api/methods';
import { counted } from '../../conversation/labels';
import { oneLine } from '../../conversation/safe-text';
import type { SessionOptions } from '../../sessions/session';
import { countUnknowns } from '../../sessions/unknowns';
import { type Finding, ok } from './finding';

const NAMED_KINDS = 8;

/** Counts what Claude Code wrote and Hailtree skipped: in live sessions, and in agents' streams if there is a runner. */
export async function checkFormats(options: SessionOptions, runner?: RunnerApi): Promise<Finding> {
  const { sessions, statuses, records, damaged } = await countUnknowns(options);
  const events = (await runner?.call('agent/diagnostics'))?.unknownEvents ?? {};
  const skipped = [
    ...tally(statuses, 'unknown session state'),
    ...tally(records, 'unknown record'),
    ...tally(events, 'unknown event'),
    ...(damaged > 0 ? [counted(damaged, 'damaged record')] : []),
  ];
  if (skipped.length === 0) return ok('formats', `Nothing unknown in ${counted(sessions, 'live session')}`);
  const message = `Skipped ${skipped.join(', ')}. That is harmless as a rule; if a session looks wrong, update Hailtree.`;
  return { check: 'formats', status: 'note', code: 'unknown-formats', message };
}

/** `5 unknown records (a ×3, b ×2)` */
function tally(counts: Record<string, number>, noun: string): string[] {
  const kinds = Object.entries(counts).sort(([, a], [, b]) => b - a);
  const total = kinds.reduce((sum, [, count]) => sum + count, 0);
  const named = kinds.slice(0, NAMED_KINDS).map(([kind, count]) => `${oneLine(kind, 40)} ×${count}`);
  return total > 0 ? [`${counted(total, noun)} (${named.join(', ')}${kinds.length > NAMED_KINDS ? ', …' : ''})`] : [];
}
