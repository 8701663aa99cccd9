import type { Agent } from '../../api/agents';
import { figuresLabel, overlapLabel, overlapText } from '../../client/work-labels';
import type { Work } from '../../webview/work-messages';

/** What a header or a card says of an agent's or a session's changes. With none, it says nothing. */
export function workOf(
  source: Pick<Agent, 'changes' | 'overlaps'> | undefined,
  merge?: Work['merge'],
): Work | undefined {
  const { changes, overlaps = [] } = source ?? {};
  if (!changes?.files) return undefined;
  const detail = overlaps.map(overlapText).join('\n');
  const line = overlaps.length > 1 ? `It ${overlapLabel(overlaps)}` : detail;
  return { figures: figuresLabel(changes), overlap: line ? { line, detail } : undefined, merge };
}
