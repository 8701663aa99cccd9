// No click may land on a request that was not read.
import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Holds } from './list-state';

/** Longer than a hand takes to finish a click that it has begun. */
const SETTLE_MS = 500;

export function cardAround(target: EventTarget | null): HTMLElement | undefined {
  return (target instanceof Element && target.closest<HTMLElement>('.card')) || undefined;
}

/** Tells which cards are under the pointer and have the focus. */
export function useHolds(list: RefObject<HTMLElement | null>, onChange: (holds: Holds) => void): void {
  useLayoutEffect(() => {
    const element = list.current;
    const scroller = element?.parentElement;
    if (!element || !scroller) return;
    const holds: Holds = {};
    // If the cards below a held one went, the list would scroll back and take it along.
    const keepRoom = (): void => {
      element.style.minHeight = holds.pointer || holds.focus ? `${scroller.scrollTop + scroller.clientHeight}px` : '';
    };
    const hold = (by: keyof Holds, target: EventTarget | null): void => {
      const id = cardAround(target)?.dataset.id;
      if (id === holds[by]) return;
      holds[by] = id;
      keepRoom();
      onChange({ ...holds });
    };
    document.addEventListener('pointerover', ({ target }) => hold('pointer', target));
    document.addEventListener('pointerout', ({ relatedTarget }) => hold('pointer', relatedTarget));
    document.addEventListener('focusin', ({ target }) => hold('focus', target));
    document.addEventListener('focusout', ({ relatedTarget }) => hold('focus', relatedTarget));
    scroller.addEventListener('scroll', keepRoom, { passive: true });
  }, []);
}

/** A card that is new or has moved takes no click for a moment: the pointer may be on its way to what was there. */
export function useSettling(list: RefObject<HTMLElement | null>): void {
  const timers = useRef(new WeakMap<Element, ReturnType<typeof setTimeout>>());
  // It is measured, since a card also moves when the list gets shorter and scrolls back.
  const before = placesIn(list.current);
  useLayoutEffect(() => {
    for (const [card, place] of placesIn(list.current)) {
      if (place === before.get(card)) continue;
      clearTimeout(timers.current.get(card));
      card.toggleAttribute('data-settling', true);
      timers.current.set(
        card,
        setTimeout(() => card.removeAttribute('data-settling'), SETTLE_MS),
      );
    }
  });
}

function placesIn(list: HTMLElement | null): Map<Element, string> {
  const cards = [...(list?.querySelectorAll('.card') ?? [])];
  return new Map(
    cards.map((card) => {
      const { top, bottom } = card.getBoundingClientRect();
      return [card, `${Math.round(top)} ${Math.round(bottom)}`];
    }),
  );
}
