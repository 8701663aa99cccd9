/* eslint-disable no-control-regex -- The screen comes with its colours as escape sequences. */

/** The upper one holds the session's name, which may leave nothing of it but its end. A draft's rows are indented further. */
const RULE = /^(?:─{2,}|─* [^ ].* ─+)$/;
/** Below the prompt: a menu's pointer, or the search of earlier prompts, where Enter would send the match. */
const TAKES_THE_KEYS = /^\s*(?:❯|search prompts:|no matching prompt:)/;
const STYLE = /\x1b\[([\d;:]*)m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)/y;

interface Cell {
  character: string;
  dim: boolean;
  inverse: boolean;
}

/**
 * What Claude Code's prompt holds, from a screen with its styles as `tmux capture-pane -e` prints it. Undefined when
 * the screen does not end in the prompt: a dialog, a search or another program has the keyboard.
 */
export function readPromptBox(screen: string): 'empty' | 'draft' | undefined {
  const rows = cellsOf(screen);
  const rules = rows.flatMap((row, index) => (RULE.test(textOf(row).trimEnd()) ? [index] : []));
  const [top, bottom] = rules.slice(-2);
  if (top === undefined || bottom === undefined) return undefined;
  // The list of background sessions has a box of its own, between dim rules, that starts a new session.
  if (rows[top]?.[0]?.dim) return undefined;
  if (rows.slice(bottom + 1).some((row) => TAKES_THE_KEYS.test(textOf(row)))) return undefined;

  // A long draft has scrolled its first row out of the box.
  if (/^─+ ↑ \d+ more /.test(textOf(rows[top] ?? []))) return 'draft';
  const [first = [], ...more] = rows.slice(top + 1, bottom);
  const mark = first[0]?.character;
  if (mark === '!') return 'draft';
  if (mark !== '❯' && mark !== '>') return undefined;
  const content = first.slice(2);
  // While a subagent is in view, the prompt writes to that.
  if (/^Message @/.test(textOf(content))) return undefined;
  return more.length === 0 && isBlankOrHint(content) ? 'empty' : 'draft';
}

/** A hint or a suggestion is dim, but for the cursor on its first character. */
function isBlankOrHint(cells: Cell[]): boolean {
  const marks = cells.filter(({ character }) => character.trim());
  const hasCursor = marks.length > 1 && marks[0] === cells[0] && marks[0]?.inverse;
  return marks.slice(hasCursor ? 1 : 0).every(({ dim }) => dim);
}

/** A style lasts until it is changed, also into the next row. */
function cellsOf(screen: string): Cell[][] {
  const style = { dim: false, inverse: false };
  return screen.split('\n').map((line) => {
    const cells: Cell[] = [];
    for (let at = 0; at < line.length;) {
      STYLE.lastIndex = at;
      const escape = STYLE.exec(line);
      if (escape?.[1] !== undefined) applyStyle(style, escape[1]);
      const taken = escape?.[0] ?? String.fromCodePoint(line.codePointAt(at) ?? 0);
      if (!escape) cells.push({ character: taken, ...style });
      at += taken.length;
    }
    return cells;
  });
}

function applyStyle(style: Omit<Cell, 'character'>, parameters: string): void {
  // The numbers inside a colour, as in 38;2;7;7;7, are no styles.
  const codes = parameters.replace(/\b[345]8;(?:5;\d+|2;\d+;\d+;\d+)/g, '39').split(';');
  for (const code of codes.map(Number)) {
    if (code === 0 || code === 2 || code === 22) style.dim = code === 2;
    if (code === 0 || code === 7 || code === 27) style.inverse = code === 7;
  }
}

function textOf(cells: Cell[]): string {
  return cells.map(({ character }) => character).join('');
}
