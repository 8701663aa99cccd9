import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { type DiffLine, diffLineText } from '../../conversation/edits';
import { revealInvisible } from '../../conversation/safe-text';
import { escapeHtml, highlight } from '../markdown/highlight';

const SHORT_LINES = 12;
const LINES_BEFORE = 3;
const COLOURED_LINES = 200;
/** Past this many lines the rest is one block of text, since an element for each would stall the page. */
const DRAWN_LINES = 1500;
const KINDS = { '+': 'added', '-': 'removed', ' ': 'kept', '@': 'heading' };

/** An edit's lines. With `short`, a long one shows its first change until the reader asks for more. */
export function Diff({ file, lines, short = false }: { file: string; lines: DiffLine[]; short?: boolean }): VNode {
  const [isUnfolded, setUnfolded] = useState(false);
  const isShort = short && !isUnfolded && lines.length > SHORT_LINES + 3;
  const html = useMemo(() => {
    const language = file.slice(file.lastIndexOf('.') + 1);
    const firstChange = lines.findIndex(({ sign }) => sign !== ' ');
    const start = Math.max(0, Math.min(firstChange - LINES_BEFORE, lines.length - SHORT_LINES));
    const drawn = (isShort ? lines.slice(start, start + SHORT_LINES) : lines.slice(0, DRAWN_LINES)).map(
      ({ sign, text }, index) => {
        const code = highlight(revealInvisible(text), sign === '@' || index >= COLOURED_LINES ? '' : language);
        return `<div class="${KINDS[sign]}">${code}\n</div>`;
      },
    );
    const rest = isShort ? '' : lines.slice(DRAWN_LINES).map(diffLineText).join('\n');
    return drawn.join('') + escapeHtml(revealInvisible(rest));
  }, [lines, isShort]);
  return (
    <div class="diff">
      <pre dangerouslySetInnerHTML={{ __html: html }} />
      {isShort && (
        <button class="link unfolds" onClick={() => setUnfolded(true)}>
          Show {lines.length - SHORT_LINES} more lines
        </button>
      )}
    </div>
  );
}

export function DiffCounts({ lines }: { lines: DiffLine[] }): VNode {
  const [added, removed] = ['+', '-'].map((wanted) => lines.filter(({ sign }) => sign === wanted).length);
  return (
    <span class="counts" role="img" aria-label={`${added} lines added, ${removed} removed`}>
      {!!added && <span class="added">+{added}</span>}
      {!!removed && <span class="removed">−{removed}</span>}
    </span>
  );
}
