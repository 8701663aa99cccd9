import type { RefObject } from 'preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';

/** Scrolling down to within this many pixels of the end counts as reaching it. */
const NEAR_END = 32;

export interface Following {
  isFollowing: boolean;
  follow: () => void;
  release: () => void;
}

/** Keeps `scroller` at its end while its content grows, but only for as long as the reader stays there. */
export function useFollowing(scroller: RefObject<HTMLElement | null>, atFirst: boolean, canFollow: boolean): Following {
  const [isFollowing, show] = useState(atFirst);
  const controller = useMemo(() => {
    const now = { following: atFirst, canFollow, top: 0, height: 0 };
    const set = (following: boolean): void => show((now.following = following && now.canFollow));
    const pin = (element: HTMLElement): void => {
      element.scrollTop = element.scrollHeight;
      now.top = element.scrollTop;
    };
    return { now, set, pin };
  }, []);
  const { now, set, pin } = controller;
  now.canFollow = canFollow;

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return undefined;
    const gap = (): number => element.scrollHeight - element.scrollTop - element.clientHeight;
    // The direction decides, not the distance: else a fast stream would pull back a reader who starts to scroll up.
    const onScroll = (): void => {
      // A view that grows is scrolled up by the browser, and may have shrunk again before this event comes.
      const isResized = element.clientHeight !== now.height;
      if (element.scrollTop < now.top && gap() > 2 && !isResized) set(false);
      else if (element.scrollTop > now.top && gap() < NEAR_END) set(true);
      now.top = element.scrollTop;
    };
    const observer = new ResizeObserver(() => {
      now.height = element.clientHeight;
      if (now.following) pin(element);
      else if (gap() <= 2 && element.clientHeight > 0) set(true);
    });
    for (const observed of [element, ...element.children]) observer.observe(observed);
    // So is one whose content shrinks, which may have grown again by then.
    const removals = new MutationObserver((changes) => {
      if (!now.following || changes.every(({ removedNodes }) => removedNodes.length === 0)) return;
      now.top = Math.min(now.top, element.scrollHeight - element.clientHeight);
    });
    removals.observe(element, { childList: true, subtree: true });
    element.addEventListener('scroll', onScroll, { passive: true });
    if (now.following) pin(element);
    return () => [observer, removals].forEach((each) => each.disconnect());
  }, []);

  return {
    isFollowing,
    follow: () => {
      set(true);
      if (scroller.current) pin(scroller.current);
    },
    release: () => set(false),
  };
}
