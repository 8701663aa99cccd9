import { createHash } from 'node:crypto';
import type { Deletion } from './agents';

/** Stands for what a deletion's list promises to keep. The memory is left out, since the user chooses that afterwards. */
export function keptDigest({ kept }: Deletion): string {
  const lines = kept.filter((line) => !line.startsWith('Its memory'));
  return createHash('sha256').update(JSON.stringify(lines)).digest('hex').slice(0, 12);
}

/** What a deletion takes and leaves, as plain lines. `isPlan` says that it is still to come. */
export function deletionText({ removed, kept }: Deletion, isPlan = false, bullet = '  '): string {
  const section = (heading: string, lines: string[]): string[] =>
    lines.length > 0 ? [heading, ...lines.map((line) => bullet + line)] : [];
  return [
    ...section(isPlan ? 'This removes:' : 'Removed:', removed),
    ...section(isPlan ? 'It keeps:' : 'Kept:', kept),
  ].join('\n');
}
