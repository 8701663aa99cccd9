import type { VNode } from 'preact';
import { useCallback, useEffect, useReducer, useRef, useState } from 'preact/hooks';
import { counted } from '../../conversation/labels';
import { post, useMessages } from '../channel';
import { Warning } from '../entries/ask-card';
import { CardView } from './card';
import { useKeyboard } from './keyboard';
import { EMPTY_LIST, nextList } from './list-state';
import type { CardDraft } from './messages';
import { useHolds, useSettling } from './steadiness';

/** These fill any side bar. The others follow once they are painted. */
const FIRST_CARDS = 6;

export function CardList(): VNode {
  const [state, dispatch] = useReducer(nextList, EMPTY_LIST);
  const { latest, shown, drafts, sending, problem } = state;
  const list = useRef<HTMLDivElement>(null);
  const [limit, setLimit] = useState(FIRST_CARDS);
  useMessages(dispatch);
  useEffect(() => latest && setLimit(Infinity), [latest !== undefined]);
  useHolds(list, (holds) => dispatch({ type: 'hold', holds }));
  useSettling(list);
  useKeyboard(list, state);

  const onEnter = useCallback((draftId: string, draft: CardDraft) => {
    dispatch({ type: 'entered', draftId, draft });
    // It is not held back for a pause, since the page ends without warning when the view is hidden.
    post({ type: 'card-draft', draftId, draft });
  }, []);

  const onSend = useCallback((id: string) => dispatch({ type: 'sent', id }), []);

  return (
    <main class="needs-you">
      <div class="card-scroller">
        <div ref={list} class="cards" tabIndex={-1}>
          {shown.slice(0, limit).map(({ card, isOver, outcome }) => (
            <CardView
              key={card.id}
              card={card}
              outcome={isOver ? (outcome?.text ?? 'No longer waits') : undefined}
              draft={drafts[card.replyId ?? card.id]}
              isSending={sending.includes(card.replyId ?? '')}
              onEnter={onEnter}
              onSend={onSend}
            />
          ))}
          {latest && shown.length === 0 && !problem && <p class="quiet muted">Nothing needs you.</p>}
        </div>
      </div>
      {/* Above the cards it would move them. */}
      {problem && <Warning text={problem} />}
      <div class="announcer unseen" role="status">
        {latest && <p key={latest.length} data-text={`${counted(latest.length, 'card')} waiting`} />}
      </div>
    </main>
  );
}
