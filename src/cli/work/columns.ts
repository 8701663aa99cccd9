import { figuresLabel } from '../../client/work-labels';
import { oneLine } from '../../conversation/safe-text';
import type { Session } from '../../sessions/session';
import type { Column, TableCell } from '../table';

type Row = Pick<Session, 'changes' | 'overlaps'>;

const COLUMNS: (Column & { cell: (row: Row) => TableCell | undefined })[] = [
  { title: 'CHANGES', optional: true, cell: ({ changes }) => changes && figuresLabel(changes) },
  {
    title: 'OVERLAPS',
    minWidth: 8,
    cell: ({ overlaps }) =>
      overlaps?.length ? { text: overlaps.map(({ name }) => oneLine(name, 30)).join(', '), style: 'yellow' } : null,
  },
];

/** The columns for figures and overlaps, as far as one of these sessions or agents has any. */
export function workColumns(rows: Row[]): { columns: Column[]; cellsOf: (row: Row) => TableCell[] } {
  const columns = COLUMNS.filter(({ cell }) => rows.some(cell));
  return { columns, cellsOf: (row) => columns.map(({ cell }) => cell(row) ?? null) };
}
