import { diffArrays } from 'diff';
import type * as z from 'zod/mini';
import type { replacedSchema } from './event-schema';
import { counted } from './labels';
import { textAt, type ToolUse } from './tools';

export type Replaced = z.infer<typeof replacedSchema>;
type Unseen = Extract<Replaced, { unseen: string }>;

/** What a call of one of the editing tools does to a file. */
export interface Edit {
  file: string;
  /** Whether `after` is the whole file, whatever it held before. */
  replacesFile: boolean;
  changes: { before: string; after: string; everywhere: boolean }[];
  /** What to say in the place of a replaced file's text that cannot be shown. */
  unseen?: string;
}

export interface DiffLine {
  /** `@` marks a heading. */
  sign: '+' | '-' | ' ' | '@';
  text: string;
}

/** Finding the shortest diff is quadratic. Past this many differences, all is shown as removed and added. */
const MAX_EDIT_LENGTH = 400;

const UNSEEN: Record<Unseen['unseen'], string> = {
  'too-large': 'This replaces a file that is too large to show',
  binary: 'This replaces a file that is not text',
  unreadable: 'This replaces a file that cannot be read',
  login: "This replaces a file with Claude Code's login or keys, which Hailtree never reads",
  private: 'This replaces a file that may hold secrets, so its text is not shown here',
  unknown: 'This replaces whatever the file held, which is not known',
};

/** Undefined for other tools, and for input that is not in the shape that the tool takes. */
export function editOf({ input, detail, replaced }: ToolUse): Edit | undefined {
  const [file] = detail.files;
  if (detail.kind !== 'edit' || !detail.changes || file === undefined) return undefined;
  const changes = detail.changes.map(({ before, after, everywhere }) => ({
    before: before ? (textAt(input, before) ?? '') : replaced && 'text' in replaced ? replaced.text : '',
    after: textAt(input, after) ?? '',
    everywhere,
  }));
  const replacesFile = detail.changes.some(({ before }) => !before);
  return { file, replacesFile, changes, ...(replaced && 'unseen' in replaced && { unseen: unseenText(replaced) }) };
}

/** The same call without the text of a private file. It still says how much of that goes. */
export function withoutPrivateText<Use extends ToolUse>(use: Use): Use {
  const edit = use.replaced && 'text' in use.replaced && use.replaced.isPrivate && editOf(use);
  return edit ? { ...use, replaced: { unseen: 'private', removed: countRemoved(diffOf(edit)) } } : use;
}

export function countRemoved(lines: DiffLine[]): number {
  return lines.filter(({ sign }) => sign === '-').length;
}

/** Every line of an edit's input and of the file that it replaces, with none left out. */
export function diffOf({ changes, unseen }: Edit): DiffLine[] {
  return changes.flatMap(({ before, after, everywhere }, index): DiffLine[] => {
    const heading = [unseen, changes.length > 1 && `change ${index + 1}`, everywhere && 'every occurrence'].filter(
      Boolean,
    );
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
 * way, the two sides are only the edit's own text. One that replaces the file brings both sides along.
 */
export function editSides(
  { changes, replacesFile, unseen }: Edit,
  current: string | undefined,
  applied: boolean,
): { before: string; after: string; isExcerpt: boolean } {
  const side = (name: 'before' | 'after'): string => changes.map((change) => change[name]).join('\n…\n');
  if (replacesFile)
    return { before: unseen ? `(${unseen}.)\n` : side('before'), after: side('after'), isExcerpt: false };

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

function unseenText({ unseen, removed }: Unseen): string {
  const why = UNSEEN[unseen] ?? UNSEEN.unknown;
  return removed === undefined ? why : `${why}. It removes ${counted(removed, 'line')}`;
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
