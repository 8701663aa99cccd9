import type { VNode } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import { post } from '../channel';
import { copy } from '../controls';
import { type Rendering, renderMarkdown } from './render';

/** While `text` grows, only its last blocks are parsed and replaced, so a selection in the others stays. */
export function Markdown({ text }: { text: string }): VNode {
  const last = useRef<Rendering | undefined>(undefined);
  const { blocks } = useMemo(() => (last.current = renderMarkdown(text, last.current)), [text]);
  return (
    <div
      class="markdown"
      onClick={({ target }) => activate(target as Element)}
      onKeyDown={({ key, target }) => key === 'Enter' && target instanceof HTMLAnchorElement && activate(target)}
    >
      {blocks.map((html, index) => (
        <div key={index} dangerouslySetInnerHTML={{ __html: html }} />
      ))}
    </div>
  );
}

function activate(target: Element): void {
  const button = target.closest('[data-copy]');
  if (button) copy(button, button.closest('.code')?.querySelector('code')?.textContent ?? '');
  const { file, line } = target.closest<HTMLElement>('[data-file]')?.dataset ?? {};
  if (file) post({ type: 'open-file', path: file, line: line ? Number(line) : undefined });
}
