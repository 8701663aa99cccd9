import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { oneLine } from '../../conversation/safe-text';
import { post, useMessages } from '../channel';
import { Icon } from '../controls';
import type { Completion } from '../messages';
import type { Mention } from './mention';

interface Completions {
  /** The list, while there is something to offer. */
  list: VNode | undefined;
  /** The element id of the highlighted item. */
  activeId: string | undefined;
  /** Returns whether the key was for the list. */
  handleKey: (event: KeyboardEvent) => boolean;
}

/** Offers what the editor finds for `mention`. The focus stays in the text box, which passes its keys on. */
export function useCompletions(mention: Mention | undefined, onChoose: (text: string) => void): Completions {
  const [found, setFound] = useState<Completion[]>([]);
  const [active, setActive] = useState(0);
  const items = mention ? found : [];
  const activeId = items.length > 0 ? `completion-${active}` : undefined;

  useLayoutEffect(() => {
    if (mention) post({ type: 'complete', trigger: mention.trigger, query: mention.query });
    else setFound([]);
  }, [mention?.trigger, mention?.query]);
  useMessages((message) => {
    if (message.type !== 'completions' || message.trigger !== mention?.trigger || message.query !== mention.query)
      return;
    setFound(message.items);
    setActive(0);
  });
  useLayoutEffect(() => {
    if (activeId) document.getElementById(activeId)?.scrollIntoView({ block: 'nearest' });
  }, [activeId]);

  const handleKey = ({ key, shiftKey }: KeyboardEvent): boolean => {
    const item = items[active];
    if (!item || shiftKey) return false;
    // What is typed in full needs no completing, so Enter sends it.
    if (key === 'Tab' || (key === 'Enter' && item.text !== mention?.query)) onChoose(item.text);
    else if (key === 'ArrowDown') setActive((active + 1) % items.length);
    else if (key === 'ArrowUp') setActive((active + items.length - 1) % items.length);
    else if (key === 'Escape') setFound([]);
    else return false;
    return true;
  };

  const list = activeId && (
    <ul id="completions" class="completions" role="listbox" aria-label="Suggestions" tabIndex={-1}>
      {items.map(({ text, detail }, index) => (
        <li
          key={text}
          id={`completion-${index}`}
          class="row"
          role="option"
          aria-selected={index === active}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => onChoose(text)}
        >
          {mention?.trigger === '@' && <Icon name={text.endsWith('/') ? 'folder' : 'file'} />}
          <span>{oneLine(mention?.trigger === '@' ? text.slice(detail.length) : `/${text}`)}</span>{' '}
          <span class="clipped detail">{oneLine(detail)}</span>
        </li>
      ))}
    </ul>
  );
  return { list: list || undefined, activeId, handleKey };
}
