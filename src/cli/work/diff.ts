import type { Changes, ReviewedFile } from '../../api/changes';
import { changesSummary, fileName, fileNotes } from '../../client/work-labels';
import { oneLine } from '../../conversation/safe-text';
import { withRunner } from '../connection';
import { exitWhenReaderLeaves, type OutputOptions, print, printJson, warn } from '../output';
import { readablePatch } from './patch';

export interface DiffOptions extends OutputOptions {
  stat?: boolean;
}

export async function diff(target: string, { stat, json }: DiffOptions): Promise<void> {
  if (!stat && !json) return printPatch(await withRunner((runner) => runner.call('changes/patch', { target })));
  const changes = await withRunner((runner) => runner.call('changes/list', { target }));
  const { base, checkout, files } = changes;
  if (json) printJson({ base, checkout, files });
  else print(files.length > 0 ? [...fileLines(files), summary(changes)].join('\n') : noChanges(changes));
}

/** For a start without the parser. */
export function pollStat(target: string): Promise<void> {
  exitWhenReaderLeaves();
  return diff(target, { stat: true });
}

/** All but the patch goes to stderr, so that `git apply` takes what is piped. */
function printPatch(changes: Changes & { patchBase64: string }): void {
  const { files, patchBase64 } = changes;
  if (files.length === 0) return warn(noChanges(changes));
  const patch = Buffer.from(patchBase64, 'base64');
  const { isTTY } = process.stdout;
  process.stdout.write(isTTY ? readablePatch(patch.toString(), process.stdout.hasColors()) : patch);
  const noted = files.filter(({ editedHere, alsoChangedBy }) => editedHere || alsoChangedBy.length > 0);
  if (noted.length > 0 || isShared(files)) warn([...fileLines(noted), summary(changes)].join('\n'));
}

function fileLines(files: ReviewedFile[]): string[] {
  const rows = files.map((file) => ({ name: fileName(file), notes: fileNotes(file) }));
  const width = rows.reduce((widest, { notes: [figures = ''] }) => Math.max(widest, figures.length), 0);
  return rows.map(({ name, notes: [figures = '', ...rest] }) =>
    [figures.padEnd(width), name, ...(rest.length > 0 ? [`(${rest.join(', ')})`] : [])].join('  '),
  );
}

function summary({ files, base }: Changes): string {
  const total = changesSummary(files) + (base ? ` since ${base.slice(0, 10)}` : '');
  const own = files.filter(({ editedHere }) => editedHere).length;
  return isShared(files)
    ? `${total}. The checkout is shared, and this session edited ${own || 'none'} of them.`
    : total;
}

function isShared(files: ReviewedFile[]): boolean {
  return files.some(({ editedHere }) => editedHere !== null);
}

function noChanges({ name }: Changes): string {
  return `${oneLine(name, 60)} has no changes.`;
}
