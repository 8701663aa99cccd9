/** Whether a line is the one under a table's header, such as `|---|:-:|`. */
export function isTableRule(line: string): boolean {
  return /^[\s>|:-]+$/.test(line) && line.includes('-') && /[|:]/.test(line);
}

/** Whether a row has more cells than its table has columns. Markdown leaves those out without a sign. */
export function hasStrayCells(markdown: string): boolean {
  let columns = Infinity;
  return markdown.split('\n').some((line) => {
    const cells = line
      .replace(/^[\s>]*\|?/, '')
      .trimEnd()
      .replace(/\|$/, '')
      .split(/(?<!\\)\|/).length;
    if (!line.trim()) columns = Infinity;
    else if (isTableRule(line)) columns = Math.min(columns, cells);
    return cells > columns;
  });
}
