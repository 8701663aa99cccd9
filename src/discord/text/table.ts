import stringWidth from 'string-width';

/** A code block wraps at about this width on a phone, which would scramble its columns. */
const MAX_GRID_WIDTH = 48;

/** Discord shows no tables. A narrow one becomes aligned text for a code block, and a wide one a list of its rows. */
export function readableTable(headerLine: string, rowLines: string[]): { text: string; isGrid: boolean } {
  const header = cellsOf(headerLine);
  const rows = rowLines.map(cellsOf);
  const plain = [header, ...rows].map((row) => row.map((cell) => cell.replace(/^(\*\*|`)(.+)\1$/, '$2')));
  const widths: number[] = [];
  for (const row of plain)
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell))));

  if (rows.length > 0 && widths.reduce((sum, width) => sum + width + 2, -2) > MAX_GRID_WIDTH) {
    const item = (cell: string, column: number): string => `${header[column] ? `${header[column]}: ` : ''}${cell}`;
    const lines = rows.flatMap(([first = '', ...rest]) => [
      `**${item(first, 0).replaceAll('**', '')}**`,
      ...rest.flatMap((cell, column) => (cell ? [`- ${item(cell, column + 1)}`] : [])),
    ]);
    return { text: lines.join('\n'), isGrid: false };
  }
  plain.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  const pad = (cell: string, column: number): string => cell + ' '.repeat((widths[column] ?? 0) - stringWidth(cell));
  return { text: plain.map((row) => row.map(pad).join('  ').trimEnd()).join('\n'), isGrid: true };
}

/** The line under a table's header: `|---|:-:|` */
export function isTableRule(line: string): boolean {
  return line.includes('|') && cellsOf(line).every((cell) => /^:?-+:?$/.test(cell));
}

function cellsOf(line: string): string[] {
  const inner = line.trim().replace(/^\||(?<!\\)\|$/g, '');
  return inner.split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll('\\|', '|'));
}
