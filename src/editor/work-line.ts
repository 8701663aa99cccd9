// What a session or an agent has changed. It is a row of its own below theirs, since a side bar has no room beside a title.
import { figuresLabel, overlapLabel, overlapText } from '../client/work-labels';
import { counted } from '../conversation/labels';
import type { Session } from '../sessions/session';

export type Work = Pick<Session, 'changes' | 'overlaps'>;

export interface WorkLine {
  label: string;
  description: string;
  icon: string;
  color: 'warning' | undefined;
}

export function workLine({ changes, overlaps = [] }: Work): WorkLine | undefined {
  const hasChanges = changes && changes.files > 0;
  const label = [hasChanges && figuresLabel(changes), overlapLabel(overlaps)].filter(Boolean).join(' · ');
  if (!label) return undefined;
  // After an overlap, a number of files would be taken for that of the overlap.
  if (overlaps.length > 0) return { label, description: '', icon: 'warning', color: 'warning' };
  const description = changes && changes.added + changes.removed > 0 ? counted(changes.files, 'file') : '';
  return { label, description, icon: 'diff-multiple', color: undefined };
}

/**
 * VS Code leaves a row folded when it gets its first child, but not a row that it takes for a new one. A menu that is open
 * at that moment loses its row, so its command asks which one is meant.
 */
export function idWith(id: string, firstChild: object | undefined): string {
  return firstChild ? `${id} with work` : id;
}

/** For a tooltip. The values are untrusted text. */
export function workFacts({ changes, overlaps = [] }: Work): [name: string, value: string][] {
  const line = workLine({ changes });
  const facts = overlaps.map((overlap): [string, string] => ['Overlap', overlapText(overlap)]);
  return line ? [['Changes', [line.description, line.label].filter(Boolean).join(', ')], ...facts] : facts;
}
