import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from '../controls';

interface FoldProps {
  class: string;
  /** By which a search's hit is found. */
  id?: string;
  /** The button that folds and unfolds. */
  label: ComponentChildren;
  /** The rest of the first line. */
  beside?: ComponentChildren;
  /** Shown under the first line while it is folded. */
  preview?: ComponentChildren;
  startsOpen?: boolean;
  children: ComponentChildren;
}

/** One line that unfolds. What is folded is not drawn, which keeps long conversations light. */
export function Fold({ class: kind, id, label, beside, preview, startsOpen = false, children }: FoldProps): VNode {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <div class={`fold ${kind}`} data-id={id}>
      <div class="row" onClick={() => setOpen(!isOpen)}>
        <button class="label unfolds" aria-expanded={isOpen}>
          {label}
        </button>
        {beside}
        <span class="rest unfolds">
          <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
        </span>
      </div>
      {isOpen ? <div class="body">{children}</div> : preview && <div class="preview clipped">{preview}</div>}
    </div>
  );
}
