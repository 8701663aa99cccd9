import { createHash } from 'node:crypto';
import type { Deletion } from './agents';

/** Stands for what a deletion's list promises to keep. The memory is left out, since the user chooses that afterwards. */
export function keptDigest({ kept }: Deletion): string {
  const lines = kept.filter((line) => !line.startsWith('Its memory'));
  return createHash('sha256').update(JSON.stringify(lines)).digest('hex').slice(0, 12);
}
