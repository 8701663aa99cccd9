import type { Match } from './messages';

/** Scrolls to the entry that a search found and marks the words. It returns what removes the marks. */
export function revealMatch(container: HTMLElement, { id, text }: Match): () => void {
  const entry = container.querySelector<HTMLElement>(`[data-id="${CSS.escape(id)}"]`);
  if (!entry) return () => undefined;
  entry.dataset.found = '';
  // Markdown's own characters are not on the page, so the words may not be found as they were written.
  const range = findText(entry, text) ?? findText(entry, text.replace(/[*_`#]/g, '').trim());
  if (range) CSS.highlights.set('match', new Highlight(range));
  const { top } = (range ?? entry).getBoundingClientRect();
  container.scrollTop += top - container.getBoundingClientRect().top - container.clientHeight / 3;
  return () => CSS.highlights.delete('match');
}

function findText(element: HTMLElement, text: string): Range | undefined {
  const start = text ? element.textContent.indexOf(text) : -1;
  if (start === -1) return undefined;
  const range = new Range();
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(), offset = 0; node; node = walker.nextNode()) {
    const end = offset + (node as Text).length;
    if (offset <= start && start < end) range.setStart(node, start - offset);
    if (start + text.length <= end) {
      range.setEnd(node, start + text.length - offset);
      break;
    }
    offset = end;
  }
  return range;
}
