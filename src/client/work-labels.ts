// The words for changes, merges and undos, which all surfaces share. File and branch names in them are untrusted text.
import type { Undo } from '../api/agents';
import type { ChangedFile, ReviewedFile } from '../api/changes';
import type { Merge } from '../api/merge';
import { counted } from '../conversation/labels';
import { oneLine, revealOnOneLine } from '../conversation/safe-text';
import type { ChangeFigures, Overlap } from '../sessions/session';

/** `+12 −3`, or `2 files` where no line tells of them. */
export function figuresLabel({ files, added, removed }: ChangeFigures): string {
  return added + removed > 0 ? `+${added} −${removed}` : counted(files, 'file');
}

export function figuresOf(files: ChangedFile[]): ChangeFigures {
  const total = (lines: 'added' | 'removed'): number => files.reduce((sum, file) => sum + file[lines], 0);
  return { files: files.length, added: total('added'), removed: total('removed') };
}

/** `3 files, +12 −3` */
export function changesSummary(files: ChangedFile[]): string {
  const { added, removed } = figuresOf(files);
  return `${counted(files.length, 'file')}, +${added} −${removed}`;
}

/** `old.ts → new.ts` */
export function fileName({ path, from }: ChangedFile): string {
  return (from ? [from, path] : [path]).map(revealOnOneLine).join(' → ');
}

/** `+12 −3`, `new`, `binary`, `also changed by api` */
export function fileNotes(file: ChangedFile & Partial<ReviewedFile>): string[] {
  const { status, isBinary, added, removed, editedHere, alsoChangedBy = [] } = file;
  return [
    isBinary ? 'binary' : `+${added} −${removed}`,
    { added: 'new', modified: '', deleted: 'deleted', renamed: 'renamed' }[status],
    editedHere ? 'edited by this session' : '',
    alsoChangedBy.length > 0 ? `also changed by ${alsoChangedBy.join(', ')}` : '',
  ].filter(Boolean);
}

/** `overlaps api, docs`, for a row. */
export function overlapLabel(overlaps: Overlap[]): string {
  return overlaps.length > 0 ? `overlaps ${overlaps.map(({ name }) => oneLine(name, 30)).join(', ')}` : '';
}

/** `api also changes a.ts, b.ts and 3 more` */
export function overlapText({ name, files, count }: Overlap): string {
  const more = count > files.length ? ` and ${count - files.length} more` : '';
  return `${oneLine(name, 60)} also changes ${files.map(revealOnOneLine).join(', ')}${more}`;
}

export function isObstructed({ conflicts, inTheWay }: Merge): boolean {
  return conflicts.length + inTheWay.length > 0;
}

/** What a merge would do, has done, or why it cannot, as plain lines. */
export function mergeText(merge: Merge, { squash = false, bullet = '  ' } = {}): string {
  const { conflicts, inTheWay, files, commits, uncommitted } = merge;
  const [branch, into] = [revealOnOneLine(merge.branch), revealOnOneLine(merge.into)];
  if (isObstructed(merge)) {
    return [
      ...section(`${branch} conflicts with ${into} in:`, conflicts, bullet),
      ...section(`Your uncommitted changes in ${merge.checkout} are in the way. Commit or stash:`, inTheWay, bullet),
      'Nothing was changed.',
    ].join('\n');
  }
  if (merge.merged) {
    const verb = squash ? 'Squashed' : 'Merged';
    return `${verb} ${branch} into ${into}, which is now at ${merge.commit?.slice(0, 10)}: ${changesSummary(files)}.`;
  }
  if (files.length === 0) return `${into} has all of ${branch} already.`;
  const parts = [
    commits > 0 && counted(commits, 'commit'),
    uncommitted > 0 && counted(uncommitted, 'uncommitted file'),
  ];
  return [
    `This ${squash ? 'squashes' : 'merges'} ${branch} (${parts.filter(Boolean).join(' and ')}) into ${into}: ${changesSummary(files)}.`,
    ...files.map((file) => `${bullet}${fileName(file)} (${fileNotes(file).join(', ')})`),
  ].join('\n');
}

/** What an undo takes back, as plain lines. `isPlan` says that it is still to come. */
export function undoText(undo: Undo, { isPlan = false, bullet = '  ' } = {}): string {
  const { messages, prompt, files, editedSince, copies, filesProblem } = undo;
  const later = messages > 1 ? ` and ${counted(messages - 1, 'later message')}` : '';
  const marked = files.map((file) => (editedSince.includes(file) ? `${file} (changed since, as by hand)` : file));
  return [
    `${isPlan ? 'This takes' : 'Took'} back "${oneLine(prompt, 80)}"${later}.`,
    ...section(isPlan ? 'These files go back to how they were before:' : 'These files are as before:', marked, bullet),
    filesProblem ?? (files.length === 0 && 'No edited file has to be put back.'),
    isPlan && files.length > 0 && 'A copy of each is kept first.',
    copies && `What they held until now is kept in ${copies}.`,
    'What commands and subagents have changed is not covered.',
  ]
    .filter(Boolean)
    .join('\n');
}

function section(heading: string, names: string[], bullet: string): string[] {
  return names.length > 0 ? [heading, ...names.map((name) => bullet + revealOnOneLine(name))] : [];
}
