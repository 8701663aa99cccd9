import { diffArrays } from 'diff';
import { textAt, type ToolUse } from './tools';

/** What a call of one of the editing tools does to a file. */
export interface Edit {
  file: string;
  /** Whether `after` is the whole file, whatever it held before. */
  replacesFile: boolean;
  changes: { before: string; after: string; everywhere: boolean }[];
}

export interface DiffLine {
  /** `@` marks a heading. */
  sign: '+' | '-' | ' ' | '@';
  text: string;
}

/** Finding the shortest diff is quadratic. Past this many differences, all is shown as removed and added. */
const MAX_EDIT_LENGTH = 400;

/** Undefined for other tools, and for input that is not in the shape that the tool takes. */
export function editOf({ input, detail }: ToolUse): Edit | undefined {
  const [file] = detail.files;
  if (detail.kind !== 'edit' || !detail.changes || file === undefined) return undefined;
  const changes = detail.changes.map(({ before, after, everywhere }) => ({
    before: textAt(input, before) ?? '',
    after: textAt(input, after) ?? '',
    everywhere,
  }));
  return { file, replacesFile: detail.changes.some(({ before }) => !before), changes };
}

/** Every line of an edit's input, with none left out. */
export function diffOf({ changes }: Edit): DiffLine[] {
  return changes.flatMap(({ before, after, everywhere }, index): DiffLine[] => {
    const heading = [changes.length > 1 && `change ${index + 1}`, everywhere && 'every occurrence'].filter(Boolean);
    const lines = diffTexts(before, after);
    return heading.length > 0 ? [{ sign: '@', text: heading.join(', ') }, ...lines] : lines;
  });
}

/** `+added`, `-removed`, ` kept` and `@@ heading @@` */
export function diffLineText({ sign, text }: DiffLine): string {
  return sign === '@' ? `@@ ${text} @@` : sign + text;
}

/**
 * The file before and after an edit, worked out from what it holds now. If the edit no longer fits that in exactly one
 * way, the two sides are only the edit's own text.
 */
export function editSides(
  { changes, replacesFile }: Edit,
  current: string | undefined,
  applied: boolean,
): { before: string; after: string; isExcerpt: boolean } {
  const side = (name: 'before' | 'after'): string => changes.map((change) => change[name]).join('\n…\n');
  if (replacesFile) return { before: applied ? '' : (current ?? ''), after: side('after'), isExcerpt: false };

  // Claude Code writes an edit with plain newlines, whatever the file has.
  const now = current?.replaceAll('\r\n', '\n');
  let other = now;
  for (const { before, after, everywhere } of applied ? changes.toReversed() : changes) {
    const [from, to] = applied ? [after, before] : [before, after];
    const parts = from && other !== undefined ? other.split(from) : [];
    other = parts.length === 2 || (parts.length > 2 && everywhere && !applied) ? parts.join(to) : undefined;
  }
  if (now === undefined || other === undefined)
    return { before: side('before'), after: side('after'), isExcerpt: true };
  return { before: applied ? other : now, after: applied ? now : other, isExcerpt: false };
}

function diffTexts(before: string, after: string): DiffLine[] {
  // A final newline is a line of its own only where it is what changes.
  const endAlike = [before, after].every((text) => text === '' || text.endsWith('\n'));
  const linesOf = (text: string): string[] => (text === '' ? [] : (endAlike ? text.slice(0, -1) : text).split('\n'));
  const [removed, added] = [linesOf(before), linesOf(after)];
  const parts = diffArrays(removed, added, { maxEditLength: MAX_EDIT_LENGTH }) ?? [
    { value: removed, added: false, removed: true },
    { value: added, added: true, removed: false },
  ];
  return parts.flatMap((part) =>
    part.value.map((text): DiffLine => ({ sign: part.added ? '+' : part.removed ? '-' : ' ', text })),
  );
}
