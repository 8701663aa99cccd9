// The focus goes to a card itself and never to one of its buttons, so that a key that is still down answers nothing.
import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { ListState } from './list-state';
import { cardAround } from './steadiness';

/** The arrow keys go from card to card, and clearing a card by keyboard leads on to the next. */
export function useKeyboard(list: RefObject<HTMLElement | null>, { shown, holds }: ListState): void {
  const usesKeys = useRef(false);
  const waiting = (): HTMLElement[] => [...(list.current?.querySelectorAll<HTMLElement>('.card:not(.over)') ?? [])];

  useLayoutEffect(() => {
    let last: HTMLElement | undefined;
    document.addEventListener('focusin', ({ target }) => (last = cardAround(target) ?? last));
    document.addEventListener('pointerdown', () => (usesKeys.current = false));
    document.addEventListener('keydown', (event) => {
      usesKeys.current = true;
      const current = cardAround(event.target);
      const next = event.key === 'Escape' ? current : cardFor(event, waiting(), current, last);
      if (!next || event.isComposing) return;
      event.preventDefault();
      visit(next);
    });
  }, []);

  const focused = shown.find(({ card }) => card.id === holds.focus);
  const cleared = focused?.isOver && focused.outcome?.isOwn ? focused.card.id : undefined;
  const toReveal = useRef<HTMLElement | undefined>(undefined);
  useLayoutEffect(() => {
    const current = cardAround(document.activeElement);
    if (!cleared || !current) return;
    const cards = waiting();
    toReveal.current = usesKeys.current ? (cards.find((card) => follows(card, current)) ?? cards[0]) : undefined;
    // With no card held, the cleared one goes.
    list.current?.focus({ preventScroll: true });
  }, [cleared]);
  useLayoutEffect(() => {
    if (holds.focus || !toReveal.current) return;
    const next = toReveal.current.isConnected ? toReveal.current : waiting()[0];
    toReveal.current = undefined;
    if (next) visit(next);
  }, [holds.focus]);
}

/** `last` had the focus before it left the cards. */
function cardFor(
  event: KeyboardEvent,
  cards: HTMLElement[],
  current?: HTMLElement,
  last?: HTMLElement,
): HTMLElement | undefined {
  const { key, target, altKey, ctrlKey, metaKey, shiftKey } = event;
  if (altKey || ctrlKey || metaKey || shiftKey) return undefined;
  if (target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement) return undefined;
  if (/^Arrow(Down|Up)$/.test(key) && !current && last && cards.includes(last)) return last;
  if (key === 'ArrowDown') return cards.find((card) => !current || follows(card, current));
  if (key === 'ArrowUp') return cards.findLast((card) => !current || follows(current, card));
  return key === 'Home' ? cards[0] : key === 'End' ? cards.at(-1) : undefined;
}

function follows(card: Element, other: Element): boolean {
  return Boolean(other.compareDocumentPosition(card) & Node.DOCUMENT_POSITION_FOLLOWING);
}

/** Of a card that is taller than the view, the top is shown. */
function visit(card: HTMLElement): void {
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: card.offsetHeight > innerHeight ? 'start' : 'nearest' });
}
