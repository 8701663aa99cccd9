import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { formOf } from '../../conversation/forms';
import { plainText } from '../../conversation/safe-text';
import { post, useMessages } from '../channel';
import { Icon, IconButton, isComposing } from '../controls';
import { AskCard, Warning } from '../entries/ask-card';
import { Folder } from '../entries/context';
import { highlight } from '../markdown/highlight';
import { Markdown } from '../markdown/markdown';
import type { AskInputs, Card, CardAction, CardDraft, Excerpt } from './messages';

const TOOLS: [CardAction, icon: string, label: string][] = [
  ['go-to', 'terminal', 'Go to Session'],
  ['open', 'comment-discussion', 'Open in Panel'],
  ['snooze', 'bell-slash', 'Snooze'],
];
const BUTTONS: [CardAction, label: string][] = [
  ['install-hook', 'Install Hook…'],
  ['update-hook', 'Update Hook…'],
  ['deny', 'Deny'],
  ['read', 'Mark as Read'],
  ['discard', 'Discard'],
];

interface CardProps {
  card: Card;
  /** Set once the card no longer waits. */
  outcome: string | undefined;
  draft: CardDraft | undefined;
  onEnter: (draftId: string, draft: CardDraft) => void;
}

/** It keeps its size when it is over, so that the cards below stay where they are. */
export const CardView = memo(({ card, outcome, draft, onEnter }: CardProps): VNode => {
  const { id, owner, status, icon, isBlocked, age, ask, excerpt, note, replyId, actions } = card;
  const element = useRef<HTMLElement>(null);
  const [isSending, setSending] = useState(false);
  const [problem, setProblem] = useState<string>();
  const isOver = outcome !== undefined;
  const text = draft?.text ?? '';
  const enter = (typed: string, inputs?: AskInputs): void =>
    onEnter(replyId ?? id, { cardId: id, owner, text: typed, inputs });

  useMessages((message) => {
    if ((message.type !== 'answer-failed' && message.type !== 'card-done') || message.id !== id) return;
    setSending(false);
    // An ask's card shows its own.
    if (!ask) setProblem(message.type === 'answer-failed' ? message.problem : undefined);
  });
  // A control that is switched off would drop the focus out of the view.
  const keepFocus = (): void => {
    const { activeElement } = document;
    if (element.current?.contains(activeElement) && !(activeElement instanceof HTMLTextAreaElement))
      element.current.focus({ preventScroll: true });
  };
  useLayoutEffect(() => void (isOver && keepFocus()), [isOver]);

  const act = (action: CardAction): void => {
    if (action === 'discard') enter('');
    post({ type: 'card-action', id, owner, action });
  };
  const reply = (): void => {
    if (!replyId || isSending || !text.trim()) return;
    keepFocus();
    setSending(true);
    post({ type: 'card-reply', id, owner, replyId, text });
  };
  // What cannot be answered here leads with the way to where it can.
  const way = isBlocked && !ask && !replyId && TOOLS.find(([action]) => actions.includes(action));

  return (
    <article
      ref={element}
      class={`card${isBlocked ? ' blocked' : ''}${isOver ? ' over' : ''}`}
      data-id={id}
      tabIndex={0}
      aria-label={[owner.title, outcome ?? status, age].filter(Boolean).join(', ')}
      onFocusIn={() => post({ type: 'card-focus', cwd: owner.cwd })}
    >
      <header>
        <span class="sign" title={status}>
          <Icon name={icon} />
        </span>
        <h2 title={owner.title}>{owner.title}</h2>
        <span class="age muted">{age}</span>
        <p class={isOver ? 'place clipped' : 'place clipped muted'} title={outcome ?? owner.place}>
          {outcome ?? owner.place}
        </p>
      </header>
      <Folder.Provider value={owner.cwd}>
        <fieldset class="content" disabled={isOver}>
          {ask && (
            <AskCard ask={ask} saved={draft?.inputs} onEnter={(inputs) => enter(typedIn(card, inputs), inputs)} />
          )}
          {excerpt && <ExcerptView {...excerpt} />}
          {note && <p class="note muted">{plainText(note)}</p>}
        </fieldset>
      </Folder.Provider>
      {replyId && (
        <div class="box">
          <textarea
            aria-label={`Reply to ${owner.title}`}
            placeholder="Reply"
            rows={1}
            readOnly={isSending}
            value={text}
            onInput={({ currentTarget }) => enter(currentTarget.value)}
            onKeyDown={(event) => {
              if (event.key !== 'Enter' || event.shiftKey || isComposing(event)) return;
              event.preventDefault();
              reply();
            }}
          />
          <button
            class="primary send"
            aria-label="Send"
            title="Send (Enter)"
            disabled={isSending || !text.trim()}
            onClick={reply}
          >
            <Icon name={isSending ? 'loading' : 'arrow-up'} spin={isSending} />
          </button>
        </div>
      )}
      <div class="buttons">
        {way && (
          <button class="primary" disabled={isOver} onClick={() => act(way[0])}>
            {way[2]}
          </button>
        )}
        {/* A card with a half-written reply would stay anyway. */}
        {BUTTONS.filter(([action]) => actions.includes(action)).map(([action, label]) => (
          <button
            key={action}
            class="secondary"
            disabled={isOver || (action === 'read' && text.trim() !== '')}
            onClick={() => act(action)}
          >
            {label}
          </button>
        ))}
      </div>
      {problem && (
        <p class="problem" role="alert">
          {plainText(problem)}
        </p>
      )}
      {/* They are drawn in the header, but come last in the order of Tab. */}
      <div class="tools">
        {TOOLS.filter((tool) => tool !== way && actions.includes(tool[0])).map(([action, name, label]) => (
          <IconButton key={action} icon={name} label={label} onClick={() => act(action)} />
        ))}
      </div>
    </article>
  );
});

function ExcerptView({ heading, text, language, cut, warning }: Excerpt): VNode {
  return (
    <>
      {heading && <h3>{heading}</h3>}
      <div class={cut ? `excerpt cut-${cut}` : 'excerpt'}>
        {language === 'markdown' ? (
          <Markdown text={text} />
        ) : language === 'error' ? (
          <p class="notice error">{plainText(text)}</p>
        ) : (
          <pre class="input" dangerouslySetInnerHTML={{ __html: highlight(text, language) }} />
        )}
      </div>
      <Warning text={warning} />
    </>
  );
}

/** The user's own words among what was entered, which are kept if the ask ends before they are sent. */
function typedIn({ ask }: Card, { selections, values, reason }: AskInputs): string {
  const fields = (ask && formOf(ask)?.fields) ?? [];
  const filled = values.filter((_, index) => fields[index]?.options.length === 0).flat();
  return [...selections.map(({ other }) => other), ...filled, reason].filter(Boolean).join('\n');
}
